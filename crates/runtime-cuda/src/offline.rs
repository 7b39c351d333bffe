//! A device that compiles each kernel with NVRTC and runs nothing. With it, a machine with no GPU
//! can check that the generated CUDA compiles, that it fits the card, and that the source is deterministic, as the disk
//! cache needs. Every read from this device is an error.

use std::sync::Arc;

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Adapter, Backend, Class, Command, Memory, Place, Program, Readback, Retrace};

use crate::adapter::load_a_kernel;
use crate::cards::Card;
use crate::{nvrtc, source};

/// A stand-in for a typical GPU of compute capability `architecture / 10`. If
/// `IMPEL_DUMP_CUDA` names a folder, each kernel's source and machine code are written there.
pub fn offline_adapter(architecture: u32) -> Result<Adapter> {
    nvrtc::check_target(architecture)?;
    Ok(Adapter {
        backend: "nvrtc",
        index: architecture as usize,
        name: "NVRTC, with no GPU".into(),
        class: Class::Software,
        open: |index, _| {
            let backend = Offline(Card::of(index as u32)?);
            load_a_kernel(&backend)?;
            Ok(Box::new(backend))
        },
    })
}

struct Offline(Card);

/// A read that fails when its bytes are asked for.
struct Unreadable;

impl Readback for Unreadable {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn sleep(&self) -> Result<()> {
        Ok(())
    }

    fn copy_to(&self, _: &mut [u8]) -> Result<()> {
        Err(Error::Unsupported("a GPU to run kernels on".into()))
    }
}

impl Backend for Offline {
    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn allocate(&self, _: u64) -> Result<Memory> {
        Ok(Box::new(()))
    }

    fn upload(&self, _: Place, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn source(&self, trace: Trace, shape: Shape) -> Result<String> {
        source::generate(trace, shape).map(|source| source.text)
    }

    fn compile(&self, trace: Trace, shape: Shape, retrace: Retrace) -> Result<Program> {
        let source = source::generate(trace, shape)?;
        if source.text != self.source(retrace()?, shape)? {
            let name = source.name;
            return Err(Error::Backend(format!("the source of `{name}` varies, so no cache hits")));
        }
        let compiled = nvrtc::compile_and_report(&source, self.0.architecture);
        let cubin = compiled.as_ref().map_or(&[][..], |(cubin, _)| cubin);
        if let Some(folder) = std::env::var_os("IMPEL_DUMP_CUDA") {
            let mut hasher = std::hash::DefaultHasher::new();
            std::hash::Hash::hash(&source.text, &mut hasher);
            let stem = format!("{}-{:08x}", source.name, std::hash::Hasher::finish(&hasher) as u32);
            let path = std::path::Path::new(&folder).join(stem);
            std::fs::write(path.with_extension("cu"), &source.text)
                .and_then(|()| std::fs::write(path.with_extension("cubin"), cubin))
                .map_err(|error| Error::Backend(format!("{}: {error}", path.display())))?;
        }
        let (cubin, report) = compiled?;
        self.0.check_fit(&source, shape, &report)?;
        Ok(Box::new(cubin))
    }

    unsafe fn submit(&self, _: &[Command]) -> Result<()> {
        Ok(())
    }

    fn read(&self, _: Place, _: u64) -> Result<Arc<dyn Readback>> {
        self.fence()
    }

    fn fence(&self) -> Result<Arc<dyn Readback>> {
        Ok(Arc::new(Unreadable))
    }
}
