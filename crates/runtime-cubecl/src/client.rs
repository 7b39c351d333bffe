//! A CubeCL client as a backend.

use std::sync::{Arc, OnceLock};

use cubecl::future::block_on;
use cubecl::prelude::{ComputeClient, CubeCount, KernelTask, Runtime};
use cubecl::server::{Handle, KernelArguments, MetadataBindingInfo};
use cubecl::stream_id::StreamId;
use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Backend, Command, Memory, Place, Program, Readback, Retrace, info_words};

use crate::handle;
use crate::kernel::ClientKernel;
use crate::readback::Pending;

/// Transfers go in pieces of this size, for which CubeCL is fastest.
const PIECE_BYTES: usize = 4 << 20;

pub struct Client<R: Runtime> {
    client: ComputeClient<R>,
    capabilities: Capabilities,
    /// The two forms of [`ClientKernel::mover`]: the kernel that clears, and the kernel that copies.
    movers: [OnceLock<Result<ClientKernel>>; 2],
}

pub fn failed(error: impl std::fmt::Display) -> Error {
    Error::Backend(format!("CubeCL: {error}"))
}

impl<R: Runtime> Client<R> {
    pub fn new(mut client: ComputeClient<R>, capabilities: Capabilities) -> Self {
        // SAFETY: by default a client uses the stream of whichever thread calls it. With one stream
        // for all threads, work runs in the order of the calls, which is a stricter order.
        unsafe { client.set_stream(StreamId::current()) };
        Self { client, capabilities, movers: Default::default() }
    }

    /// # Safety
    ///
    /// As for [`Backend::submit`].
    unsafe fn run(
        &self,
        program: &ClientKernel,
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
        let kernel = Box::new(KernelTask::<R::Compiler, _>::new(program.clone()));
        // SAFETY: the caller vouches for the kernel's accesses.
        unsafe { self.client.launch_unchecked(kernel, CubeCount::Static(x, y, 1), arguments) };
    }

    /// Copies `bytes` bytes from `from` to `to`, or zeroes them if there is no `from`. Each place
    /// is a handle and a byte offset.
    fn set(&self, from: Option<(&Handle, u64)>, to: (&Handle, u64), bytes: u64) -> Result<()> {
        let program = self.movers[usize::from(from.is_some())]
            .get_or_init(|| ClientKernel::mover(&self.capabilities, from.is_some()))
            .clone()?;
        let cubes = (bytes / 4).div_ceil(ClientKernel::MOVER_UNITS.into()).max(1) as u32;
        let rows = cubes.div_ceil(self.capabilities.max_cubes_per_axis);
        let buffers: Vec<&Handle> = from.into_iter().chain([to]).map(|place| place.0).collect();
        let source = from.map_or(0, |place| place.1);
        // The last word stands for the fault record, which a mover does not use.
        let words = [source, to.1, bytes, 0].map(|bytes| (bytes / 4) as u32);
        // SAFETY: the runtime keeps offsets and sizes within the memory that they go with.
        unsafe { self.run(&program, [cubes.div_ceil(rows), rows], &buffers, &words) };
        Ok(())
    }
}

fn located(place: Place<'_>) -> (&Handle, u64) {
    (handle(place.memory), place.offset)
}

impl<R: Runtime> Backend for Client<R> {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        Ok(Box::new(self.client.empty(bytes as usize)))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        // A client does not give out the text that it compiles, so this is CubeCL's IR.
        Ok(trace.definition.body.to_string())
    }

    fn compile(&self, trace: Trace, _: Shape, retrace: Retrace) -> Result<Program> {
        Ok(Box::new(ClientKernel::new(&trace, retrace)))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        let mut pieces = (to.offset..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES));
        pieces.try_for_each(|(offset, piece)| {
            let staged = self.client.create_from_slice(piece);
            self.set(Some((&staged, 0)), (handle(to.memory), offset), piece.len() as u64)
        })
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| match *command {
            Command::Zero { to, bytes } => self.set(None, located(to), bytes),
            Command::Copy { from, to, bytes } => self.set(Some(located(from)), located(to), bytes),
            Command::Launch { program, cubes, ref buffers, ref words, .. } => {
                let program = program.downcast_ref().expect("a kernel of another backend");
                let buffers: Vec<&Handle> = buffers.iter().map(|memory| handle(memory)).collect();
                // SAFETY: the caller vouches for the kernel's accesses.
                unsafe { self.run(program, cubes, &buffers, words) };
                Ok(())
            }
        })
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        let snapshot = self.client.empty(bytes as usize);
        self.set(Some(located(from)), (&snapshot, 0), bytes)?;
        Ok(Arc::new(Pending::new(self.client.clone(), Some(snapshot))))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Pending::new(self.client.clone(), None)))
    }

    fn download(&self, from: Place, bytes: &mut [u8]) -> Result<()> {
        // After a launch has failed, a read alone would give stale memory.
        self.sync()?;
        for (offset, piece) in
            (from.offset..).step_by(PIECE_BYTES).zip(bytes.chunks_mut(PIECE_BYTES))
        {
            let rest = handle(from.memory).clone().offset_start(offset);
            let len = rest.size_in_used().min(piece.len() as u64);
            let wanted = rest.clone().offset_end(rest.size_in_used() - len);
            let read = self.client.read_one(wanted).map_err(failed)?;
            piece[..len as usize].copy_from_slice(&read[..len as usize]);
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        self.client.flush().and_then(|()| block_on(self.client.sync())).map_err(failed)
    }
}
