//! An open wgpu device.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Backend, Command, Copies, Memory, Place, Program, Readback, Retrace};

use super::health::Guarded;
use super::memory::{Allocation, BindGroups, buffer};
use super::pipeline::{self, Pipeline};
use super::readback::{Mapping, Staging};
use super::values::{self, FreeUniforms};
use super::wgpu;
use super::wgpu::BufferUsages;
use super::zeroing::Zeroing;

/// Uploads go in pieces of this size, and are submitted once they add up to it. That bounds the staging
/// memory.
const PIECE_BYTES: usize = 16 << 20;

/// An open wgpu device.
pub struct Wgpu {
    pub(super) gpu: Guarded,
    pub(super) queue: wgpu::Queue,
    capabilities: Capabilities,
    /// The alignment of each launch's values in a uniform buffer, in words.
    pub(super) uniform_alignment: usize,
    pub(super) uniforms: FreeUniforms,
    pub(super) groups: Arc<BindGroups>,
    pub(super) staging: Staging,
    zeroing: OnceLock<Zeroing>,
    /// The bytes of the uploads that wait for the next submission.
    uploaded_bytes: AtomicUsize,
    /// Whether the wgpu device is an application's, which can make encoders of it.
    pub(super) is_adopted: bool,
}

impl Wgpu {
    pub(super) fn new(mut gpu: Guarded, queue: wgpu::Queue, capabilities: Capabilities) -> Self {
        gpu.submit_first(&queue);
        Self {
            uniform_alignment: gpu.device.limits().min_uniform_buffer_offset_alignment as usize / 4,
            gpu,
            queue,
            capabilities,
            uniforms: FreeUniforms::default(),
            groups: Arc::default(),
            staging: Staging::default(),
            zeroing: OnceLock::new(),
            uploaded_bytes: AtomicUsize::new(0),
            is_adopted: false,
        }
    }

    /// The underlying wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// Whether the wgpu device is an application's.
    pub fn is_adopted(&self) -> bool {
        self.is_adopted
    }

    /// The wgpu buffer inside `memory`, or an error if the buffer belongs to another device.
    fn own<'a>(&self, memory: &'a Memory) -> Result<&'a wgpu::Buffer> {
        let Allocation { buffer, is_checked, .. } = Allocation::of(memory);
        if !is_checked.load(Relaxed) {
            self.gpu.check_usable(&self.queue, buffer)?;
            is_checked.store(true, Relaxed);
        }
        Ok(buffer)
    }

    /// The kernel that zeroes memory, which is compiled at its first use.
    pub(super) fn zeroing(&self) -> Result<&Zeroing> {
        if let Some(zeroing) = self.zeroing.get() {
            return Ok(zeroing);
        }
        let compiled = self.gpu.checked(0, || Ok(Zeroing::new(self.device())))?;
        Ok(self.zeroing.get_or_init(|| compiled))
    }

    /// Runs `encode`, and returns wgpu's errors.
    pub(super) fn checked_encoding<T>(&self, encode: impl FnOnce() -> Result<T>) -> Result<T> {
        self.gpu.checked(0, encode).inspect_err(|_| self.groups.clear())
    }

    /// Submits the uploads so far, and then `encoder`.
    fn submit_encoder(&self, encoder: Option<wgpu::CommandEncoder>) {
        self.uploaded_bytes.store(0, Relaxed);
        self.queue.submit(encoder.map(wgpu::CommandEncoder::finish));
    }
}

impl Backend for Wgpu {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn is_lost(&self) -> bool {
        self.gpu.probe().is_err()
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        let usage = BufferUsages::STORAGE
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST
            | BufferUsages::VERTEX
            | BufferUsages::INDEX
            | BufferUsages::UNIFORM
            | BufferUsages::INDIRECT;
        self.gpu
            .checked(bytes, || Ok(Allocation::memory(self.gpu.create_buffer(bytes, usage), true)))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        let passing = values::passing(self.device(), trace.words);
        pipeline::source(trace, passing)
    }

    fn compile(&self, trace: Trace, _: Shape, _: Retrace) -> Result<Program> {
        self.gpu.checked(0, || Ok(Box::new(Pipeline::new(self.device(), trace)?) as _))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        let offsets = (to.offset..).step_by(PIECE_BYTES);
        offsets.zip(bytes.chunks(PIECE_BYTES)).try_for_each(|(offset, piece)| {
            self.gpu.checked(piece.len() as u64, || {
                self.queue.write_buffer(self.own(to.memory)?, offset, piece);
                if self.uploaded_bytes.fetch_add(piece.len(), Relaxed) + piece.len() >= PIECE_BYTES
                {
                    self.submit_encoder(None);
                }
                Ok(())
            })
        })
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        self.checked_encoding(|| {
            let mut encoder = self.device().create_command_encoder(&Default::default());
            let _values = self.encode(&mut encoder, commands)?;
            self.submit_encoder(Some(encoder));
            Ok(())
        })
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        let source = (self.own(from.memory)?, from.offset);
        let start = || {
            let mut encoder = self.device().create_command_encoder(&Default::default());
            let mapping = Mapping::read(&self.gpu, &mut encoder, &self.staging, source, bytes);
            self.submit_encoder(Some(encoder));
            Ok(mapping)
        };
        Ok(Arc::new(self.gpu.checked(bytes, start)?))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        if self.uploaded_bytes.load(Relaxed) > 0 {
            self.gpu.checked(0, || {
                self.submit_encoder(None);
                Ok(())
            })?;
        }
        Ok(Arc::new(Mapping::fence(&self.gpu, &self.queue)))
    }

    fn copies(&self, memory: &Memory) -> Copies {
        let usage = buffer(memory).usage();
        Copies {
            from: usage.contains(BufferUsages::COPY_SRC),
            to: usage.contains(BufferUsages::COPY_DST),
        }
    }

    fn check_foreign(&self, memories: &[(&Memory, bool)]) -> Result<()> {
        memories.iter().try_for_each(|&(memory, _)| self.own(memory).map(drop))?;
        let uses =
            |memory| memories.iter().filter(|other| buffer(other.0) == buffer(memory)).count();
        if memories.iter().any(|&(memory, is_written)| is_written && uses(memory) > 1) {
            let why = "a call cannot write a buffer that it also uses through another vector";
            return Err(Error::InvalidArgument(why.into()));
        }
        Ok(())
    }
}
