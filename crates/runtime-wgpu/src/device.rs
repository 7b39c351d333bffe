//! An open wgpu device.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use impel_core::trace::Trace;
use impel_core::{Capabilities, Result, Shape};
use impel_runtime::{
    Backend, Command, Memory, Place, Program, Readback, Retrace, info_words, lock,
};
use wgpu::BufferUsages;

use crate::health::Guarded;
use crate::pipeline::{self, Pipeline};
use crate::readback::{Mapping, Staging};
use crate::wgsl;

/// Uploads go in pieces of this size, which bounds the staging memory.
const PIECE_BYTES: usize = 16 << 20;

/// The initial size of the buffer for launches' values, which is enough for any single launch.
pub const INFO_BYTES: u64 = 16 << 10;

/// An open wgpu device.
pub struct Wgpu {
    gpu: Guarded,
    queue: wgpu::Queue,
    capabilities: Capabilities,
    /// The alignment of each launch's values in `info`, in words.
    info_alignment: usize,
    /// The buffer for the values of a submission's launches. It stays locked from the write of the
    /// values until the submission.
    info: Mutex<wgpu::Buffer>,
    staging: Staging,
}

/// An application's buffer.
struct Imported {
    buffer: wgpu::Buffer,
    /// Whether the buffer has been found to belong to this device. That is checked at the buffer's
    /// first use, when it must be unmapped anyway.
    is_checked: AtomicBool,
}

/// Wraps an application's buffer as [`Memory`].
pub fn imported(buffer: wgpu::Buffer) -> Memory {
    Box::new(Imported { buffer, is_checked: AtomicBool::new(false) })
}

/// The wgpu buffer inside `memory`.
pub fn buffer(memory: &Memory) -> &wgpu::Buffer {
    let imported = memory.downcast_ref::<Imported>().map(|imported| &imported.buffer);
    imported.or(memory.downcast_ref()).expect("memory of another backend")
}

const INFO_USAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_DST);

impl Wgpu {
    pub(crate) fn new(gpu: Guarded, queue: wgpu::Queue, capabilities: Capabilities) -> Self {
        let info = Mutex::new(gpu.create_buffer(INFO_BYTES, INFO_USAGE));
        let info_alignment = gpu.device.limits().min_storage_buffer_offset_alignment as usize / 4;
        Self { gpu, queue, capabilities, info_alignment, info, staging: Staging::default() }
    }

    /// The underlying wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// The wgpu buffer inside `memory`, or an error if the buffer belongs to another device.
    fn own<'a>(&self, memory: &'a Memory) -> Result<&'a wgpu::Buffer> {
        if let Some(Imported { buffer, is_checked }) = memory.downcast_ref()
            && !is_checked.load(Relaxed)
        {
            self.gpu.check_usable(&self.queue, buffer)?;
            is_checked.store(true, Relaxed);
        }
        Ok(buffer(memory))
    }

    /// Concatenates the values of all launches in `commands`. It also returns each launch's start
    /// and end in the result, in words.
    fn gather_values(&self, commands: &[Command]) -> (Vec<u32>, Vec<[usize; 2]>) {
        let mut values = Vec::new();
        let mut spans = Vec::new();
        for command in commands {
            if let Command::Launch { buffers, words, .. } = command {
                let start = values.len().next_multiple_of(self.info_alignment);
                values.resize(start, 0);
                values.extend(info_words(words, buffers.len()));
                spans.push([start, values.len()]);
            }
        }
        (values, spans)
    }

    /// Encodes `commands`. Consecutive launches share a compute pass.
    fn encode<'a>(
        &self,
        commands: &[Command],
        mut values: impl Iterator<Item = wgpu::BufferBinding<'a>>,
    ) -> Result<wgpu::CommandBuffer> {
        let mut encoder = self.device().create_command_encoder(&Default::default());
        let is_launch = |command: &Command| matches!(command, Command::Launch { .. });
        for run in commands.chunk_by(|a, b| is_launch(a) && is_launch(b)) {
            match run[0] {
                Command::Zero { to, bytes } => {
                    encoder.clear_buffer(self.own(to.memory)?, to.offset, Some(bytes))
                }
                Command::Copy { from, to, bytes } => {
                    let source = self.own(from.memory)?;
                    encoder.copy_buffer_to_buffer(
                        source,
                        from.offset,
                        self.own(to.memory)?,
                        to.offset,
                        bytes,
                    );
                }
                Command::Launch { .. } => {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    for (launch, values) in run.iter().zip(&mut values) {
                        self.dispatch(&mut pass, launch, values)?;
                    }
                }
            }
        }
        Ok(encoder.finish())
    }

    fn dispatch(
        &self,
        pass: &mut wgpu::ComputePass,
        launch: &Command,
        values: wgpu::BufferBinding,
    ) -> Result<()> {
        let Command::Launch { program, cubes: [x, y], buffers, .. } = launch else {
            unreachable!("a pass has only launches")
        };
        let Pipeline { pipeline, layout } =
            program.downcast_ref().expect("a kernel of another backend");
        let mut entries = Vec::with_capacity(buffers.len() + 1);
        for (binding, memory) in (0..).zip(buffers) {
            entries.push(wgpu::BindGroupEntry {
                binding,
                resource: self.own(memory)?.as_entire_binding(),
            });
        }
        let resource = wgpu::BindingResource::Buffer(values);
        entries.push(wgpu::BindGroupEntry { binding: buffers.len() as u32, resource });
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.device().create_bind_group(&descriptor), &[]);
        pass.dispatch_workgroups(*x, *y, 1);
        Ok(())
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
            | BufferUsages::INDEX;
        self.gpu.checked(bytes, || Ok(Box::new(self.gpu.create_buffer(bytes, usage)) as _))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        wgsl::generate(trace)
    }

    fn compile(&self, trace: Trace, _: Shape, _: Retrace) -> Result<Program> {
        self.gpu.checked(0, || Ok(Box::new(pipeline::create(self.device(), trace)?) as _))
    }

    fn upload(&self, to: Place, bytes: &[u8]) -> Result<()> {
        let offsets = (to.offset..).step_by(PIECE_BYTES);
        offsets.zip(bytes.chunks(PIECE_BYTES)).try_for_each(|(offset, piece)| {
            self.gpu.checked(piece.len() as u64, || {
                self.queue.write_buffer(self.own(to.memory)?, offset, piece);
                self.queue.submit([]);
                Ok(())
            })
        })
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        let (values, spans) = self.gather_values(commands);
        let bytes = 4 * values.len() as u64;
        let mut info = lock(&self.info);
        if bytes > info.size() {
            let size = bytes.next_power_of_two();
            *info = self.gpu.checked(size, || Ok(self.gpu.create_buffer(size, INFO_USAGE)))?;
        }
        let binding = |&[start, end]: &[usize; 2]| wgpu::BufferBinding {
            buffer: &info,
            offset: 4 * start as u64,
            size: NonZero::new(4 * (end - start) as u64),
        };
        self.gpu.checked(0, || {
            let encoded = self.encode(commands, spans.iter().map(binding))?;
            self.queue.write_buffer(&info, 0, bytemuck::cast_slice(&values));
            self.queue.submit([encoded]);
            Ok(())
        })
    }

    fn read(&self, from: Place, bytes: u64) -> Result<Arc<dyn Readback>> {
        let source = (self.own(from.memory)?, from.offset);
        let start = || Ok(Mapping::read(&self.gpu, &self.queue, &self.staging, source, bytes));
        Ok(Arc::new(self.gpu.checked(bytes, start)?))
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Mapping::fence(&self.gpu, &self.queue)))
    }
}
