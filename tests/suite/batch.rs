//! Batches: many calls in one submission, with the results and the errors that they have alone.

use std::thread;

use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

const LEN: usize = 30_000;

#[test]
fn calls_uploads_and_writes_are_one_submission_in_their_order() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.upload(&[5u8, 1, 4, 2, 3, 9, 7])?;
    let (before, after, total) = gpu.batch(|gpu| {
        gpu.sort(&mut x, Ascending)?;
        let before = x.try_clone()?;
        x.write_at(1, &[60, 50, 40, 30, 20])?;
        let after = gpu.batch(|gpu| gpu.collect(x.rev()))?;
        x.write_from(&[1; 7])?;
        x.resize(300, 2)?;
        let total = gpu.reduce(x.cast::<u32>().chain(&gpu.upload(&[1_000u32])?), 0, Plus)?;
        assert_eq!(gpu.statistics().submissions, 0);
        Ok((before, after, total))
    })?;
    assert_eq!(gpu.statistics().submissions, 1);
    assert_eq!(before.to_vec()?, [1, 2, 3, 4, 5, 7, 9]);
    assert_eq!(after.to_vec()?, [9, 20, 30, 40, 50, 60, 1]);
    assert_eq!(total.read()?, 7 + 2 * 293 + 1_000);
    Ok(())
}

/// The lengths lie on both sides of a word, of a cube's words, and of the longest clear that joins a wgpu pass.
#[test]
fn zeros_between_launches_cover_all_that_was_in_their_memory() -> Result<()> {
    let gpu = gpu();
    for len in [1, 255, 256, 257, 70_001, 1 << 20, (1 << 20) + 1] {
        let sum = gpu.batch(|gpu| {
            drop(gpu.collect(constant(7u8, len))?);
            let zeros = gpu.zeros::<u8>(len)?;
            gpu.reduce(zeros.cast::<u32>(), 1, Plus)
        })?;
        assert_eq!(sum.read()?, 1, "{len} bytes");
    }
    Ok(())
}

#[test]
fn a_wait_submits_what_came_before() -> Result<()> {
    let gpu = gpu();
    let kept = gpu.batch(|gpu| {
        let x = gpu.collect(counter(0u32, LEN))?;
        assert_eq!(gpu.reduce(&x, 0, Maximum)?.read()?, LEN as u32 - 1);
        assert_eq!(gpu.statistics().submissions, 1);
        let mut kept = gpu.copy_if(&x, functor!(|x: u32| x < 3))?;
        gpu.reverse(&mut kept).map(|()| kept)
    })?;
    assert_eq!(kept.to_vec()?, [2, 1, 0]);
    Ok(())
}

#[test]
fn the_calls_before_an_error_or_a_panic_still_run() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.upload(&[1u32, 2])?;
    let failed = gpu.batch(|gpu| {
        x.resize(1_000, 7)?;
        gpu.copy(counter(0u32, 3), &mut x)
    });
    assert!(matches!(failed, Err(Error::LengthMismatch { .. })));
    assert_eq!(x.to_vec()?[..3], [1, 2, 7]);
    assert!(panics(|| gpu.batch::<()>(|gpu| {
        gpu.fill(9, &mut x)?;
        panic!("the application's own")
    })));
    assert_eq!(x.to_vec()?, [9; 1_000]);
    Ok(())
}

#[test]
fn a_kernel_that_is_refused_fails_its_own_call_and_no_other() -> Result<()> {
    let boastful = gpu().info().open_adjusted(|device| device.max_units = 4_096)?;
    let gpu = boastful.retuned(|tuning| tuning.cut.units = 4_096);
    let mut x = gpu.collect(counter(0u32, 100_000))?;
    gpu.batch(|gpu| {
        gpu.reverse(&mut x)?;
        assert!(matches!(gpu.sort(&mut x, By(Less)), Err(Error::Backend(_))));
        gpu.fill(0, x.slice_mut(..1))
    })?;
    assert_eq!(x.to_vec()?[..3], [0, 99_998, 99_997]);
    Ok(())
}

#[test]
fn its_calls_share_their_scratch() -> Result<()> {
    let peak = |sorts: usize| {
        let gpu = gpu();
        let mut x = gpu.collect(uniform(0..u32::MAX, LEN, 1))?;
        gpu.batch(|gpu| (0..sorts).try_for_each(|_| gpu.sort(&mut x, Ascending)))?;
        assert!(x.to_vec()?.is_sorted());
        Ok::<_, Error>(gpu.statistics().peak_bytes)
    };
    assert_eq!(peak(20)?, peak(1)?);
    Ok(())
}

#[test]
fn another_thread_sees_its_results_and_otherwise_leaves_it_whole() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.zeros::<u32>(3)?;
    let before = gpu.statistics().submissions;
    gpu.batch(|gpu| {
        gpu.fill(4, &mut x)?;
        let unrelated = || gpu.collect(counter(0u32, 2))?.to_vec();
        assert_eq!(thread::scope(|scope| scope.spawn(unrelated).join().unwrap())?, [0, 1]);
        assert_eq!(gpu.statistics().submissions, before + 1);
        let sum = || gpu.reduce(&x, 0, Plus)?.read();
        assert_eq!(thread::scope(|scope| scope.spawn(sum).join().unwrap())?, 12);
        gpu.fill(5, &mut x)?;
        assert_eq!(thread::scope(|scope| scope.spawn(|| x.to_vec()).join().unwrap())?, [5; 3]);
        Ok(())
    })
}

#[test]
fn a_fault_is_returned_once_by_a_later_wait() -> Result<()> {
    let gpu = gpu();
    let bad = gpu.batch(|gpu| gpu.gather(constant(1u32, 2), counter(0u32, 3)))?;
    assert_eq!(bad.to_vec(), Err(Error::OutOfBounds));
    gpu.sync()
}

#[test]
fn each_call_of_a_batch_has_its_own_fault() -> Result<()> {
    let gpu = gpu();
    // There are more calls than one page of the journal holds, and each reuses the scratch of the last.
    let results = gpu.batch(|gpu| {
        let call = |number: usize| {
            let len = if number % 100 == 7 { 3 } else { 2 };
            let scratch = gpu.gather(constant(1u32, 2), counter(0u32, len))?;
            gpu.collect(&scratch)
        };
        (0..300).map(call).collect::<Result<Vec<_>>>()
    })?;
    let is_bad = |result: &DeviceVec<u32>| result.to_vec() == Err(Error::OutOfBounds);
    let find_bad = || (0..300).rev().filter(|&at| is_bad(&results[at])).collect::<Vec<_>>();
    assert_eq!(thread::scope(|scope| scope.spawn(find_bad).join().unwrap()), [207, 107, 7]);
    gpu.sync()
}
