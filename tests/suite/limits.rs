//! Past a limit, a call gives the size and the limit, changes nothing, and leaves the device working.

use impel::prelude::*;
use impel::{Capabilities, Error};

use crate::common::*;

fn within(lower: impl FnOnce(&mut Capabilities)) -> Device {
    let (device, mut limits) = (gpu(), gpu().capabilities().clone());
    lower(&mut limits);
    device.info().open_within(&limits).unwrap()
}

#[track_caller]
fn past<T>(result: impel::Result<T>) -> (&'static str, u64, u64) {
    match result.err() {
        Some(Error::TooLarge { what, size, limit, .. }) => (what, size, limit),
        other => panic!("{other:?}"),
    }
}

#[test]
fn scratch_that_does_not_fit_leaves_the_input_as_it_was() {
    let (gpu, data) =
        (within(|limits| limits.max_buffer_bytes = 80_000), random(20_000, 1, |x| x as u32));
    let (mut keys, mut values) = (gpu.upload(&data).unwrap(), gpu.upload(&data).unwrap());
    let (starts, too_many) =
        (gpu.upload(&[0u32, 9, 20_000]).unwrap(), ("bytes in one vector", 160_000, 80_000));
    assert_eq!(past(gpu.sort_by_key(&mut keys, &mut values, Ascending)), too_many);
    assert_eq!(past(gpu.sort_by_key(&mut keys, &mut values, By(Less))), too_many);
    assert_eq!(past(gpu.shuffle((&mut keys, &mut values), 1)), too_many);
    assert_eq!(
        past(gpu.partition_in_place((&mut keys, &mut values), constant(true, 20_000))),
        too_many
    );
    assert_eq!(
        past(gpu.segmented_sort_by_key(&mut keys, &mut values, offsets(&starts), Ascending)),
        too_many
    );
    assert_same(&keys.to_vec().unwrap(), &data);
    assert_same(&values.to_vec().unwrap(), &data);
    gpu.sort(&mut keys, Ascending).unwrap();
    assert!(keys.to_vec().unwrap().is_sorted());
}

#[test]
fn absurd_lengths_fail_before_anything_is_allocated() {
    let gpu = gpu();
    for len in [1 << 56, usize::MAX] {
        let x = constant(1u32, len);
        past(gpu.collect(x));
        past(gpu.copy(x, discard()));
        past(gpu.reduce(x, 0, Plus));
        past(gpu.inclusive_scan_into(x, Plus, discard()));
        past(gpu.unique_into(x, discard()));
        past(gpu.argsort_into(x, Ascending, discard::<u64>()));
        past(gpu.merge_into(x.slice(1..), x.slice(..1), Ascending, discard()));
        past(gpu.find(x, 2));
        past(gpu.nth_element(x, 5, By(Less)));
        past(gpu.histogram_into(x, even_bins(.., 2), discard::<u64>()));
        past(gpu.histogram(x.slice(..1), even_bins(.., len)));
        past(gpu.segmented_reduce_into(x, rows(1), 0, Plus, discard()));
        past(gpu.segmented_reduce_into(x, offsets(counter(0, 2)), 0, Plus, discard()));
        past(gpu.segmented_reduce_into(x, spans(counter(0, 1), counter(1, 1)), 0, Plus, discard()));
        past(gpu.expand_into(x, discard::<u64>(), discard()));
        past(gpu.sample_weighted(x.slice(..1), len, 0));
        past(gpu.search_index(x, Ascending));
    }
    assert!(gpu.statistics().allocations < 16 && gpu.sync().is_ok());
}

#[test]
fn buffers_past_the_bindings_are_packed_if_they_fit_one_vector() {
    let data = random(9_000, 2, |x| x as u32);
    let mut sorted = data.clone();
    sorted.sort_unstable();
    for (max_buffer_bytes, expected) in [(1 << 20, &sorted), (120_000, &data)] {
        let gpu = within(|limits| {
            limits.max_bindings = 3;
            limits.max_buffer_bytes = max_buffer_bytes;
        });
        let [mut a, mut b, mut c] = [0; 3].map(|_| gpu.upload(&data).unwrap());
        let outcome = gpu.sort_by_key(&mut a, (&mut b, &mut c), Ascending);
        if expected == &data {
            let (what, size, limit) = past(outcome);
            assert!(what == "buffers in one kernel" && size > 3 && limit == 3);
        }
        [a, b, c].iter().for_each(|x| assert_same(&x.to_vec().unwrap(), expected));
    }
}

#[test]
fn large_elements_work_up_to_a_stated_size() {
    let gpu = within(|limits| limits.max_shared_bytes = 16 << 10);
    let (mut fits, mut large) = (
        gpu.upload(&[[2u32; 24], [1; 24]]).unwrap(),
        gpu.upload(&[[2u32; 200], [1; 200]]).unwrap(),
    );
    gpu.sort(&mut fits, Ascending).unwrap();
    assert_eq!(fits.to_vec().unwrap(), [[1; 24], [2; 24]]);
    let (what, size, limit) =
        past(with_gpu_kernels(gpu.clone()).inclusive_scan_in_place(&mut large, Plus));
    assert!(what == "bytes of shared memory" && size > limit && limit == 16 << 10);
    assert_eq!(gpu.collect(large.rev()).unwrap().to_vec().unwrap(), [[1; 200], [2; 200]]);

    assert_eq!(
        past(gpu.collect(&gpu.upload(&[[0u32; 5_000]]).unwrap())),
        ("words in one item", 5_000, 256)
    );
    let (what, _, limit) = past(gpu.collect(constant([0u32; 600], 1)));
    assert_eq!((what, limit), ("bytes of values in one launch", 2_000));
}

/// With no planes, only cubes of 32 units have room for these.
#[test]
fn segments_of_large_elements_are_folded_on_webgpus_defaults() -> impel::Result<()> {
    const ROW: usize = 3_001;
    type Large = [u32; 24];
    let gpu = with_gpu_kernels(gpu().info().open_within(&Capabilities::BASELINE)?);
    let host: Vec<Large> = random(2 * ROW, 1, |bits| std::array::from_fn(|n| (bits >> n) as u32));
    let add = |a: Large, b: &Large| std::array::from_fn(|n| a[n].wrapping_add(b[n]));
    let x = gpu.upload(&host)?;

    let starts = [0, 0, 1, 40, 41, 5_000, 2 * ROW];
    let sums = gpu.segmented_reduce(&x, offsets(&gpu.upload(&starts)?), [0; 24], Plus)?;
    let sum = |ends: &[usize]| host[ends[0]..ends[1]].iter().fold([0; 24], add);
    assert_same(&sums.to_vec()?, &Vec::from_iter(starts.windows(2).map(sum)));

    let mut scanned = host.clone();
    for i in (0..2 * ROW).filter(|i| i % ROW > 0) {
        scanned[i] = add(scanned[i - 1], &host[i]);
    }
    assert_same(&gpu.segmented_inclusive_scan(&x, rows(ROW), Plus)?.to_vec()?, &scanned);
    Ok(())
}

/// A histogram of each digit for each tile would take several times the largest vector.
#[test]
fn segments_of_wide_keys_are_sorted_if_the_items_fit_a_vector() -> impel::Result<()> {
    const ROW: usize = 3_001;
    let gpu = with_gpu_kernels(within(|limits| limits.max_buffer_bytes = 256 << 10));
    let mut host = random(3 * ROW, 2, |bits| [3, 5, 7, 11, 13, 1 << 32].map(|n| (bits % n) as u32));
    let mut x = gpu.upload(&host)?;
    gpu.segmented_sort(&mut x, offsets(&gpu.upload(&[0, ROW, 2 * ROW, 3 * ROW])?), Ascending)?;
    host.chunks_mut(ROW).for_each(<[_]>::sort_unstable);
    assert_same(&x.to_vec()?, &host);
    Ok(())
}

#[test]
fn scratch_is_within_what_the_guarantees_state() {
    const LEN: usize = 1 << 22;
    type Keys = DeviceVec<u32>;
    let share = |call: &dyn Fn(&Device, &mut Keys, &mut Keys)| {
        let gpu = gpu();
        let (mut x, mut y) = (gpu.collect(counter(0u32, LEN).rev()).unwrap(), zeros(&gpu, LEN));
        let before = gpu.statistics().peak_bytes;
        assert!(before >= 8 * LEN as u64);
        call(&gpu, &mut x, &mut y);
        (gpu.statistics().peak_bytes - before) as f64 / (4 * LEN) as f64
    };
    let odd = functor!(|x: u32| x % 2 == 1);
    assert_eq!(share(&|gpu, x, y| gpu.copy(&*x, y).unwrap()), 0.0);
    assert!(share(&|gpu, x, _| drop(gpu.reduce(&*x, 0, Plus).unwrap())) < 0.01);
    assert!(share(&|gpu, x, y| gpu.inclusive_scan_into(&*x, Plus, y).unwrap()) < 0.01);
    assert!(share(&|gpu, x, y| drop(gpu.copy_if_into(&*x, odd, y).unwrap())) < 0.01);
    assert!(share(&|gpu, x, y| drop(gpu.unique_into(&*x, y).unwrap())) < 0.01);
    let sort = share(&|gpu, x, _| gpu.sort(x, Ascending).unwrap());
    let device = gpu().capabilities().clone();
    let is_roomy = device.plane_width >= Some(32) && device.max_shared_bytes >= 48 << 10;
    let most = if is_roomy { 1.05 } else { 1.26 };
    assert!((1.0..most).contains(&sort), "{sort}");
    let hybrid = share(&|gpu, x, _| {
        let eager = gpu.clone().retuned(|tuning| tuning.hybrid_work = 0);
        eager.sort(x, Ascending).unwrap()
    });
    assert!((1.0..most + 0.07).contains(&hybrid), "{hybrid}");
}
