//! A client of CubeCL 0.10, as the backend's [`Client`].

use std::ops::{Deref, Range};

use cubecl::prelude::{ComputeClient, CubeCount, KernelTask, Runtime};
use cubecl::server::{Handle, KernelArguments, MetadataBindingInfo};
use cubecl::stream_id::StreamId;
use impel_core::Result;
use impel_core::trace::Trace;
use impel_runtime::{Retrace, info_words};

use super::kernel::ClientKernel;
use crate::{Client, failed};

/// A client that keeps to the stream of the thread that made this.
#[derive(Clone)]
pub struct Pinned<R: Runtime>(ComputeClient<R>);

impl<R: Runtime> Pinned<R> {
    pub fn new(mut client: ComputeClient<R>) -> Self {
        // SAFETY: by default a client uses the stream of whichever thread calls it. With one stream
        // for all threads, work runs in the order of the calls, which is a stricter order.
        unsafe { client.set_stream(StreamId::current()) };
        Self(client)
    }
}

impl<R: Runtime> Client for Pinned<R> {
    type Handle = Handle;
    type Kernel = ClientKernel;

    fn empty(&self, bytes: u64) -> Handle {
        self.0.empty(bytes as usize)
    }

    fn create(&self, bytes: &[u8]) -> Handle {
        self.0.create_from_slice(bytes)
    }

    fn source(&self, trace: Trace) -> Result<String> {
        // A client does not give out the text that it compiles, so this is CubeCL's IR.
        Ok(trace.definition.body.to_string())
    }

    fn kernel(&self, trace: Trace, retrace: Retrace) -> Result<ClientKernel> {
        Ok(ClientKernel::new(&trace, retrace))
    }

    unsafe fn launch(
        &self,
        kernel: &ClientKernel,
        [x, y]: [u32; 2],
        buffers: &[&Handle],
        words: &[u32],
    ) {
        let data: Vec<u64> = info_words(words, buffers.len())
            .chunks(2)
            .map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0]))
            .collect();
        let mut arguments = KernelArguments::new();
        arguments.buffers = buffers.iter().map(|&buffer| buffer.clone().binding()).collect();
        arguments.info = MetadataBindingInfo { dynamic_metadata_offset: data.len(), data };
        let task = Box::new(KernelTask::<R::Compiler, _>::new(kernel.clone()));
        // SAFETY: the caller vouches for the kernel's accesses.
        unsafe { self.0.launch_unchecked(task, CubeCount::Static(x, y, 1), arguments) };
    }

    async fn sync(&self) -> Result<()> {
        self.0.flush().map_err(failed)?;
        self.0.sync().await.map_err(failed)
    }

    async fn read(&self, handle: &Handle, bytes: Range<u64>) -> Result<impl Deref<Target = [u8]>> {
        let rest = handle.size_in_used().saturating_sub(bytes.end);
        let wanted = handle.clone().offset_start(bytes.start).offset_end(rest);
        Ok(self.0.read_async(vec![wanted]).await.map_err(failed)?.remove(0))
    }
}
