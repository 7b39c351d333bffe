//! Reads from a client, as CubeCL's futures.

use std::pin::Pin;
use std::sync::{Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use cubecl::future::block_on;
use impel_core::Result;
use impel_runtime::{Readback, lock};

use crate::Client;

type Read = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

pub struct Pending {
    read: Mutex<Read>,
    result: OnceLock<Result<Vec<u8>>>,
}

impl Pending {
    /// Waits for the client's work, and then reads so many bytes of `snapshot`, which nothing else writes.
    pub fn new<C: Client>(client: C, snapshot: Option<(C::Handle, u64)>) -> Self {
        let read = async move {
            // After a launch has failed, a read alone would give stale memory.
            client.sync().await?;
            let Some((snapshot, bytes)) = snapshot else { return Ok(Vec::new()) };
            Ok(client.read(&snapshot, 0..bytes).await?.to_vec())
        };
        Self { read: Mutex::new(Box::pin(read)), result: OnceLock::new() }
    }

    /// Polls or blocks on the read with `advance`, unless the read has ended, and says whether it
    /// is done.
    fn drive(&self, advance: impl FnOnce(&mut Read) -> Poll<Result<Vec<u8>>>) -> Result<bool> {
        let mut read = lock(&self.read);
        if self.result.get().is_none()
            && let Poll::Ready(result) = advance(&mut read)
        {
            _ = self.result.set(result);
        }
        self.result
            .get()
            .map_or(Ok(false), |result| result.as_ref().map(|_| true).map_err(Clone::clone))
    }
}

impl Readback for Pending {
    fn is_done(&self) -> Result<bool> {
        self.drive(|read| read.as_mut().poll(&mut Context::from_waker(Waker::noop())))
    }

    fn sleep(&self) -> Result<()> {
        self.drive(|read| Poll::Ready(block_on(read))).map(drop)
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        let read = self.result.get().expect("the read is done").as_ref().map_err(Clone::clone)?;
        bytes.copy_from_slice(&read[..bytes.len()]);
        Ok(())
    }
}
