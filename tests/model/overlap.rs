//! The look-back, with cubes that run at the same time.
//!
//! Lavapipe ends a unit's loops after 65,535 turns, so a cube that waits without bound for one whose
//! thread is descheduled gives up with `Error::LoopLimit`. Only such an attempt is made again. With bounded
//! waits, every attempt must end.

use impel::prelude::*;
use impel::{Error, Result};

use crate::devices;
use crate::elements::Item;
use crate::random::Random;

/// Over two thousand tiny tiles.
const LEN: usize = 2_048 * 64 + 3;
/// How many attempts of each algorithm must run to their end.
const COMPLETED: usize = 20;
const ATTEMPTS: usize = 400;

/// Repeats `call` on random items, and compares each result with that of `model`.
fn repeat(call: fn(&Device, DeviceVec<u32>) -> Result<Vec<u32>>, model: fn(Vec<u32>) -> Vec<u32>) {
    let gpu = devices::with_tiny_tiles(&devices::open());
    let lavapipe_threads = std::env::var("LP_NUM_THREADS");
    assert!(!matches!(lavapipe_threads.as_deref(), Ok("0" | "1")), "one thread overlaps no cubes");

    let mut attempts = 0;
    for seed in 0..COMPLETED {
        let mut random = Random::new(seed as u64, "overlap");
        let items: Vec<u32> = (0..LEN).map(|_| random.next() as u32).collect();
        let found = loop {
            assert!(attempts < ATTEMPTS, "only {seed} of {ATTEMPTS} attempts ran to their end");
            attempts += 1;
            match call(&gpu, gpu.upload(&items).unwrap()) {
                Err(Error::LoopLimit) if gpu.capabilities().cubes_may_wait => {}
                result => break result.unwrap(),
            }
        };
        assert!(found == model(items), "the result of seed {seed} is wrong");
    }
    println!("{COMPLETED} of {attempts} attempts ran to their end");
}

#[test]
#[ignore = "it is slow; `just test-overlap` and `just test-loaded` run it"]
fn scans_keep_their_operands_in_order() {
    repeat(
        |gpu, items| gpu.inclusive_scan(&items, u32::compose())?.to_vec(),
        |mut items| {
            for at in 1..items.len() {
                items[at] = u32::compose().call((items[at - 1], items[at]));
            }
            items
        },
    );
}

#[test]
#[ignore = "it is slow; `just test-overlap` and `just test-loaded` run it"]
fn compactions_keep_their_items_in_order() {
    repeat(
        |gpu, items| gpu.copy_if(&items, functor!(|item: u32| item & 3 != 0))?.to_vec(),
        |items| items.into_iter().filter(|item| item & 3 != 0).collect(),
    );
}

#[test]
#[ignore = "it is slow; `just test-overlap` and `just test-loaded` run it"]
fn sorts_are_stable() {
    repeat(
        |gpu, mut items| {
            gpu.sort(&mut items, Ascending.bits(0..16))?;
            items.to_vec()
        },
        |mut items| {
            items.sort_by_key(|&item| item as u16);
            items
        },
    );
}
