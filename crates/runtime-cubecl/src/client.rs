//! What the backend needs of a client, whichever version of CubeCL it is of.

use std::ops::{Deref, Range};

use impel_core::trace::Trace;
use impel_core::{Error, Result};
use impel_runtime::Retrace;

/// A CubeCL client that runs all its work on one stream, whichever thread calls it.
pub trait Client: Clone + Send + Sync + 'static {
    /// Memory of the client.
    type Handle: Clone + Send + Sync;
    /// A kernel, in the form that the client takes.
    type Kernel: Send + Sync;

    /// New memory, whose contents are undefined.
    fn empty(&self, bytes: u64) -> Self::Handle;

    /// New memory that holds `bytes`.
    fn create(&self, bytes: &[u8]) -> Self::Handle;

    /// The text that stands for a kernel in a profile.
    fn source(&self, trace: Trace) -> Result<String>;

    /// Makes a kernel ready to launch. The client compiles it at its first launch.
    fn kernel(&self, trace: Trace, retrace: Retrace) -> Result<Self::Kernel>;

    /// Queues `kernel` on a grid of `cubes`, with the launch's values in `words`.
    ///
    /// # Safety
    ///
    /// With those `words`, the kernel must stay within its `buffers`.
    unsafe fn launch(
        &self,
        kernel: &Self::Kernel,
        cubes: [u32; 2],
        buffers: &[&Self::Handle],
        words: &[u32],
    );

    /// Waits for the queued work.
    fn sync(&self) -> impl Future<Output = Result<()>> + Send;

    /// Reads those of the `bytes` of `handle` that it has. The last word of a handle may be short.
    fn read(
        &self,
        handle: &Self::Handle,
        bytes: Range<u64>,
    ) -> impl Future<Output = Result<impl Deref<Target = [u8]>>> + Send;
}

/// An error of CubeCL's, as Impel's.
pub fn failed(error: impl std::fmt::Display) -> Error {
    Error::Backend(format!("CubeCL: {error}"))
}
