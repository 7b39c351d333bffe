//! A device that compiles each kernel with NVRTC and runs nothing, so that a machine with no GPU
//! can check the generated CUDA, and that it is the same each time, as the cache needs. Every read
//! from it is an error.

use impel_core::trace::Trace;
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Adapter, Backend, Class, Memory, Program, Retrace};

use crate::{nvrtc, source};

/// A stand-in for a Hopper GPU. If `IMPEL_DUMP_CUDA` names a folder, each kernel's source and
/// machine code are written there.
pub fn offline_adapter() -> Result<Adapter> {
    nvrtc::check_present()?;
    let open = |_| Ok(Box::new(Offline) as _);
    Ok(Adapter {
        backend: "nvrtc",
        index: 0,
        name: "NVRTC, with no GPU".into(),
        class: Class::Software,
        open,
    })
}

struct Offline;

impl Backend for Offline {
    fn capabilities(&self) -> Capabilities {
        crate::capabilities(227 << 10, 80 << 30)
    }

    fn allocate(&self, _: u64) -> Result<Memory> {
        Ok(Box::new(()))
    }

    fn upload(&self, _: &Memory, _: u64, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn download(&self, _: &Memory, _: u64, _: &mut [u8]) -> Result<()> {
        Err(Error::Unsupported("a GPU to run kernels on".into()))
    }

    fn copy(&self, _: &Memory, _: &Memory, _: u64) -> Result<()> {
        Ok(())
    }

    fn zero(&self, _: &Memory, _: u64) -> Result<()> {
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
        let cubin = nvrtc::compile(&source, 90);
        if let Some(folder) = std::env::var_os("IMPEL_DUMP_CUDA") {
            let mut hasher = std::hash::DefaultHasher::new();
            std::hash::Hash::hash(&source.text, &mut hasher);
            let stem = format!("{}-{:08x}", source.name, std::hash::Hasher::finish(&hasher) as u32);
            let path = std::path::Path::new(&folder).join(stem);
            std::fs::write(path.with_extension("cu"), &source.text)
                .and_then(|()| {
                    std::fs::write(
                        path.with_extension("cubin"),
                        cubin.as_deref().unwrap_or_default(),
                    )
                })
                .map_err(|error| Error::Backend(format!("{}: {error}", path.display())))?;
        }
        cubin.map(|cubin| Box::new(cubin) as _)
    }

    unsafe fn launch(&self, _: &Program, _: [u32; 2], _: &[&Memory], _: &[u32]) -> Result<()> {
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }
}
