//! An open backend and its compiled kernels, shared by every context on that device.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};

use impel_core::trace::{Source, Target, trace};
use impel_core::{Erased, Error, Kernel, Result};

use crate::{Adapter, Backend, Program, lock};

pub struct Driver {
    pub adapter: Adapter,
    pub backend: Box<dyn Backend>,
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
    pub fn open(adapter: &Adapter) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&Driver>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        let id = |adapter: &Adapter| (adapter.backend, adapter.index);
        if let Some(driver) = open.iter().find(|driver| id(&driver.adapter) == id(adapter)) {
            return Ok(driver);
        }
        let backend = (adapter.open)(adapter.index)?;
        let driver = Self { adapter: adapter.clone(), backend, kernels: Mutex::default() };
        let driver = &*Box::leak(Box::new(driver));
        open.push(driver);
        Ok(driver)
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
            self.compile(&*kernel, target).map(Arc::new)
        };
        entry.get_or_init(compile).clone()
    }

    fn compile(&self, kernel: &dyn Kernel, target: &Target) -> Result<Compiled> {
        let name = kernel.name();
        let trace = trace(name, target, || kernel.emit())?;
        let bindings = trace.bindings.iter().map(|binding| binding.source).collect();
        // CubeCL's compilers panic on what they cannot translate.
        let program =
            catch_unwind(AssertUnwindSafe(|| self.backend.compile(trace, kernel.shape())))
                .map_err(|_| Error::Backend(format!("compiling the kernel `{name}` panicked")))??;
        Ok(Compiled { program, bindings })
    }
}
