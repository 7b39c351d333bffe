//! One user's hold on a device: its memory, its launches and its deferred errors.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use impel_core::trace::{Source, Target};
use impel_core::{Args, Capabilities, Error, Fault, Kernel, Result};

use crate::driver::Driver;
use crate::pool::{Block, Pool};
use crate::{Adapter, Backend, KernelRun, Memory, Profile, lock};

/// A handle to an open device. Clones share everything; separately opened contexts share only the
/// queue and the compiled kernels.
#[derive(Clone)]
pub struct Context(Arc<Shared>, Option<Recorder>);

/// Where the launches of a profile go.
type Recorder = Arc<Mutex<Vec<KernelRun>>>;

struct Shared {
    id: u64,
    driver: Arc<Driver>,
    capabilities: Capabilities,
    pool: Arc<Pool>,
    /// The words that kernels raise faults in, if any since the last wait could have.
    faults: Mutex<Option<Block>>,
    launches: AtomicU64,
    compiles: AtomicU64,
    waits: AtomicU64,
}

impl Drop for Shared {
    /// Some drivers crash if the process ends while they run a kernel.
    fn drop(&mut self) {
        let _ = self.driver.backend.sync();
    }
}

/// What a device has done since it was opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Kernels launched.
    pub launches: u64,
    /// Kernels that were not in the cache.
    pub compiles: u64,
    /// Waits for the device.
    pub waits: u64,
    /// Allocations from the driver. Memory that was used before and freed is not counted again.
    pub allocations: u64,
    /// The most memory that its vectors and scratch took at once.
    pub peak_bytes: u64,
}

/// Half of what a CUDA kernel's parameters may take. Its buffers need the rest.
const MAX_VALUE_BYTES: u64 = 2000;

const FAULT_BYTES: u64 = 4 * Fault::ALL.len() as u64;

impl Context {
    /// Opens a device, with its capabilities as `adjust` leaves them.
    pub fn open(adapter: &Adapter, adjust: impl FnOnce(&mut Capabilities)) -> Result<Self> {
        Ok(Self::on(Driver::open(adapter)?, adjust))
    }

    /// Runs on a backend that an application's own device is behind.
    pub fn adopt(adapter: Adapter, backend: impl Backend) -> Self {
        Self::on(Driver::new(adapter, Box::new(backend)), |_| {})
    }

    fn on(driver: Arc<Driver>, adjust: impl FnOnce(&mut Capabilities)) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut capabilities = driver.backend.capabilities();
        adjust(&mut capabilities);
        let shared = Shared {
            id: NEXT_ID.fetch_add(1, Relaxed),
            pool: Pool::new(driver.backend.clone(), capabilities.max_buffer_bytes),
            driver,
            capabilities,
            faults: Mutex::default(),
            launches: 0.into(),
            compiles: 0.into(),
            waits: 0.into(),
        };
        Self(Arc::new(shared), None)
    }

    /// Runs `work` with a handle whose launches are each waited for and recorded.
    pub fn profile<R>(&self, work: impl FnOnce(Self) -> R) -> (R, Profile) {
        let recorder = Recorder::default();
        let result = work(Self(self.0.clone(), Some(recorder.clone())));
        (result, Profile { kernels: std::mem::take(&mut lock(&recorder)) })
    }

    /// A handle that records nothing, for what outlives a profile.
    pub(crate) fn unrecorded(&self) -> Self {
        Self(self.0.clone(), None)
    }

    /// Its backend, if that is a `B`.
    pub fn backend_as<B: Backend>(&self) -> Option<&B> {
        (self.backend() as &dyn Any).downcast_ref()
    }

    /// The device that it is on.
    pub fn adapter(&self) -> &Adapter {
        &self.0.driver.adapter
    }

    /// What that device can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// What it has done so far.
    pub fn statistics(&self) -> Statistics {
        Statistics {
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
        &*self.0.driver.backend
    }

    pub(crate) fn allocate(&self, bytes: u64) -> Result<Block> {
        self.0.pool.take(bytes)
    }

    /// The arguments of a launch, with nothing in them yet.
    pub fn args(&self) -> Args {
        Args::new(self.id())
    }

    /// Queues at least `cubes` cubes of the kernel that `bind` makes.
    pub fn launch<K: Kernel>(
        &self,
        cubes: usize,
        bind: impl FnOnce(&mut Args) -> Result<K>,
    ) -> Result<()> {
        let mut args = self.args();
        let kernel = bind(&mut args)?;
        self.submit(cubes, Arc::new(kernel), &args)
    }

    fn submit(&self, cubes: usize, kernel: Arc<dyn Kernel>, args: &Args) -> Result<()> {
        if cubes == 0 {
            return Ok(());
        }
        Error::check_limit(
            "bytes of values in one launch",
            4 * args.words.len() as u64,
            MAX_VALUE_BYTES,
        )?;
        let grid = self.grid(cubes as u64)?;
        let _span = tracing::debug_span!(target: "impel", "launch", kernel = kernel.name(), cubes)
            .entered();
        let target = Target {
            capabilities: self.capabilities().clone(),
            units: kernel.shape().units,
            words: args.words.len(),
            wide: args.wide,
        };
        let compiled = self.0.driver.compiled(kernel.clone(), &target, || {
            self.0.compiles.fetch_add(1, Relaxed);
        })?;

        // The lock is held until the kernel is queued, so a wait that takes these words sees it.
        let mut faults = lock(&self.0.faults);
        if faults.is_none() && compiled.bindings.contains(&Source::Faults) {
            let block = self.allocate(FAULT_BYTES)?;
            self.backend().zero(block.memory(), FAULT_BYTES)?;
            *faults = Some(block);
        }
        let block = |source: &Source| match source {
            Source::Argument(slot) => args.buffers[slot.0].downcast_ref::<Block>(),
            Source::Faults => faults.as_ref(),
        };
        let memory = |source| block(source).expect("every binding is a block").memory();
        let buffers: Vec<&Memory> = compiled.bindings.iter().map(memory).collect();
        self.0.launches.fetch_add(1, Relaxed);
        let launch = || {
            // SAFETY: a kernel reaches buffers only through views, which bound each position by the
            // length that was bound with the buffer, and through scratch that its algorithm sized.
            unsafe { self.backend().launch(&compiled.program, grid, &buffers, &args.words) }
        };
        let Some(recorder) = &self.1 else { return launch() };
        let source = self.0.driver.source(&*kernel, &target)?;
        self.backend().sync()?;
        let start = Instant::now();
        launch().and_then(|()| self.backend().sync())?;
        lock(recorder).push(KernelRun {
            name: kernel.name(),
            cubes,
            units: target.units,
            time: start.elapsed(),
            source,
        });
        Ok(())
    }

    /// Folds a count of cubes into two axes, with less than one row's worth left over.
    fn grid(&self, cubes: u64) -> Result<[u32; 2]> {
        let axis = u64::from(self.capabilities().max_cubes_per_axis);
        Error::check_limit("cubes in one launch", cubes, (axis * axis).min(i32::MAX as u64))?;
        let rows = cubes.div_ceil(axis);
        Ok([cubes.div_ceil(rows) as u32, rows as u32])
    }

    /// Waits for the queued work, and returns the first error that it deferred.
    pub fn sync(&self) -> Result<()> {
        self.begin_wait()?;
        self.backend().sync()
    }

    /// Comes before each wait: returns, and forgets, the faults that queued work raises.
    pub(crate) fn begin_wait(&self) -> Result<()> {
        self.0.waits.fetch_add(1, Relaxed);
        let Some(block) = lock(&self.0.faults).take() else { return Ok(()) };
        let mut raised = [0u32; Fault::ALL.len()];
        self.backend().download(block.memory(), 0, bytemuck::cast_slice_mut(&mut raised))?;
        match Fault::ALL.into_iter().find(|&fault| raised[fault as usize] != 0) {
            Some(fault) => Err(fault.into()),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} on {}", self.adapter().name, self.adapter().backend)
    }
}
