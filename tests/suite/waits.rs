//! Which wait gets a kernel's fault.

use std::thread;

use impel::kernel::cubecl::future::block_on;
use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

/// `[10, 0, 30]`, from a call that raises `OutOfBounds`.
fn out_of_bounds(gpu: &Device) -> DeviceVec<u32> {
    let indices = gpu.upload(&[0u32, 7, 2]).unwrap();
    gpu.gather(&gpu.upload(&[10u32, 20, 30]).unwrap(), &indices).unwrap()
}

fn on_another_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_bystander_leaves_the_fault_for_the_thread_that_made_the_call() -> Result<()> {
    let gpu = gpu();
    let unrelated = gpu.upload(&[1u32])?;
    let _bad = out_of_bounds(&gpu);
    assert_eq!(on_another_thread(|| unrelated.to_vec()), Ok(vec![1]));
    assert_eq!(on_another_thread(|| gpu.reduce(&unrelated, 0, Plus)?.read()), Ok(1));
    assert_eq!(on_another_thread(|| block_on(unrelated.to_vec_async())), Ok(vec![1]));
    assert_eq!(unrelated.to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}

#[test]
fn a_fault_follows_the_data_to_any_thread() -> Result<()> {
    let gpu = gpu();
    let bad = out_of_bounds(&gpu);
    // Enough calls between the fault and its reader to fill several pages of the journal.
    let sum = on_another_thread(|| {
        let mut copy = bad.try_clone()?;
        for _ in 0..600 {
            copy = gpu.collect(copy.permute(counter(0u32, 3)))?;
        }
        gpu.reduce(&copy, 0, Plus)
    })?;
    assert_eq!(on_another_thread(|| sum.read()), Err(Error::OutOfBounds));
    assert_eq!(sum.read(), Ok(40));
    gpu.sync()
}

#[test]
fn any_threads_sync_takes_a_fault() {
    let gpu = gpu();
    drop(on_another_thread(|| out_of_bounds(&gpu)));
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    assert_eq!(gpu.sync(), Ok(()));
}

#[test]
fn one_kind_of_fault_does_not_hide_another() {
    let gpu = gpu();
    let both = functor!(|i: u32| [1, 0][i as usize] / i);
    gpu.copy(counter(0u32, 3).transform(both), discard()).unwrap();
    let waits = [gpu.sync(), gpu.sync(), gpu.sync()];
    assert_eq!(waits, [Err(Error::OutOfBounds), Err(Error::DivisionByZero), Ok(())]);
}

#[test]
fn each_of_several_bad_results_gives_its_own_error() -> Result<()> {
    let gpu = gpu();
    let good = || gpu.collect(counter(0u32, 3).permute(constant(1, 1))).unwrap();
    let results = [out_of_bounds(&gpu), good(), out_of_bounds(&gpu), out_of_bounds(&gpu), good()];
    let failed = on_another_thread(|| results.each_ref().map(|result| result.to_vec().is_err()));
    assert_eq!(failed, [true, false, true, true, false]);
    gpu.sync()?;

    let [first, second] = [(); 2].map(|()| out_of_bounds(&gpu));
    assert_eq!(block_on(second.to_vec_async()), Err(Error::OutOfBounds));
    assert_eq!(first.to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}

#[test]
fn a_read_of_bad_data_gives_the_fault_that_spoiled_it() -> Result<()> {
    let gpu = gpu();
    let gathered = out_of_bounds(&gpu);
    let divided = gpu.collect(counter(0u32, 2).transform(functor!(|i: u32| 6 / i)))?;
    assert_eq!(divided.to_vec(), Err(Error::DivisionByZero));
    assert_eq!(gathered.to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}

#[test]
fn one_wait_takes_any_number_of_faults_of_a_kind() -> Result<()> {
    let gpu = gpu();
    let past_the_end = counter(0u32, 3).permute(constant(7, 1));
    let results: Vec<_> = (0..1_500).map(|_| gpu.collect(past_the_end).unwrap()).collect();
    assert_eq!(results[1_499].to_vec(), Err(Error::OutOfBounds));
    assert_eq!(gpu.upload(&[1u32])?.to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}

#[test]
fn a_dropped_future_leaves_the_fault() {
    let gpu = gpu();
    let bad = out_of_bounds(&gpu);
    drop(bad.to_vec_async());
    let finished = bad.to_vec_async();
    // This read, by a thread with no claim to the fault, ends after both futures' work.
    on_another_thread(|| block_on(gpu.upload(&[1u8]).unwrap().to_vec_async()).unwrap());
    drop(finished);
    assert_eq!(bad.to_vec(), Err(Error::OutOfBounds));
}

#[test]
fn an_earlier_future_leaves_a_later_calls_fault() -> Result<()> {
    let gpu = gpu();
    let earlier = gpu.collect(counter(0u32, 2).permute(constant(1, 1)))?.to_vec_async();
    let later = out_of_bounds(&gpu).to_vec_async();
    on_another_thread(|| gpu.upload(&[1u8])?.to_vec())?;
    assert_eq!(block_on(earlier), Ok(vec![1]));
    assert_eq!(block_on(later), Err(Error::OutOfBounds));
    Ok(())
}

#[test]
fn a_functor_on_the_host_leaves_a_pending_fault() -> Result<()> {
    let gpu = gpu();
    let table = gpu.upload(&[5u32, 6])?;
    let total = gpu.reduce(&table, 0, Plus)?;
    let index = gpu.search_index(&table, Ascending)?;
    let ranks = index.lower_bound(&table);
    let _bad = out_of_bounds(&gpu);
    let sum = functor!([table: [u32], ranks: [u32], total: &Scalar<u32>] |i: u32| table[i] + ranks[i] + total);
    assert_eq!(sum.call(1), 6 + 1 + 11);
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_future_costs_no_thread() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(counter(0u32, 1 << 20).rev())?;
    let first = gpu.reduce(x.slice(..1), 0, Plus)?;
    // The reads wait behind this sort.
    gpu.sort(&mut x, Ascending)?;
    let futures: Vec<_> = (0..2_000).map(|_| first.read_async()).collect();
    let threads = std::fs::read_dir("/proc/self/task").unwrap().count();
    assert!(threads < 500, "{threads} threads");
    assert!(futures.into_iter().all(|future| block_on(future) == Ok((1 << 20) - 1)));
    Ok(())
}

#[test]
fn a_device_that_can_drop_work_silently_still_gives_right_results() -> Result<()> {
    let gpu = gpu().info().open_adjusted(|device| device.reports_dropped_work = false)?;
    let mut x = gpu.collect(counter(0u32, 70_000).rev())?;
    gpu.sort(&mut x, Ascending)?;
    assert_eq!(gpu.find(&x, 5)?.read()?, Some((5, 5)));
    assert_eq!(out_of_bounds(&gpu).to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}
