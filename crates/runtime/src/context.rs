//! A handle to an open device, with its own memory pool, fault journal and statistics.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use impel_core::trace::Target;
use impel_core::{Args, Capabilities, Erased, Error, Kernel, Result};

use crate::command_list::{Launch, Step};
use crate::deferral::Batches;
use crate::faults::{FaultScope, Journal, Wait};
use crate::pool::Pool;
use crate::shared_backend::{Compiled, KernelCache, KernelKey, SharedBackend};
use crate::{Adapter, Backend, Column, KernelRun, Profile, blocking, lock};

/// A handle to an open device. Clones share everything; separately opened contexts share only the
/// queue and the compiled kernels.
#[derive(Clone)]
pub struct Context(Arc<ContextState>, Option<Recorder>);

/// Collects the launches of a profile.
type Recorder = Arc<Mutex<Vec<KernelRun>>>;

struct ContextState {
    id: u64,
    shared_backend: Arc<SharedBackend>,
    capabilities: Capabilities,
    pool: Arc<Pool>,
    journal: Journal,
    batches: Batches,
    submissions: AtomicU64,
    launches: AtomicU64,
    compiles: AtomicU64,
    waits: AtomicU64,
}

impl Drop for ContextState {
    /// Some drivers crash if the process ends while they run a kernel.
    fn drop(&mut self) {
        if !crate::IN_BROWSER {
            let _ = self.shared_backend.backend.sync();
        }
    }
}

/// What a device has done since it was opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Command lists handed to the driver: one for a call or a batch, and one more for each wait inside
    /// it. Transfers to and from the host are not counted, nor are calls in an application's encoder.
    pub submissions: u64,
    /// Kernels launched.
    pub launches: u64,
    /// Kernels that were not in the cache.
    pub compiles: u64,
    /// Waits for the device.
    pub waits: u64,
    /// Allocations from the driver. Memory that was used before and freed is not counted again.
    pub allocations: u64,
    /// The most memory that the device's vectors and scratch took at once.
    pub peak_bytes: u64,
}

/// The most bytes of values in one launch: about half of CUDA's 4 KiB of kernel parameters. The
/// buffer pointers need the rest.
const MAX_VALUE_BYTES: u64 = 2000;

impl Context {
    /// Opens a device, and lets `adjust` change the capabilities that it reports. Given `limits`,
    /// the driver is asked for no more than the limits.
    pub fn open(
        adapter: &Adapter,
        limits: Option<&Capabilities>,
        adjust: impl FnOnce(&mut Capabilities),
    ) -> Result<Self> {
        Ok(Self::on(SharedBackend::open(adapter, limits)?, adjust))
    }

    /// Makes a context on a backend that wraps an application's own device. The backend must be able
    /// to run all that `kernels` has, and all that other backends add to it.
    pub fn adopt(adapter: Adapter, backend: impl Backend, kernels: KernelCache) -> Self {
        Self::on(SharedBackend::new(adapter, Box::new(backend), kernels), |_| {})
    }

    fn on(shared_backend: Arc<SharedBackend>, adjust: impl FnOnce(&mut Capabilities)) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut capabilities = shared_backend.backend.capabilities();
        adjust(&mut capabilities);
        let state = ContextState {
            id: NEXT_ID.fetch_add(1, Relaxed),
            pool: Pool::new(shared_backend.backend.clone(), capabilities.max_buffer_bytes),
            shared_backend,
            capabilities,
            journal: Journal::default(),
            batches: Batches::default(),
            submissions: 0.into(),
            launches: 0.into(),
            compiles: 0.into(),
            waits: 0.into(),
        };
        Self(Arc::new(state), None)
    }

    /// Runs `work` with a handle whose launches are each waited for and recorded.
    pub fn profile<R>(&self, work: impl FnOnce(Self) -> R) -> (R, Profile) {
        let recorder = Recorder::default();
        let result = work(Self(self.0.clone(), Some(recorder.clone())));
        (result, Profile { kernels: std::mem::take(&mut lock(&recorder)) })
    }

    /// A handle without the profile's recorder, for vectors, which may outlive the profile.
    pub(crate) fn unrecorded(&self) -> Self {
        Self(self.0.clone(), None)
    }

    /// The backend, if it is a `B`.
    pub fn backend_as<B: Backend>(&self) -> Option<&B> {
        (self.backend() as &dyn Any).downcast_ref()
    }

    /// The description of the device.
    pub fn adapter(&self) -> &Adapter {
        &self.0.shared_backend.adapter
    }

    /// What the device can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// What the context has done so far.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            submissions: self.0.submissions.load(Relaxed),
            launches: self.0.launches.load(Relaxed),
            compiles: self.0.compiles.load(Relaxed),
            waits: self.0.waits.load(Relaxed),
            allocations: self.0.pool.allocations(),
            peak_bytes: self.0.pool.peak_bytes(),
        }
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.shared_backend.backend
    }

    pub(crate) fn shared_backend(&self) -> &SharedBackend {
        &self.0.shared_backend
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.0.pool
    }

    pub(crate) fn journal(&self) -> &Journal {
        &self.0.journal
    }

    pub(crate) fn batches(&self) -> &Batches {
        &self.0.batches
    }

    /// The device's compiled kernels.
    pub fn kernels(&self) -> KernelCache {
        self.0.shared_backend.kernels.clone()
    }

    pub(crate) fn recorder(&self) -> Option<&Recorder> {
        self.1.as_ref()
    }

    pub(crate) fn compiled(&self, key: &KernelKey) -> Result<Arc<Compiled>> {
        self.0.shared_backend.compiled(key, || _ = self.0.compiles.fetch_add(1, Relaxed))
    }

    pub(crate) fn count(&self, submissions: u64, launches: usize) {
        self.0.submissions.fetch_add(submissions, Relaxed);
        self.0.launches.fetch_add(launches as u64, Relaxed);
    }

    /// Gives the pool's spare memory back to the driver, and says how many bytes that was.
    pub fn trim(&self) -> u64 {
        // A lost device is reported at the next wait.
        _ = self.0.journal.settle_recordings(self);
        self.0.pool.release(Duration::ZERO)
    }

    /// Adds a launch of at least `cubes` cubes to the current call. `bind` adds the launch's
    /// buffers and values to its `Args`, and returns the kernel.
    pub fn launch<K: Kernel>(&self, cubes: usize, bind: impl FnOnce(&mut Args) -> K) -> Result<()> {
        let mut args = Args::new(self.id());
        let kernel = bind(&mut args);
        self.push_launch(cubes, None, Arc::new(kernel), args)
    }

    /// [`Self::launch`] with the grid whose three axes an earlier launch has written to `grid`. That has at
    /// most the cubes of [`Self::grid`] for `most_cubes`. The device must have `indirect_launches`.
    pub fn launch_indirect<K: Kernel>(
        &self,
        most_cubes: usize,
        grid: &Column,
        bind: impl FnOnce(&mut Args) -> K,
    ) -> Result<()> {
        let mut args = Args::new(self.id());
        let kernel = bind(&mut args);
        self.push_launch(most_cubes, Some(grid), Arc::new(kernel), args)
    }

    fn push_launch(
        &self,
        cubes: usize,
        indirect: Option<&Column>,
        kernel: Arc<dyn Kernel>,
        args: Args,
    ) -> Result<()> {
        if args.has_other_devices_buffer {
            return Err(Error::WrongDevice);
        }
        if cubes == 0 {
            return Ok(());
        }
        let value_bytes = 4 * args.words.len() as u64;
        Error::check_limit("bytes of values in one launch", value_bytes, MAX_VALUE_BYTES)?;
        let grid = self.grid(cubes)?;
        let _span = tracing::debug_span!(target: "impel", "launch", kernel = kernel.name(), cubes)
            .entered();
        let target = Target {
            words: args.words.len(),
            wide: args.wide,
            ..Target::new(self.capabilities().clone(), kernel.shape().units)
        };
        let key = KernelKey { kernel: Erased::new(kernel), target };
        self.push(|list| {
            let blocks = args.buffers.into_iter().map(|it| it.downcast().expect("it is a block"));
            let buffers = blocks.map(|block| list.hold(&block)).collect();
            let indirect = indirect.map(|grid| list.hold(&grid.block));
            let words = args.words;
            Step::Launch(Box::new(Launch { key, cubes, grid, indirect, buffers, words }))
        })
    }

    /// Lays `cubes` out in a grid of two axes. The grid may have extra cubes, fewer than it has
    /// rows.
    pub fn grid(&self, cubes: usize) -> Result<[u32; 2]> {
        let cubes = cubes as u64;
        let axis = u64::from(self.capabilities().max_cubes_per_axis);
        Error::check_limit("cubes in one launch", cubes, (axis * axis).min(i32::MAX as u64))?;
        let rows = cubes.div_ceil(axis);
        Ok([cubes.div_ceil(rows) as u32, rows as u32])
    }

    /// Waits for the queued work, and returns a fault that any thread's call has raised.
    pub fn sync(&self) -> Result<()> {
        self.take_fault(FaultScope::All)?;
        self.backend().sync()
    }

    /// Runs `calls`, waits for them, and returns a fault that they raised. Faults of other calls
    /// stay for later waits.
    pub fn run_alone(&self, calls: impl FnOnce() -> Result<()>) -> Result<()> {
        crate::browser::check_may_block()?;
        self.flush(FaultScope::Since(0))?;
        let first = self.0.journal.next_call();
        calls()?;
        self.take_fault(FaultScope::Since(first))
    }

    /// Submits what the current call has built, and begins a wait.
    pub(crate) fn begin_wait(&self, scope: FaultScope) -> Result<Wait> {
        self.flush(scope)?;
        self.0.waits.fetch_add(1, Relaxed);
        self.0.journal.begin_wait(self, scope)
    }

    /// Waits for the calls that can raise a fault, and returns a fault that is in `scope`.
    pub(crate) fn take_fault(&self, scope: FaultScope) -> Result<()> {
        crate::browser::check_may_block()?;
        let wait = self.begin_wait(scope)?;
        wait.readbacks.iter().try_for_each(|readback| blocking::wait(&**readback))?;
        self.0.journal.end_wait(self, &wait)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} on {}", self.adapter().name, self.adapter().backend)
    }
}
