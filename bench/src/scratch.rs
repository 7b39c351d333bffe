//! The memory that a call takes beside its input and its output.

use impel::prelude::*;

use crate::Result;
use crate::data::random;

const LEN: usize = 1 << 24;

type Call = fn(&Device, &mut DeviceVec<u32>, &mut DeviceVec<u32>) -> impel::Result<()>;

const CALLS: [(&str, Call); 4] = [
    ("reduce", |gpu, keys, _| gpu.reduce(&*keys, 0, Plus).map(drop)),
    ("scan", |gpu, keys, out| gpu.inclusive_scan_into(&*keys, Plus, out)),
    ("copy_if", |gpu, keys, out| {
        gpu.copy_if_into(&*keys, functor!(|x: u32| x & 1 == 1), out).map(drop)
    }),
    ("sort", |gpu, keys, _| gpu.sort(keys, Ascending)),
];

pub fn run() -> Result<()> {
    let first = crate::open()?;
    println!("case,percent_of_input");
    for (name, call) in CALLS {
        // Each case opens the device again, to start from a fresh peak.
        let gpu = first.info().open()?;
        let mut keys = random(&gpu, LEN, 1, u32::MAX)?;
        let mut out = random(&gpu, LEN, 1, 0)?;
        let before = gpu.statistics().peak_bytes;
        call(&gpu, &mut keys, &mut out)?;
        gpu.sync()?;
        let bytes = gpu.statistics().peak_bytes - before;
        println!("{name},{:.2}", 100.0 * bytes as f64 / (4 * LEN) as f64);
    }
    Ok(())
}
