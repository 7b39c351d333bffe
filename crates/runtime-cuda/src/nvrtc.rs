//! Machine code from CUDA C++.

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result, sys};
use impel_core::{Error, Result};

use crate::source::Source;

/// Fails unless NVRTC can be loaded. cudarc would panic at its first use.
pub fn check_present() -> Result<()> {
    // SAFETY: this only loads NVIDIA's library.
    match unsafe { sys::is_culib_present() } {
        true => Ok(()),
        false => Err(Error::NoDevice(
            "CUDA needs NVRTC: install the CUDA toolkit, or put `libnvrtc` on the library path"
                .into(),
        )),
    }
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program was created, and is destroyed only here.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}

fn failed(error: result::NvrtcError) -> Error {
    Error::Backend(format!("NVRTC: {error}"))
}

/// With no fused multiply-add, float results have the host's bits.
fn options(architecture: u32) -> [String; 3] {
    [format!("--gpu-architecture=sm_{architecture}"), "--fmad=false".into(), "-w".into()]
}

/// All that the machine code depends on, besides its source.
pub fn identity(architecture: u32) -> Result<String> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: it writes two integers.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result().map_err(failed)?;
    Ok(format!("NVRTC {major}.{minor} {}\n", options(architecture).join(" ")))
}

/// Compiles for compute capability `architecture / 10`.
pub fn compile(source: &Source, architecture: u32) -> Result<Vec<u8>> {
    let text = CString::new(&*source.text).expect("generated source has no NUL");
    let program = Program(result::create_program(&text, None).map_err(failed)?);

    // SAFETY: the program and its text are alive, and NVRTC gives the size of each output.
    unsafe {
        if result::compile_program(program.0, &options(architecture)).is_err() {
            let log = result::get_program_log(program.0).map_err(failed)?;
            let log = CStr::from_ptr(log.as_ptr()).to_string_lossy();
            return Err(Error::Backend(format!(
                "NVRTC rejected the kernel `{}`: {log}",
                source.name
            )));
        }
        let mut size = 0;
        sys::nvrtcGetCUBINSize(program.0, &mut size).result().map_err(failed)?;
        let mut cubin = vec![0u8; size];
        sys::nvrtcGetCUBIN(program.0, cubin.as_mut_ptr().cast()).result().map_err(failed)?;
        Ok(cubin)
    }
}
