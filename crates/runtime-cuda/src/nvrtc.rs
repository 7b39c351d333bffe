//! Machine code from CUDA C++.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;
use std::sync::LazyLock;

use impel_core::{Error, Result};

use crate::driver::Handle;
use crate::library::library;
use crate::source::Source;

library! {
    /// NVRTC's functions. Each returns a status.
    Nvrtc {
        nvrtcVersion(*mut i32, *mut i32);
        nvrtcGetNumSupportedArchs(*mut i32);
        nvrtcGetSupportedArchs(*mut i32);
        nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, i32, *const *const c_char, *const *const c_char);
        nvrtcDestroyProgram(*mut Handle);
        nvrtcCompileProgram(Handle, i32, *const *const c_char);
        nvrtcGetProgramLogSize(Handle, *mut usize);
        nvrtcGetProgramLog(Handle, *mut u8);
        nvrtcGetCUBINSize(Handle, *mut usize);
        nvrtcGetCUBIN(Handle, *mut u8);
    }
}

/// The names to try for NVRTC: the toolkit's default, and then each major version, newest first.
const FILES: &[&str] = &[
    "libnvrtc.so",
    "libnvrtc.so.14",
    "libnvrtc.so.13",
    "libnvrtc.so.12",
    "libnvrtc.so.11.2",
    "nvrtc64_140_0.dll",
    "nvrtc64_130_0.dll",
    "nvrtc64_120_0.dll",
    "nvrtc64_112_0.dll",
];

/// NVRTC, or an error that says how to install it.
pub fn find() -> Result<&'static Nvrtc> {
    static NVRTC: LazyLock<Option<Nvrtc>> = LazyLock::new(|| Nvrtc::load(FILES));
    let help = "CUDA needs NVRTC: install the CUDA toolkit, or put `libnvrtc` on the library path";
    NVRTC.as_ref().ok_or_else(|| Error::NoDevice(help.into()))
}

fn check(status: i32) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(Error::Backend(format!("NVRTC failed with status {status}")))
    }
}

fn version() -> Result<String> {
    let mut major = 0;
    let mut minor = 0;
    // SAFETY: it writes two integers.
    check(unsafe { (find()?.nvrtcVersion)(&mut major, &mut minor) })?;
    Ok(format!("NVRTC {major}.{minor}"))
}

/// Fails unless NVRTC can compile for compute capability `architecture / 10`.
pub fn check_target(architecture: u32) -> Result<()> {
    let nvrtc = find()?;
    let mut count = 0;
    // SAFETY: it writes one integer.
    check(unsafe { (nvrtc.nvrtcGetNumSupportedArchs)(&mut count) })?;
    let mut targets = vec![0; count as usize];
    // SAFETY: it writes that many integers.
    check(unsafe { (nvrtc.nvrtcGetSupportedArchs)(targets.as_mut_ptr()) })?;
    if targets.contains(&(architecture as i32)) {
        return Ok(());
    }
    let version = version()?;
    Err(Error::NoDevice(format!(
        "CUDA needs an NVRTC that compiles for this GPU's sm_{architecture}, and {version} has only {targets:?}"
    )))
}

/// With no fused multiply-add, float results have the host's bits.
fn options(architecture: u32) -> [String; 3] {
    [format!("--gpu-architecture=sm_{architecture}"), "--fmad=false".into(), "-w".into()]
}

/// All that the machine code depends on, besides its source.
pub fn identity(architecture: u32) -> Result<String> {
    Ok(format!("{} {}\n", version()?, options(architecture).join(" ")))
}

/// One run of the compiler.
struct Compilation {
    nvrtc: &'static Nvrtc,
    program: Handle,
}

impl Drop for Compilation {
    fn drop(&mut self) {
        // SAFETY: the program was created, and is destroyed only here.
        unsafe { (self.nvrtc.nvrtcDestroyProgram)(&mut self.program) };
    }
}

impl Compilation {
    /// Fetches one output of the compilation, with NVRTC's functions for its `size` and its
    /// `contents`.
    fn output(
        &self,
        size: unsafe extern "C" fn(Handle, *mut usize) -> i32,
        contents: unsafe extern "C" fn(Handle, *mut u8) -> i32,
    ) -> Result<Vec<u8>> {
        let mut len = 0;
        // SAFETY: it writes one size.
        check(unsafe { size(self.program, &mut len) })?;
        let mut bytes = vec![0; len];
        // SAFETY: it writes that many bytes.
        check(unsafe { contents(self.program, bytes.as_mut_ptr()) }).map(|()| bytes)
    }
}

/// Compiles for compute capability `architecture / 10`.
pub fn compile(source: &Source, architecture: u32) -> Result<Vec<u8>> {
    run(source, &options(architecture)).map(|(cubin, _)| cubin)
}

/// [`compile`], with the assembler's report of the kernel's registers and spills.
pub fn compile_and_report(source: &Source, architecture: u32) -> Result<(Vec<u8>, String)> {
    run(source, &[&options(architecture)[..], &["--ptxas-options=-v".into()]].concat())
}

/// The machine code, and the compiler's log.
fn run(source: &Source, options: &[String]) -> Result<(Vec<u8>, String)> {
    let nvrtc = find()?;
    let c_string = |text: &str| CString::new(text).expect("generated text has no NUL");
    let text = c_string(&source.text);
    let options: Vec<CString> = options.iter().map(|option| c_string(option)).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

    let mut program = Handle::default();
    // SAFETY: the text is a C string, and the program has no name and no headers.
    check(unsafe {
        (nvrtc.nvrtcCreateProgram)(&mut program, text.as_ptr(), null(), 0, null(), null())
    })?;
    let compilation = Compilation { nvrtc, program };
    // SAFETY: the program and its options are alive.
    let status =
        unsafe { (nvrtc.nvrtcCompileProgram)(program, pointers.len() as i32, pointers.as_ptr()) };
    let log = compilation.output(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)?;
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
    if status != 0 {
        return Err(Error::Backend(format!("NVRTC rejected the kernel `{}`: {log}", source.name)));
    }
    Ok((compilation.output(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)?, log.into_owned()))
}
