//! No cube depends on another's progress. Here tiles go out backwards and no look-back waits, so the first
//! cube must do the part of every other.

use impel::__private::Waiting;
use impel::Result;
use impel::prelude::*;

use crate::common::*;

/// More tiny tiles than a look-back of lavapipe's planes of 8 sees at once.
const LEN: usize = 64 * 2 * 70 + 5;

fn backwards() -> Device {
    with_gpu_kernels(gpu_with_tiny_tiles()).retuned(|tuning| {
        tuning.waiting = Waiting::Bounded { retries: 0, is_backwards: true };
        tuning.hybrid_work = usize::MAX;
    })
}

#[test]
fn scans_have_the_bits_that_they_have_in_order() -> Result<()> {
    let gpu = backwards();
    let host = random(LEN, 1, affine);
    let mut expected = host.clone();
    (1..LEN).for_each(|i| expected[i] = compose(expected[i - 1], host[i]));
    assert_same(&gpu.inclusive_scan(&gpu.upload(&host)?, compose)?.to_vec()?, &expected);

    let floats = gpu.collect(uniform(-1.0..1.0f32, LEN, 2))?;
    let in_order =
        gpu.retuned(|tuning| tuning.waiting = Waiting::Bounded { retries: 8, is_backwards: false });
    let [found, expected] = [&gpu, &in_order].map(|gpu| gpu.exclusive_scan(&floats, 0.5, Plus));
    assert_same(&bits(&found?.to_vec()?), &bits(&expected?.to_vec()?));

    let mut ones = gpu.collect(constant(1u32, LEN))?;
    gpu.inclusive_scan_in_place(&mut ones, Plus)?;
    assert!(ones.to_vec()?.into_iter().eq(1..=LEN as u32));
    Ok(())
}

#[test]
fn compactions_keep_their_order() -> Result<()> {
    let gpu = backwards();
    let host = random(LEN / 2, 3, |bits| (bits % 3) as u32);
    let x = gpu.upload(&host)?;
    let kept = Vec::from_iter(host.iter().copied().filter(|&x| x != 1));
    assert_same(&gpu.copy_if(&x, functor!(|x: u32| x != 1))?.to_vec()?, &kept);
    let lengths = Vec::from_iter(host.chunk_by(|a, b| a == b).map(|run| run.len() as u32));
    assert_same(&gpu.reduce_by_key(&x, constant(1u32, x.len()), Plus)?.1.to_vec()?, &lengths);
    let union = gpu.set_union(counter(0u32, 2_000), counter(1_500u32, 2_000), Ascending)?;
    assert!(union.to_vec()?.into_iter().eq(0..3_500));
    Ok(())
}

#[test]
fn radix_sorts_are_stable() -> Result<()> {
    let gpu = backwards();
    let host = random(LEN / 2, 4, |bits| bits as u32 & 0xf0f_00ff);
    crate::sort::check(&gpu, &host, Ascending, u32::cmp, |x| x);

    let starts = [0, 1_500, 1_500, 1_700, host.len()];
    let mut x = gpu.upload(&host)?;
    gpu.segmented_sort(&mut x, offsets(&gpu.upload(&starts)?), Ascending)?;
    let mut expected = host;
    starts.windows(2).for_each(|ends| expected[ends[0]..ends[1]].sort_unstable());
    assert_same(&x.to_vec()?, &expected);
    Ok(())
}
