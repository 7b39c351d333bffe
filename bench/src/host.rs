//! A sort of the host's memory: through the device, and with rayon.

use impel::prelude::*;
use rayon::slice::ParallelSliceMut;

use crate::Result;
use crate::data::{HEADER, Timing, checksum, measure, random};

pub fn run() -> Result<()> {
    let gpu = crate::open()?;
    eprintln!("rayon has {} threads", rayon::current_num_threads());
    println!("{HEADER}");
    for log2 in (10..=24).step_by(2) {
        let keys = random(&gpu, 1 << log2, 1, u32::MAX)?.to_vec()?;
        let ours = time(&gpu, &keys, |keys| {
            let mut uploaded = gpu.upload(keys)?;
            gpu.sort(&mut uploaded, Ascending)?;
            uploaded.read_into(keys)
        })?;
        let theirs = time(&gpu, &keys, |keys| {
            keys.par_sort_unstable();
            Ok(())
        })?;
        ours.report(&format!("sort_host@{log2}"), &theirs)?;
    }
    Ok(())
}

fn time(
    gpu: &Device,
    keys: &[u32],
    sort: impl Fn(&mut [u32]) -> impel::Result<()>,
) -> Result<Timing> {
    let reset = |out: &mut Vec<u32>| {
        out.copy_from_slice(keys);
        Ok(())
    };
    measure(gpu, keys.to_vec(), reset, |out| sort(out), |out, ()| checksum(gpu, &gpu.upload(out)?))
}
