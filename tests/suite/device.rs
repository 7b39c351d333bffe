use impel::prelude::*;

use crate::common::*;

#[test]
fn the_backend_that_was_asked_for_is_the_one_that_runs() {
    let wanted = std::env::var("IMPEL_BACKEND").ok().filter(|name| !name.is_empty());
    let wanted = wanted.unwrap_or_else(|| Device::list()[0].backend().into());
    assert_eq!(gpu().info().backend(), wanted);
}

#[test]
fn a_listed_device_can_be_chosen() {
    let best = Device::open().unwrap();
    let same = |info: &impel::DeviceInfo| {
        (info.backend(), info.name()) == (best.info().backend(), best.name())
    };
    let chosen = Device::list().into_iter().find(same).unwrap().open().unwrap();
    assert_eq!(chosen.capabilities(), best.capabilities());
    assert!(format!("{chosen:?}").contains(best.name()) && !best.name().is_empty());
    assert_eq!(chosen.reduce(counter(1u32, 4), 1, Multiplies).unwrap().read(), Ok(24));
}

#[test]
fn threads_share_a_device_and_pass_vectors() {
    let gpu = gpu();
    let sort = |seed: u64| {
        let gpu = gpu.clone();
        std::thread::spawn(move || {
            let mut x = gpu.upload(&random(30_000, seed, |x| x as u32)).unwrap();
            gpu.sort(&mut x, Ascending).unwrap();
            // The reversed copy is still queued when its source is dropped.
            gpu.collect(x.rev()).unwrap()
        })
    };
    for (seed, thread) in (0..8).map(|seed| (seed, sort(seed))).collect::<Vec<_>>() {
        let mut expected = random(30_000, seed, |x| x as u32);
        expected.sort_unstable_by(|a, b| b.cmp(a));
        assert_same(&thread.join().unwrap().to_vec().unwrap(), &expected);
    }
}

#[test]
fn repeated_calls_reuse_their_memory() {
    let gpu = gpu();
    let mut x = gpu.upload(&random(50_000, 1, |x| x as u32)).unwrap();
    let mut allocations = (0..3).map(|_| {
        gpu.sort(&mut x, Ascending).unwrap();
        gpu.exclusive_scan(&x, 0, Plus).unwrap();
        gpu.statistics().allocations
    });
    let first = allocations.next();
    assert_eq!(allocations.last(), first);
}
