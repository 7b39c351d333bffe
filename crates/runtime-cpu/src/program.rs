//! A kernel as machine code, and its launches.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use impel_core::trace::Trace;
use impel_core::{Error, Result};
use impel_runtime::Program;

use crate::codegen::{Entry, Translation, translate};
use crate::{failed, threads};

/// Cranelift's compiler for this machine, with all the instructions that it has.
pub fn host_isa() -> Result<OwnedTargetIsa> {
    let no_device = |why| Error::NoDevice(format!("Cranelift cannot compile for this CPU: {why}"));
    let host = cranelift_native::builder().map_err(no_device)?;
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "speed"),
        ("enable_verifier", "false"),
        // A large functor's frame may pass the stack's guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).map_err(failed)?;
    }
    host.finish(settings::Flags::new(flags)).map_err(failed)
}

/// A kernel in Cranelift's IR.
pub fn source(isa: &OwnedTargetIsa, trace: &Trace) -> Result<String> {
    let mut text = format!("; {}\n", trace.definition.options.kernel_name);
    translate(&**isa, trace, |function| {
        text += &function.display().to_string();
        Ok(std::ptr::null())
    })?;
    Ok(text)
}

/// Executable memory, which is freed when this is dropped.
struct Executable(ManuallyDrop<JITModule>);

impl Executable {
    /// Compiles `function`, and gives its address.
    fn define(&mut self, function: Function) -> Result<*const u8> {
        let id = self.0.declare_anonymous_function(&function.signature).map_err(failed)?;
        self.0.define_function(id, &mut Context::for_function(function)).map_err(failed)?;
        self.0.finalize_definitions().map_err(failed)?;
        Ok(self.0.get_finalized_function(id))
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: a launch borrows the code, so none is running.
        unsafe { ManuallyDrop::take(&mut self.0).free_memory() };
    }
}

pub struct MachineCode {
    kernel: Translation,
    _executable: Executable,
}

// SAFETY: the code and its tables never change, and the module is only dropped.
unsafe impl Send for MachineCode {}
// SAFETY: as above.
unsafe impl Sync for MachineCode {}

/// The addresses of a launch's buffers.
struct Buffers<'a>(&'a [*mut u8]);

// SAFETY: cubes share their buffers as they do on a GPU.
unsafe impl Sync for Buffers<'_> {}

impl Buffers<'_> {
    fn start(&self) -> *const *mut u8 {
        self.0.as_ptr()
    }
}

thread_local! {
    /// The shared memory and the units' frames of the cube that this thread runs.
    static WORKSPACE: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

impl MachineCode {
    pub fn new(isa: &OwnedTargetIsa, trace: &Trace) -> Result<Self> {
        let builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
        let mut executable = Executable(ManuallyDrop::new(JITModule::new(builder)));
        let kernel = translate(&**isa, trace, |function| executable.define(function))?;
        Ok(Self { kernel, _executable: executable })
    }

    pub fn of(program: &Program) -> &Self {
        program.downcast_ref().expect("a kernel of another backend")
    }

    /// Runs every cube of a grid.
    ///
    /// # Safety
    ///
    /// With these `words`, the kernel must stay within its `buffers`.
    pub unsafe fn launch(&self, [columns, rows]: [u32; 2], buffers: &[*mut u8], words: &[u32]) {
        // SAFETY: the kernel was compiled with this signature.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.kernel.entry) };
        let Translation { shared_bytes, frame_bytes, .. } = self.kernel;
        let buffers = Buffers(buffers);
        threads::share(columns as usize * rows as usize, |cubes| {
            let run = |workspace: &mut Vec<u64>| {
                workspace.resize(workspace.len().max((shared_bytes + frame_bytes).div_ceil(8)), 0);
                let shared: *mut u8 = workspace.as_mut_ptr().cast();
                let frames = shared.wrapping_add(shared_bytes);
                for number in cubes.clone().map(|number| number as u32) {
                    let cube = [number % columns, number / columns, columns, rows];
                    // SAFETY: the workspace is as large as the kernel needs.
                    unsafe { entry(buffers.start(), words.as_ptr(), &cube, shared, frames) };
                }
            };
            // A thread that is ending may have dropped its workspace, and still call Impel.
            let outcome = WORKSPACE.try_with(|workspace| run(&mut workspace.borrow_mut()));
            outcome.unwrap_or_else(|_| run(&mut Vec::new()));
        });
    }
}
