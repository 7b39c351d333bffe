//! An open backend and its compiled kernels, shared by every context on that device.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};

use impel_core::trace::{Source, Target, trace};
use impel_core::{Erased, Error, Kernel, Result};

use crate::{Adapter, Backend, Program, lock};

pub struct Driver {
    pub adapter: Adapter,
    pub backend: Arc<dyn Backend>,
    kernels: Mutex<HashMap<Key, Entry>>,
}

type Key = (Erased<dyn Kernel>, Target);

/// A kernel is compiled outside the cache's lock, once, while others that want it wait.
type Entry = Arc<OnceLock<Result<Arc<Compiled>>>>;

pub struct Compiled {
    pub program: Program,
    pub bindings: Vec<Source>,
}

impl Driver {
    /// The driver for `adapter`, which stays open for the life of the process.
    pub fn open(adapter: &Adapter) -> Result<Arc<Self>> {
        static OPEN: Mutex<Vec<Arc<Driver>>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        let id = |adapter: &Adapter| (adapter.backend, adapter.index);
        if let Some(driver) = open.iter().find(|driver| id(&driver.adapter) == id(adapter)) {
            return Ok(driver.clone());
        }
        let driver = Self::new(adapter.clone(), (adapter.open)(adapter.index)?);
        open.push(driver.clone());
        Ok(driver)
    }

    pub fn new(adapter: Adapter, backend: Box<dyn Backend>) -> Arc<Self> {
        Arc::new(Self { adapter, backend: backend.into(), kernels: Mutex::default() })
    }

    /// The source text of `kernel`.
    pub fn source(&self, kernel: &dyn Kernel, target: &Target) -> Result<String> {
        self.backend.source(trace(kernel.name(), target, || kernel.emit())?, kernel.shape())
    }

    /// The compiled form of `kernel`. If it is not in the cache, `on_miss` runs first.
    pub fn compiled(
        &self,
        kernel: Arc<dyn Kernel>,
        target: &Target,
        on_miss: impl FnOnce(),
    ) -> Result<Arc<Compiled>> {
        let key = (Erased(kernel.clone()), target.clone());
        let entry = lock(&self.kernels).entry(key).or_default().clone();
        let compile = || {
            on_miss();
            self.compile(kernel, target.clone()).map(Arc::new)
        };
        entry.get_or_init(compile).clone()
    }

    fn compile(&self, kernel: Arc<dyn Kernel>, target: Target) -> Result<Compiled> {
        let (name, shape) = (kernel.name(), kernel.shape());
        let _span = tracing::debug_span!(target: "impel", "compile", kernel = name).entered();
        let retrace = Arc::new(move || trace(name, &target, || kernel.emit()));
        let trace = retrace()?;
        let bindings = trace.bindings.iter().map(|binding| binding.source).collect();
        // CubeCL's compilers panic on what they cannot translate.
        let program =
            catch_unwind(AssertUnwindSafe(|| self.backend.compile(trace, shape, retrace)))
                .map_err(|_| Error::Backend(format!("compiling the kernel `{name}` panicked")))??;
        Ok(Compiled { program, bindings })
    }
}
