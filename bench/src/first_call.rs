//! The first sort of a new process, which compiles or loads its kernels.

use std::process::Command;
use std::time::Instant;

use impel::prelude::*;

use crate::Result;

/// Runs [`one_sort`] in two processes. The drivers' own caches start empty too.
pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let caches =
        ["IMPEL_CACHE", "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"];
    println!("cache,open_ms,sort_ms");
    for state in ["cold", "warm"] {
        let child = Command::new(std::env::current_exe()?)
            .arg("one-sort")
            .envs(caches.map(|name| (name, folder.path())))
            .output()?;
        if !child.status.success() {
            return Err(String::from_utf8_lossy(&child.stderr).into());
        }
        print!("{state},{}", String::from_utf8(child.stdout)?);
    }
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
