//! An open wgpu device.

use std::sync::mpsc::{self, TryRecvError};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use cubecl::future::block_on;
use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Backend, Memory, Program, Retrace, info_words, lock};
use wgpu::{BufferUsages, ErrorFilter, PollError, PollType};

use crate::failed;
use crate::pipeline::{self, Pipeline};

/// Transfers go in pieces of this size, which bounds the staging memory.
const PIECE_BYTES: usize = 16 << 20;

/// Room for a launch's values, which the runtime limits.
const INFO_BYTES: u64 = 16 << 10;

/// How long a wait polls before it sleeps. Waking takes over 0.1 ms, which is more than many kernels.
const POLLING: Duration = Duration::from_millis(2);

/// The longest that it then sleeps at once, since wgpu holds up other threads' submissions meanwhile.
const NAP: Duration = Duration::from_millis(1);

/// An open wgpu device.
pub struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    capabilities: Capabilities,
    /// The values of the next launch. It is locked from their write to that launch's submission.
    info: Mutex<wgpu::Buffer>,
    /// Where downloads land.
    staging: Mutex<wgpu::Buffer>,
    /// Why the device was lost, if it was. wgpu then ignores work without an error.
    lost: Arc<OnceLock<String>>,
}

/// The buffer that some memory is.
pub fn buffer(memory: &Memory) -> &wgpu::Buffer {
    memory.downcast_ref().expect("memory of another backend")
}

fn create_buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    let usage = usage | BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

impl Wgpu {
    /// A device has one such callback, so an application's own device keeps its own.
    pub(crate) fn watch_for_loss(&self) {
        let notice = self.lost.clone();
        self.device.set_device_lost_callback(move |_, reason| _ = notice.set(reason));
    }

    pub(crate) fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        capabilities: Capabilities,
    ) -> Self {
        let info = Mutex::new(create_buffer(&device, INFO_BYTES, BufferUsages::STORAGE));
        let staging =
            Mutex::new(create_buffer(&device, PIECE_BYTES as u64, BufferUsages::MAP_READ));
        Self { device, queue, capabilities, info, staging, lost: Arc::default() }
    }

    /// Runs `f`, and returns the error that wgpu would panic with. `bytes` is what `f` allocates.
    fn checked<T>(&self, bytes: u64, f: impl FnOnce() -> Result<T>) -> Result<T> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = f();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        match (self.lost.get(), errors.first()) {
            (Some(reason), _) => Err(failed(format_args!("the device was lost: {reason}"))),
            (None, Some(wgpu::Error::OutOfMemory { .. })) => Err(Error::out_of_memory(bytes)),
            (None, Some(error)) => Err(failed(error)),
            (None, None) => result,
        }
    }

    /// Waits for what a callback of wgpu's sends.
    fn wait_for<T>(&self, callback: &mpsc::Receiver<T>) -> Result<T> {
        let start = Instant::now();
        loop {
            let poll = match start.elapsed() < POLLING {
                true => PollType::Poll,
                false => PollType::Wait { submission_index: None, timeout: Some(NAP) },
            };
            match (self.device.poll(poll), callback.try_recv()) {
                (_, Ok(result)) => return Ok(result),
                (Ok(_) | Err(PollError::Timeout), Err(TryRecvError::Empty)) => thread::yield_now(),
                (Err(error), _) => return Err(failed(error)),
                (_, Err(error)) => return Err(failed(error)),
            }
        }
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<()> {
        self.checked(0, || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()]);
            Ok(())
        })
    }
}

impl Backend for Wgpu {
    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn allocate(&self, bytes: u64) -> Result<Memory> {
        let usage = BufferUsages::STORAGE
            | BufferUsages::COPY_SRC
            | BufferUsages::VERTEX
            | BufferUsages::INDEX;
        self.checked(bytes, || Ok(Box::new(create_buffer(&self.device, bytes, usage)) as _))
    }

    fn upload(&self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()> {
        for (n, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            self.checked(piece.len() as u64, || {
                self.queue.write_buffer(buffer(to), offset + (n * PIECE_BYTES) as u64, piece);
                self.queue.submit([]);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn download(&self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return self.sync();
        }
        let staging = lock(&self.staging);
        for (n, piece) in bytes.chunks_mut(PIECE_BYTES).enumerate() {
            let (start, size) = (offset + (n * PIECE_BYTES) as u64, piece.len() as u64);
            self.submit(|encoder| {
                encoder.copy_buffer_to_buffer(buffer(from), start, &staging, 0, size)
            })?;
            let (sender, mapped) = mpsc::channel();
            self.checked(0, || {
                staging
                    .map_async(wgpu::MapMode::Read, ..size, move |result| _ = sender.send(result));
                self.wait_for(&mapped)?.map_err(failed)
            })?;
            piece.copy_from_slice(&staging.get_mapped_range(..size));
            staging.unmap();
        }
        Ok(())
    }

    fn copy(&self, from: &Memory, to: &Memory, bytes: u64) -> Result<()> {
        self.submit(|encoder| encoder.copy_buffer_to_buffer(buffer(from), 0, buffer(to), 0, bytes))
    }

    fn zero(&self, memory: &Memory, bytes: u64) -> Result<()> {
        self.submit(|encoder| encoder.clear_buffer(buffer(memory), 0, Some(bytes)))
    }

    fn source(&self, trace: Trace, _: Shape) -> Result<String> {
        pipeline::generate(trace)
    }

    fn compile(&self, trace: Trace, _: Shape, _: Retrace) -> Result<Program> {
        self.checked(0, || Ok(Box::new(pipeline::create(&self.device, trace)?) as _))
    }

    unsafe fn launch(
        &self,
        program: &Program,
        [x, y]: [u32; 2],
        buffers: &[&Memory],
        words: &[u32],
    ) -> Result<()> {
        let Pipeline { pipeline, layout } =
            program.downcast_ref().expect("a kernel of another backend");
        let words = info_words(words, buffers.len());

        let info = lock(&self.info);
        let bound = buffers.iter().map(|memory| buffer(memory)).chain([&*info]);
        let entries: Vec<_> = (0..)
            .zip(bound)
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        self.submit(|encoder| {
            self.queue.write_buffer(&info, 0, bytemuck::cast_slice(&words));
            let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            });
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        })
    }

    fn sync(&self) -> Result<()> {
        self.checked(0, || {
            let (sender, done) = mpsc::channel();
            self.queue.on_submitted_work_done(move || _ = sender.send(()));
            self.wait_for(&done)
        })
    }
}
