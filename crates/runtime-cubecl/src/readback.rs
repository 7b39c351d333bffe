//! Reads from a client, as CubeCL's futures.

use std::pin::Pin;
use std::sync::{Mutex, OnceLock};
use std::task::{Context, Poll, Waker};

use cubecl::future::block_on;
use cubecl::prelude::{ComputeClient, Runtime};
use cubecl::server::Handle;
use impel_core::Result;
use impel_runtime::{Readback, lock};

use crate::client::failed;

type Read = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

pub struct Pending {
    read: Mutex<Read>,
    result: OnceLock<Result<Vec<u8>>>,
}

impl Pending {
    /// Waits for the client's work, and then reads `snapshot`, which nothing else writes.
    pub fn new<R: Runtime>(client: ComputeClient<R>, snapshot: Option<Handle>) -> Self {
        let read = async move {
            // After a launch has failed, a read alone would give stale memory.
            client.flush().map_err(failed)?;
            client.sync().await.map_err(failed)?;
            let Some(snapshot) = snapshot else { return Ok(Vec::new()) };
            Ok(client.read_async(vec![snapshot]).await.map_err(failed)?[0].to_vec())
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
