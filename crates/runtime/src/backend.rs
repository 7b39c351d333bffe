//! What a backend provides.

use std::any::Any;
use std::sync::Arc;
use std::task::Waker;

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};

use crate::blocking;

/// A backend's allocation. Dropping it frees it once the queued work is done with it.
pub type Memory = Box<dyn Any + Send + Sync>;

/// A backend's compiled kernel.
pub type Program = Box<dyn Any + Send + Sync>;

/// Traces a kernel again. A `Trace` is not `Send`, so a backend that compiles on another thread
/// needs this.
pub type Retrace = Arc<dyn Fn() -> Result<Trace> + Send + Sync>;

/// A byte address in device memory.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The allocation.
    pub memory: &'a Memory,
    /// The distance from the allocation's start, in bytes.
    pub offset: u64,
}

/// One step of a submission. It sees every write of the steps before it.
#[expect(missing_docs, reason = "each variant's docs name its fields")]
pub enum Command<'a> {
    /// Zeroes `bytes` bytes, starting at `to`.
    Zero { to: Place<'a>, bytes: u64 },
    /// Copies `bytes` from one allocation to another.
    Copy { from: Place<'a>, to: Place<'a>, bytes: u64 },
    /// Runs `program` on a grid of `cubes`, or on the smaller one whose three axes `indirect` holds, if the
    /// device has `indirect_launches`. `buffers` has an allocation for each binding, and
    /// `words` holds the launch's values: its lengths and other uniform parameters.
    Launch {
        program: &'a Program,
        cubes: [u32; 2],
        indirect: Option<&'a Memory>,
        buffers: Vec<&'a Memory>,
        words: Vec<u32>,
    },
}

/// An asynchronous read of device memory. It completes after all work that was queued before it.
pub trait Readback: Send + Sync {
    /// Whether the bytes have arrived. It does not wait.
    fn is_done(&self) -> Result<bool>;
    /// Sleeps until the bytes arrive, or for a shorter time.
    fn sleep(&self) -> Result<()>;
    /// Has `waker` woken when the bytes may have arrived. Only a backend that runs in a browser is asked to.
    fn wake_later(&self, waker: &Waker) {
        waker.wake_by_ref();
    }
    /// Copies the bytes out. Call it only once they have arrived.
    fn copy_to(&self, bytes: &mut [u8]) -> Result<()>;
}

/// Commands in an application's own encoder, which it may submit at any time or never. The bytes are
/// those of a record that the commands read last.
pub trait Recording: Readback {
    /// Whether the bytes will never arrive, as when the encoder was dropped.
    fn is_abandoned(&self) -> bool;
}

/// The copies that some memory allows.
#[derive(Clone, Copy)]
pub struct Copies {
    /// Whether it can be the source of a copy or of a read.
    pub from: bool,
    /// Whether it can be the target of a copy or of an upload.
    pub to: bool,
}

impl Copies {
    /// Every copy, as a backend's own allocations allow.
    pub const ALL: Self = Self { from: true, to: true };
}

/// One device, with one queue: work runs in the order of the calls, from whichever thread.
///
/// Offsets and sizes are multiples of four bytes, and lie within the memory that they go with.
pub trait Backend: Any + Send + Sync {
    /// What the device can do.
    fn capabilities(&self) -> Capabilities;
    /// Whether the device is known to be lost, so that it must not be handed out again.
    fn is_lost(&self) -> bool;
    /// Allocates memory, whose contents are undefined.
    fn allocate(&self, bytes: u64) -> Result<Memory>;
    /// The source text that [`Self::compile`] would compile.
    fn source(&self, trace: Trace, shape: Shape) -> Result<String>;
    /// Compiles a kernel. Several threads may do so at once.
    fn compile(&self, trace: Trace, shape: Shape, retrace: Retrace) -> Result<Program>;
    /// Queues a write of `bytes`.
    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()>;
    /// Queues `commands`, as one submission.
    ///
    /// # Safety
    ///
    /// With its `words`, each kernel must stay within its buffers.
    unsafe fn submit(&self, commands: &[Command]) -> Result<()>;
    /// Queues a read of `bytes` bytes, at least one. Later work does not change the result.
    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>>;
    /// Queues an empty read, which completes when all earlier work has.
    fn fence(&self) -> Result<Arc<dyn Readback>>;

    /// Whether work may still be running when the call that queued it has returned.
    fn has_queue(&self) -> bool {
        true
    }

    /// Whether an application's memory starts on a multiple of 16 bytes.
    fn is_aligned(&self, _memory: &Memory) -> bool {
        true
    }

    /// The copies that an application's memory allows.
    fn copies(&self, _memory: &Memory) -> Copies {
        Copies::ALL
    }

    /// Checks that one command can use all of `memories`, of which some are an application's. Each
    /// comes with whether the command writes to it.
    fn check_foreign(&self, _memories: &[(&Memory, bool)]) -> Result<()> {
        Ok(())
    }

    /// Waits for the queue, and reads `bytes`. A backend may override this with a faster blocking
    /// read.
    fn download(&self, from: Place, bytes: &mut [u8]) -> Result<()> {
        blocking::download(self, from, bytes)
    }

    /// Waits for the queue.
    fn sync(&self) -> Result<()> {
        blocking::wait(&*self.fence()?)
    }
}

/// The `info` struct of a kernel that CubeCL compiled: the launch's words, and then room for two
/// lengths for each buffer, which Impel's kernels never read. Each part is padded to eight bytes.
pub fn info_words(words: &[u32], buffers: usize) -> Vec<u32> {
    let mut info = vec![0; (words.len().next_multiple_of(2) + 2 * buffers).max(2)];
    info[..words.len()].copy_from_slice(words);
    info
}

/// What sort of hardware a device is, most preferred first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// A GPU with memory of its own.
    Discrete,
    /// Any other GPU.
    Integrated,
    /// The CPU, by Impel's own backend.
    Cpu,
    /// A GPU's driver that runs on the CPU.
    Software,
}

/// A device that can be opened.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The name of the device's backend.
    pub backend: &'static str,
    /// The device's position among that backend's devices.
    pub index: usize,
    /// The device's name, as its driver gives it.
    pub name: String,
    /// What sort of hardware the device is.
    pub class: Class,
    /// Opens the device.
    pub open: Open,
}

/// Opens the backend's device at an index. Given limits, it asks the driver for no more than the
/// limits.
pub type Open = fn(usize, Option<&Capabilities>) -> Result<Box<dyn Backend>>;

impl Adapter {
    /// Describes a device that an application has opened, and that Impel cannot open again.
    pub fn adopted(backend: &'static str, name: String, class: Class) -> Self {
        let open: Open = |_, _| {
            Err(Error::NoDevice("an application's own device cannot be opened again".into()))
        };
        Self { backend, index: usize::MAX, name, class, open }
    }
}
