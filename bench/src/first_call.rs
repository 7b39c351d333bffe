//! The first calls of a new process, which compile or load their kernels.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use impel::prelude::*;

use crate::Result;

/// What a new process prints in this `mode`, with its kernel cache and the drivers' own in `folder`.
fn output_of(mode: &str, folder: &Path) -> Result<String> {
    let caches =
        ["IMPEL_CACHE", "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"];
    let child = Command::new(std::env::current_exe()?)
        .arg(mode)
        .envs(caches.map(|name| (name, folder)))
        .output()?;
    if !child.status.success() {
        return Err(String::from_utf8_lossy(&child.stderr).into());
    }
    Ok(String::from_utf8(child.stdout)?)
}

/// Runs [`one_sort`] in two processes, of which the first has empty caches.
pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    println!("cache,open_ms,sort_ms");
    for state in ["cold", "warm"] {
        print!("{state},{}", output_of("one-sort", folder.path())?);
    }
    Ok(())
}

/// Runs [`crate::compile::cases`] with empty caches.
pub fn large_functors() -> Result<()> {
    print!("{}", output_of("compile-cases", tempfile::tempdir()?.path())?);
    Ok(())
}

/// Prints the time to open the device, and then to sort 2^20 keys.
pub fn one_sort() -> Result<()> {
    let start = Instant::now();
    let gpu = Device::open()?;
    let opening = start.elapsed();

    let mut keys: Vec<u32> = (0..1u32 << 20).map(|i| i.wrapping_mul(0x9E37_79B9)).collect();
    let mut uploaded = gpu.upload(&keys)?;
    gpu.sync()?;
    let start = Instant::now();
    gpu.sort(&mut uploaded, Ascending)?;
    gpu.sync()?;
    let sorting = start.elapsed();

    keys.sort_unstable();
    if uploaded.to_vec()? != keys {
        return Err("the result differs from the host's".into());
    }
    println!("{:.1},{:.1}", opening.as_secs_f64() * 1e3, sorting.as_secs_f64() * 1e3);
    Ok(())
}
