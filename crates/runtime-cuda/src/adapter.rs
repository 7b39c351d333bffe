//! Finding and opening CUDA's devices.

use std::ffi::CStr;
use std::sync::Arc;

use impel_core::trace::{Target, trace};
use impel_core::{Capabilities, Error, Result, Shape};
use impel_runtime::{Adapter, Backend, Class};

use crate::device::Cuda;
use crate::driver::{self, Attribute, Status, cuda, output};
use crate::{NAME, nvrtc};

/// Volta. Earlier GPUs lack the scheduling that look-back relies on, and `__grid_constant__`.
const OLDEST_ARCHITECTURE: u32 = 70;

/// The CUDA devices of this machine that NVRTC can compile for, or why there are none.
pub fn adapters() -> Result<Vec<Adapter>> {
    driver::find()?;
    let absent = |status: Status| {
        Error::NoDevice(format!("the CUDA driver found no GPU ({})", status.describe()))
    };
    // SAFETY: these write one integer at most.
    let count = unsafe { cuda!(cuInit(0)).and_then(|()| output(|n| cuda!(cuDeviceGetCount(n)))) };
    let mut adapters = Vec::new();
    let mut refusal = Error::NoDevice("the CUDA driver found no GPU".into());
    for index in 0..count.map_err(absent)? as usize {
        match describe(index) {
            Ok(adapter) => adapters.push(adapter),
            Err(error) => refusal = error,
        }
    }
    if adapters.is_empty() { Err(refusal) } else { Ok(adapters) }
}

pub(crate) fn describe(index: usize) -> Result<Adapter> {
    let device = device(index)?;
    let architecture = architecture(device)?;
    if architecture < OLDEST_ARCHITECTURE {
        return Err(Error::NoDevice("CUDA needs a GPU of compute capability 7.0 or later".into()));
    }
    nvrtc::check_target(architecture)?;
    let mut name = [0u8; 256];
    // SAFETY: the driver writes at most that many bytes.
    unsafe { cuda!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)) }?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
    Ok(Adapter { backend: NAME, index, name, class: Class::Discrete, open })
}

fn device(index: usize) -> Result<i32> {
    // SAFETY: it writes one integer.
    Ok(output(|device| unsafe { cuda!(cuDeviceGet(device, index as i32)) })?)
}

fn attribute(device: i32, which: Attribute) -> Result<u32> {
    // SAFETY: it writes one integer.
    Ok(output(|value| unsafe { cuda!(cuDeviceGetAttribute(value, which as i32, device)) })? as u32)
}

fn architecture(device: i32) -> Result<u32> {
    let major = attribute(device, Attribute::ComputeCapabilityMajor)?;
    Ok(10 * major + attribute(device, Attribute::ComputeCapabilityMinor)?)
}

/// CUDA cannot open a device with lower limits, so the limits are ignored here and enforced by
/// Impel's runtime.
fn open(index: usize, _: Option<&Capabilities>) -> Result<Box<dyn Backend>> {
    let device = device(index)?;
    // SAFETY: it writes one size.
    let memory = output(|bytes| unsafe { cuda!(cuDeviceTotalMem_v2(bytes, device)) })?;
    let architecture = architecture(device)?;
    let shared_bytes = attribute(device, Attribute::MaxSharedBytes)?;
    let mut capabilities = crate::capabilities(architecture, shared_bytes, memory as u64);
    let reported = |which| attribute(device, which).map(Some);
    capabilities.multiprocessor_shared_bytes = reported(Attribute::MultiprocessorSharedBytes)?;
    capabilities.multiprocessors = reported(Attribute::Multiprocessors)?;
    capabilities.multiprocessor_units = reported(Attribute::MultiprocessorUnits)?;
    capabilities.multiprocessor_cubes = reported(Attribute::MultiprocessorCubes)?;
    capabilities.multiprocessor_registers = reported(Attribute::MultiprocessorRegisters)?;
    let cuda = Cuda::new(device, architecture, capabilities)?;
    load_a_kernel(&cuda).map_err(|error| {
        Error::NoDevice(format!(
            "CUDA cannot load a kernel; the driver may be older than NVRTC ({error})"
        ))
    })?;
    Ok(Box::new(cuda))
}

/// Compiles and loads a kernel that does nothing, which shows that NVRTC and the driver work together.
pub(crate) fn load_a_kernel(backend: &dyn Backend) -> Result<()> {
    let shape = Shape { units: 32, items: 1, residents: 1, ahead: 0 };
    let target = Target::new(backend.capabilities(), shape.units);
    let retrace = Arc::new(move || trace("nothing", &target, || {}));
    backend.compile(retrace()?, shape, retrace).map(drop)
}
