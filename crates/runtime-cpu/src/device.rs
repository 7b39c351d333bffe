//! The backend: it runs each command before it returns.

use std::sync::Arc;

use cranelift_codegen::isa::OwnedTargetIsa;
use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Backend, Command, Memory, Place, Program, Readback, Retrace};

use crate::memory::{Allocation, address};
use crate::program::{self, MachineCode};
use crate::{MAX_UNITS, capabilities, threads};

pub struct Cpu {
    isa: OwnedTargetIsa,
    capabilities: Capabilities,
}

impl Cpu {
    pub fn new() -> Result<Self> {
        Ok(Self { isa: program::host_isa()?, capabilities: capabilities() })
    }
}

/// A pointer that threads may share, since each takes other bytes.
#[derive(Clone, Copy)]
struct Bytes(*mut u8);

// SAFETY: see the type.
unsafe impl Sync for Bytes {}

impl Bytes {
    fn at(&self, offset: usize) -> *mut u8 {
        self.0.wrapping_add(offset)
    }
}

/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`].
unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    let [from, to] = [from.cast_mut(), to].map(Bytes);
    threads::share_bytes(len, |range| {
        // SAFETY: the range is within both.
        unsafe { to.at(range.start).copy_from_nonoverlapping(from.at(range.start), range.len()) }
    });
}

/// # Safety
///
/// As for [`std::ptr::write_bytes`].
unsafe fn zero(to: *mut u8, len: usize) {
    let to = Bytes(to);
    // SAFETY: the range is within `len`.
    threads::share_bytes(len, |range| unsafe { to.at(range.start).write_bytes(0, range.len()) });
}

/// The bytes of a read, as they were when it was made.
struct Snapshot(Allocation, usize);

impl Readback for Snapshot {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn sleep(&self) -> Result<()> {
        Ok(())
    }

    fn copy_to(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: both have this many bytes.
        unsafe { copy(self.0.start(), bytes.as_mut_ptr(), bytes.len().min(self.1)) };
        Ok(())
    }
}

impl Backend for Cpu {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn has_queue(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        Ok(Box::new(Allocation::new(bytes)?))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        program::source(&self.isa, &trace)
    }

    fn compile(&self, trace: Trace, shape: Shape, _: Retrace) -> Result<Program> {
        if shape.units > MAX_UNITS {
            return Err(Error::Backend(format!("a cube cannot have {} units", shape.units)));
        }
        Ok(Box::new(MachineCode::new(&self.isa, &trace)?))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        // SAFETY: the bytes lie within the memory, which the host cannot borrow.
        unsafe { copy(bytes.as_ptr(), address(to), bytes.len()) };
        Ok(())
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        for command in commands {
            match *command {
                // SAFETY: the bytes lie within the memory.
                Command::Zero { to, bytes } => unsafe { zero(address(to), bytes as usize) },
                // SAFETY: the bytes lie within two different allocations.
                Command::Copy { from, to, bytes } => unsafe {
                    copy(address(from), address(to), bytes as usize);
                },
                Command::Launch { program, cubes, indirect, ref buffers, ref words } => {
                    let start = |memory: &Memory| Allocation::of(memory).start();
                    // SAFETY: the memory of an indirect launch holds its grid.
                    let grid =
                        indirect.map_or(cubes, |it| unsafe { start(it).cast::<[u32; 2]>().read() });
                    let buffers: Vec<*mut u8> = buffers.iter().map(|it| start(it)).collect();
                    // SAFETY: the caller promises that the kernel stays within its buffers.
                    unsafe { MachineCode::of(program).launch(grid, &buffers, words) };
                }
            }
        }
        Ok(())
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        let snapshot = Snapshot(Allocation::new(bytes)?, bytes as usize);
        // SAFETY: the bytes lie within the memory, and the snapshot has as many.
        unsafe { copy(address(from), snapshot.0.start(), snapshot.1) };
        Ok(Arc::new(snapshot))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Snapshot(Allocation::new(0)?, 0)))
    }

    fn download(&self, from: Place, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the bytes lie within the memory, which the host cannot borrow.
        unsafe { copy(address(from), bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }
}
