//! What a backend provides.

use std::any::Any;
use std::sync::Arc;

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};

/// A backend's allocation. Dropping it frees it once the queued work is done with it.
pub type Memory = Box<dyn Any + Send + Sync>;

/// A backend's compiled kernel.
pub type Program = Box<dyn Any + Send + Sync>;

/// Traces a kernel again, for a backend that compiles on another thread: a trace cannot be sent.
pub type Retrace = Arc<dyn Fn() -> Result<Trace> + Send + Sync>;

/// One device, with one queue: work runs in the order of the calls, from whichever thread.
///
/// Offsets and sizes are multiples of four bytes, and lie within the memory that they go with.
pub trait Backend: Any + Send + Sync {
    /// What the device can do.
    fn capabilities(&self) -> Capabilities;
    /// Allocates memory, whose contents are undefined.
    fn allocate(&self, bytes: u64) -> Result<Memory>;
    /// Queues a write of `bytes` at `offset`.
    fn upload(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()>;
    /// Waits for the queue, and reads from `offset`.
    fn download(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()>;
    /// Queues a copy of the first `bytes` of one allocation to another.
    fn copy(&self, from: &Memory, to: &Memory, bytes: u64) -> Result<()>;
    /// Queues the zeroing of the first `bytes`.
    fn zero(&self, memory: &Memory, bytes: u64) -> Result<()>;
    /// The source text that it would compile a kernel from.
    fn source(&self, trace: Trace, shape: Shape) -> Result<String>;
    /// Compiles a kernel.
    fn compile(&self, trace: Trace, shape: Shape, retrace: Retrace) -> Result<Program>;
    /// Queues a kernel, with a buffer for each of its bindings.
    ///
    /// # Safety
    ///
    /// With these `words`, the kernel must stay within its buffers.
    unsafe fn launch(
        &self,
        program: &Program,
        cubes: [u32; 2],
        buffers: &[&Memory],
        words: &[u32],
    ) -> Result<()>;
    /// Waits for the queue.
    fn sync(&self) -> Result<()>;
}

/// The `info` struct of a kernel that CubeCL compiled: the launch's words, and then room for two
/// lengths for each buffer, which Impel's kernels never read. Each part is padded to eight bytes.
pub fn info_words(words: &[u32], buffers: usize) -> Vec<u32> {
    let mut info = words.to_vec();
    info.resize((words.len().next_multiple_of(2) + 2 * buffers).max(2), 0);
    info
}

/// What sort of hardware a device is, from the most wanted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// A GPU with memory of its own.
    Discrete,
    /// Any other GPU.
    Integrated,
    /// A driver that runs on the CPU.
    Software,
}

/// A device that can be opened.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The name of its backend.
    pub backend: &'static str,
    /// Its position among that backend's devices.
    pub index: usize,
    /// What its driver calls it.
    pub name: String,
    /// What sort of hardware it is.
    pub class: Class,
    /// Opens the backend's device with this index.
    pub open: fn(usize) -> Result<Box<dyn Backend>>,
}

impl Adapter {
    /// Describes a device that an application has opened, and that Impel cannot open again.
    pub fn adopted(backend: &'static str, name: String, class: Class) -> Self {
        let open =
            |_| Err(Error::NoDevice("an application's own device cannot be opened again".into()));
        Self { backend, index: usize::MAX, name, class, open }
    }
}
