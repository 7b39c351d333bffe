//! The long run: a range of seeds, on all cores.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use crate::case::{BLOCK, Case, LARGEST};
use crate::devices;

fn setting(name: &str, default: u64) -> u64 {
    let parse =
        |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`, not a number"));
    std::env::var(name).map_or(default, parse)
}

#[test]
#[ignore = "it takes minutes; `just test-model` runs it"]
fn seeded_calls_match_the_model() {
    let first = setting("IMPEL_MODEL_SEED", 0);
    let calls = setting("IMPEL_MODEL_CALLS", 5_000);
    let largest = setting("IMPEL_MODEL_LARGEST", LARGEST as u64) as usize;
    let seconds = setting("IMPEL_MODEL_SECONDS", u64::MAX);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = setting("IMPEL_MODEL_THREADS", cores as u64).min(calls.div_ceil(BLOCK));
    let end = first + calls;

    let started = Instant::now();
    let next_block = AtomicU64::new(first / BLOCK);
    let passed = AtomicU64::new(0);
    let failed = AtomicU64::new(0);
    // Each thread has its own device, so that an error reaches the call that raised it, and takes
    // whole blocks, so that no two compile the same kernels.
    let work = || {
        let gpu = devices::open();
        let blocks = std::iter::repeat_with(|| next_block.fetch_add(1, Relaxed));
        let seeds = blocks.flat_map(|block| (block * BLOCK).max(first)..(block + 1) * BLOCK);
        for seed in seeds.take_while(|&seed| seed < end && started.elapsed().as_secs() < seconds) {
            match Case::draw(seed, gpu.capabilities().float64).run(&gpu, largest) {
                Ok(()) => passed.fetch_add(1, Relaxed),
                Err(report) => {
                    println!("{report}");
                    failed.fetch_add(1, Relaxed)
                }
            };
        }
    };
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(work);
        }
    });

    let passed = passed.into_inner();
    let failed = failed.into_inner();
    let left = calls - passed - failed;
    let elapsed = started.elapsed().as_secs();
    println!(
        "seeds {first}..{end}: {passed} passed, {failed} failed, {left} not run, in {elapsed} s"
    );
    assert_eq!(failed, 0, "calls failed");
    assert!(passed > 0, "no call ran");
}
