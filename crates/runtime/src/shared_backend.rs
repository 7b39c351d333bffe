//! An open backend and its kernel cache, shared by every context on that device.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use impel_core::trace::{Binding, BindingSource, Target, trace};
use impel_core::{Capabilities, Erased, Error, Kernel, Result};

use crate::watcher::Watcher;
use crate::{Adapter, Backend, Memory, Place, Program, lock};

pub struct SharedBackend {
    pub adapter: Adapter,
    pub backend: Arc<dyn Backend>,
    pub watcher: Watcher,
    pub kernels: KernelCache,
}

/// The kernels that have been compiled for one device. Clones share them.
#[derive(Clone, Default)]
pub struct KernelCache(Arc<Mutex<HashMap<KernelKey, CacheEntry>>>);

/// All that a kernel's code depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KernelKey {
    pub kernel: Erased<dyn Kernel>,
    pub target: Target,
}

/// A cache entry. A kernel is compiled once, outside the cache's lock, and other threads that need
/// it wait on its entry.
type CacheEntry = Arc<OnceLock<Result<Arc<Compiled>>>>;

pub struct Compiled {
    pub bindings: Vec<Binding>,
    /// `None` if the kernel has more bindings than the device allows. Its launches then use arenas.
    pub program: Option<Program>,
    /// The kernel's constant tables, if it reads any.
    pub tables: Option<Memory>,
}

impl SharedBackend {
    /// The open backend for `adapter` within `limits`. It stays open until the process ends or the
    /// device is lost.
    pub fn open(adapter: &Adapter, limits: Option<&Capabilities>) -> Result<Arc<Self>> {
        type Id = (&'static str, usize, Option<Capabilities>);
        static OPEN: Mutex<Vec<(Id, Arc<SharedBackend>)>> = Mutex::new(Vec::new());

        let id = (adapter.backend, adapter.index, limits.cloned());
        let mut open = lock(&OPEN);
        open.retain(|(_, shared_backend)| !shared_backend.backend.is_lost());
        if let Some((_, shared_backend)) = open.iter().find(|entry| entry.0 == id) {
            return Ok(shared_backend.clone());
        }
        let backend = (adapter.open)(adapter.index, limits)?;
        let shared_backend = Self::new(adapter.clone(), backend, KernelCache::default());
        open.push((id, shared_backend.clone()));
        Ok(shared_backend)
    }

    pub fn new(adapter: Adapter, backend: Box<dyn Backend>, kernels: KernelCache) -> Arc<Self> {
        let backend = backend.into();
        Arc::new(Self { adapter, backend, watcher: Watcher::default(), kernels })
    }

    /// The source text of a kernel.
    pub fn source(&self, KernelKey { kernel, target }: &KernelKey) -> Result<String> {
        self.backend.source(trace(kernel.name(), target, || kernel.emit())?, kernel.shape())
    }

    /// The compiled form of a kernel, if that is in the cache.
    pub fn cached(&self, key: &KernelKey) -> Option<Arc<Compiled>> {
        lock(&self.kernels.0).get(key)?.get()?.clone().ok()
    }

    /// The compiled form of a kernel. If the kernel is not in the cache, `on_miss` runs and then it
    /// is compiled. A failure is not cached, since its cause may be temporary.
    pub fn compiled(&self, key: &KernelKey, on_miss: impl FnOnce()) -> Result<Arc<Compiled>> {
        let entry = lock(&self.kernels.0).entry(key.clone()).or_default().clone();
        let compile = || {
            on_miss();
            self.compile(key.clone()).map(Arc::new)
        };
        entry.get_or_init(compile).clone().inspect_err(|_| _ = lock(&self.kernels.0).remove(key))
    }

    fn compile(&self, KernelKey { kernel, target }: KernelKey) -> Result<Compiled> {
        let name = kernel.name();
        let shape = kernel.shape();
        let max_bindings = target.capabilities.max_bindings as usize;
        let _span = tracing::debug_span!(target: "impel", "compile", kernel = name).entered();
        let retrace = Arc::new(move || trace(name, &target, || kernel.emit()));
        let trace = retrace()?;
        let bindings = trace.bindings.clone();
        if bindings.len() > max_bindings {
            return Ok(Compiled { bindings, program: None, tables: None });
        }
        let reads_tables = bindings.iter().any(|binding| binding.source == BindingSource::Tables);
        let tables = reads_tables.then(|| self.upload_tables(&trace.tables)).transpose()?;
        // CubeCL's compilers panic on what they cannot translate.
        let program =
            catch_unwind(AssertUnwindSafe(|| self.backend.compile(trace, shape, retrace)))
                .map_err(|_| Error::Backend(format!("compiling the kernel `{name}` panicked")))??;
        Ok(Compiled { bindings, program: Some(program), tables })
    }

    fn upload_tables(&self, words: &[u32]) -> Result<Memory> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        let limit = self.backend.capabilities().max_buffer_bytes;
        Error::check_limit("bytes of constants in one kernel", bytes.len() as u64, limit)?;
        let memory = self.backend.allocate(bytes.len() as u64)?;
        self.backend.upload(Place { memory: &memory, offset: 0 }, bytes)?;
        Ok(memory)
    }
}
