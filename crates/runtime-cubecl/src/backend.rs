//! A CubeCL client as a backend.

use std::sync::{Arc, OnceLock};

use cubecl::future::block_on;
use impel_core::trace::Trace;
use impel_core::{Capabilities, Result, Shape};
use impel_runtime::{Backend, Command, Memory, Place, Program, Readback, Retrace};

use crate::readback::Pending;
use crate::{Client, mover};

/// Transfers go in pieces of this size, for which CubeCL is fastest.
const PIECE_BYTES: usize = 4 << 20;

/// The backend that runs on a [`Client`].
pub struct OnClient<C: Client> {
    client: C,
    capabilities: Capabilities,
    /// The two forms of the [`mover`]: the kernel that zeroes, and the kernel that copies.
    movers: [OnceLock<Result<C::Kernel>>; 2],
}

impl<C: Client> OnClient<C> {
    /// Runs on `client`, which has these `capabilities`.
    pub fn new(client: C, capabilities: Capabilities) -> Self {
        Self { client, capabilities, movers: Default::default() }
    }

    /// The client that it runs on.
    pub fn client(&self) -> &C {
        &self.client
    }

    /// The client's handle inside `memory`.
    pub fn handle(memory: &Memory) -> &C::Handle {
        memory.downcast_ref().expect("memory of another backend")
    }

    fn located(place: Place<'_>) -> (&C::Handle, u64) {
        (Self::handle(place.memory), place.offset)
    }

    fn mover(&self, copies: bool) -> Result<&C::Kernel> {
        let prepare = || {
            let retrace = mover::mover(&self.capabilities, copies);
            self.client.kernel(retrace()?, retrace)
        };
        self.movers[usize::from(copies)].get_or_init(prepare).as_ref().map_err(Clone::clone)
    }

    /// Copies `bytes` bytes from `from` to `to`, or zeroes them if there is no `from`. Each place
    /// is a handle and a byte offset.
    fn set(
        &self,
        from: Option<(&C::Handle, u64)>,
        to: (&C::Handle, u64),
        bytes: u64,
    ) -> Result<()> {
        let kernel = self.mover(from.is_some())?;
        let cubes = (bytes / 4).div_ceil(mover::UNITS.into()).max(1) as u32;
        let rows = cubes.div_ceil(self.capabilities.max_cubes_per_axis);
        let buffers: Vec<&C::Handle> = from.into_iter().chain([to]).map(|place| place.0).collect();
        let source = from.map_or(0, |place| place.1);
        // The last word stands for the fault record, which a mover does not use.
        let words = [source, to.1, bytes, 0].map(|bytes| (bytes / 4) as u32);
        // SAFETY: the runtime keeps offsets and sizes within the memory that they go with.
        unsafe { self.client.launch(kernel, [cubes.div_ceil(rows), rows], &buffers, &words) };
        Ok(())
    }
}

impl<C: Client> Backend for OnClient<C> {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        Ok(Box::new(self.client.empty(bytes)))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        self.client.source(trace)
    }

    fn compile(&self, trace: Trace, _: Shape, retrace: Retrace) -> Result<Program> {
        Ok(Box::new(self.client.kernel(trace, retrace)?))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        let mut pieces = (to.offset..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES));
        pieces.try_for_each(|(offset, piece)| {
            let staged = self.client.create(piece);
            self.set(Some((&staged, 0)), (Self::handle(to.memory), offset), piece.len() as u64)
        })
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| match *command {
            Command::Zero { to, bytes } => self.set(None, Self::located(to), bytes),
            Command::Copy { from, to, bytes } => {
                self.set(Some(Self::located(from)), Self::located(to), bytes)
            }
            Command::Launch { program, cubes, ref buffers, ref words, .. } => {
                let kernel = program.downcast_ref().expect("a kernel of another backend");
                let buffers: Vec<&C::Handle> = buffers.iter().copied().map(Self::handle).collect();
                // SAFETY: the caller vouches for the kernel's accesses.
                unsafe { self.client.launch(kernel, cubes, &buffers, words) };
                Ok(())
            }
        })
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        let snapshot = self.client.empty(bytes);
        self.set(Some(Self::located(from)), (&snapshot, 0), bytes)?;
        Ok(Arc::new(Pending::new(self.client.clone(), Some((snapshot, bytes)))))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Pending::new(self.client.clone(), None)))
    }

    fn download(&self, from: Place, bytes: &mut [u8]) -> Result<()> {
        // After a launch has failed, a read alone would give stale memory.
        self.sync()?;
        let offsets = (from.offset..).step_by(PIECE_BYTES);
        for (offset, piece) in offsets.zip(bytes.chunks_mut(PIECE_BYTES)) {
            let wanted = offset..offset + piece.len() as u64;
            let read = block_on(self.client.read(Self::handle(from.memory), wanted))?;
            let len = read.len().min(piece.len());
            piece[..len].copy_from_slice(&read[..len]);
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        block_on(self.client.sync())
    }
}
