//! Faults that users of other GPU libraries have reported, where no family's own tests have them.

use impel::Error;
use impel::prelude::*;

use crate::common::*;

#[test]
fn every_algorithm_takes_no_items() -> impel::Result<()> {
    let gpu = gpu();
    let (x, mut y, odd) =
        (&gpu.upload::<u32>(&[])?, gpu.upload::<u32>(&[])?, functor!(|x: u32| x % 2 == 1));
    let mut z = y.clone();
    let vectors = [
        gpu.collect(x.rev())?,
        gpu.gather(x, x)?,
        gpu.adjacent_difference(x, Minus)?,
        gpu.inclusive_scan(x, Plus)?,
        gpu.exclusive_scan_by_key(x, x, 1, Plus)?,
        gpu.copy_if(x, odd)?,
        gpu.unique(x)?,
        gpu.partition(x, odd)?.1,
        gpu.reduce_by_key(x, x, Plus)?.1,
        gpu.argsort(x, By(Less))?,
        gpu.merge(x, x, Ascending)?,
        gpu.set_union(x, x, Ascending)?,
        gpu.lower_bound(x, x, Ascending)?,
        gpu.top_k(x, 3, Ascending)?.0,
        gpu.expand(x)?.0,
        gpu.run_length_decode(x, x)?,
        gpu.segmented_reduce(x, rows(3), 1, Plus)?,
        gpu.segmented_argsort(x, rows(3), Ascending)?,
        gpu.segmented_top_k(x, rows(3), 2, Ascending)?.0,
    ];
    assert!(vectors.iter().all(DeviceVec::is_empty));
    let counts = [
        gpu.count(x, 0)?,
        gpu.is_sorted_until(x, Ascending)?,
        gpu.remove(&mut y, 0)?,
        gpu.unique_in_place(&mut y)?,
        gpu.partition_in_place(&mut y, odd)?,
    ];
    assert!(counts.iter().all(|count| count.read() == Ok(0)));
    let found =
        [gpu.find(x, 0)?, gpu.min_element(x, Ascending)?, gpu.nth_element(x, 0, Ascending)?];
    assert!(found.iter().all(|found| found.read() == Ok(None)));
    assert_eq!((gpu.reduce(x, 7, Plus)?.read()?, gpu.all_of(x, odd)?.read()?), (7, true));
    assert_eq!(gpu.histogram(x, even_bins(.., 2))?.to_vec()?, [0, 0]);
    gpu.sort_by_key(&mut y, &mut z, Ascending)?;
    gpu.scatter_reduce(x, x, Plus, &mut y)?;
    gpu.shuffle(&mut y, 1)?;
    gpu.reverse(&mut y)?;
    gpu.sync()
}

#[test]
fn affine_maps_compose_in_their_order() {
    let (gpu, then) =
        (gpu(), functor!(|(a, b): (u32, u32), (c, d): (u32, u32)| (a * c, b * c + d)));
    let maps = gpu.upload(&[(2, 1), (3, 0), (1, 5)]).unwrap();
    let (scales, shifts) = gpu.inclusive_scan(&maps, then).unwrap();
    assert_eq!(items(&gpu, (&scales, &shifts), 3), [(2, 1), (6, 3), (6, 8)]);
    assert_eq!(gpu.reduce(&maps, (1, 0), then).unwrap().read(), Ok((6, 8)));
}

#[test]
fn merges_finds_and_segments_take_slices_at_any_offset() -> impel::Result<()> {
    let gpu = gpu();
    let whole = gpu.collect(counter(0u32, 9_004).transform(functor!(|i: u32| (i / 3) as u16)))?;
    fn results(
        gpu: &Device,
        x: impl View<Item = u16> + Copy,
    ) -> impel::Result<impl PartialEq + std::fmt::Debug> {
        let vectors = [
            gpu.merge(x, x, Ascending)?,
            gpu.set_difference(x, x.step_by(2), Ascending)?,
            gpu.unique(x)?,
            gpu.top_k(x, 9, Descending)?.0,
            gpu.segmented_reduce(x, rows(9), 0, Plus)?,
        ];
        Ok((
            vectors.map(|x| x.to_vec()),
            gpu.find(x, 2_000)?.read(),
            gpu.histogram(x, even_bins(..4_000, 7))?.to_vec(),
        ))
    }
    for start in 1..4 {
        let slice = whole.slice(start..start + 9_000);
        let copy = gpu.collect(slice)?;
        assert!(results(&gpu, slice)? == results(&gpu, copy.slice(0..9_000))?);
    }
    Ok(())
}

#[test]
fn every_item_past_2_to_the_24_is_written() {
    let (gpu, len) = (gpu(), (1 << 24) + 1);
    let x = gpu
        .lower_bound(counter(0u32, 3), counter(0u32, len).rev(), Ascending)
        .unwrap()
        .to_vec()
        .unwrap();
    assert!(x[..len - 3].iter().all(|&rank| rank == 3) && x[len - 3..] == [2, 1, 0]);
}

/// `x`, but slowly for a few, which holds back their tiles while later ones are done.
#[impel::functor]
fn dawdle(x: u32) -> u32 {
    let mut noise = x;
    for _ in 0..if x % 50_021 == 0 { 2_000 } else { 0 } {
        noise = noise * noise + 0x9e37_79b9;
    }
    // Squaring and adding an odd number flips the lowest bit each time.
    x + ((noise ^ x) & 1)
}

#[test]
fn tiles_that_are_held_back_change_nothing() {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        let slow = counter(0u32, MANY).transform(dawdle);
        assert_same(
            &gpu.inclusive_scan(slow, Maximum).unwrap().to_vec().unwrap(),
            &(0..MANY as u32).collect::<Vec<_>>(),
        );
        let mut x = gpu.copy_if(slow.rev(), functor!(|x: u32| x % 3 != 1)).unwrap();
        gpu.sort(&mut x, Ascending.on(dawdle)).unwrap();
        assert_same(
            &x.to_vec().unwrap(),
            &(0..MANY as u32).filter(|x| x % 3 != 1).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_long_loop_gives_the_right_value_or_an_error() {
    let (gpu, step) = (
        gpu(),
        functor!(|turns: u32| {
            let mut x = 1u32;
            for _ in 0..turns {
                x = x * 5 + 1;
            }
            x
        }),
    );
    let run = |turns| gpu.collect(constant(turns, 1).transform(step)).unwrap().to_vec();
    let expected = |turns| match gpu.capabilities().max_loop_turns {
        Some(limit) if turns > limit => Err(Error::LoopLimit),
        _ => Ok(vec![step.call(turns)]),
    };
    [60_000, 65_536, 1_000_000, 3]
        .into_iter()
        .for_each(|turns| assert_eq!(run(turns), expected(turns)));
}

#[test]
fn a_kernel_that_the_backend_rejects_is_an_error_and_writes_nothing() {
    let boastful = gpu().info().open_adjusted(|device| device.max_units = 4_096).unwrap();
    let gpu = with_gpu_kernels(boastful).retuned(|tuning| tuning.map.units = 4_096);
    let mut x = gpu.upload(&[1u32, 2]).unwrap();
    assert!(matches!(gpu.fill(9, &mut x), Err(Error::Backend(_))));
    assert_eq!((x.to_vec(), gpu.reduce(&x, 0, Plus).unwrap().read()), (Ok(vec![1, 2]), Ok(3)));
}

#[test]
fn unsorted_input_and_an_operator_that_is_not_associative_stay_in_bounds() {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        let data = random(70_001, 1, |x| x as u32 % 1_000);
        let (x, len) = (&gpu.upload(&data).unwrap(), data.len());
        let (starts, ends) = gpu.equal_range(x, x, Ascending).unwrap();
        assert!(
            items(&gpu, (&starts, &ends), len)
                .iter()
                .all(|&(start, end)| start.max(end) <= len as u32)
        );
        let either = gpu.set_symmetric_difference(x, x.rev(), Ascending).unwrap().to_vec().unwrap();
        assert!(either.len() <= 2 * len && either.iter().all(|&item| item < 1_000));

        let mean = functor!(|a: u32, b: u32| (a + b) / 2);
        let (_, folds) =
            gpu.reduce_by_key(x.transform(functor!(|x: u32| x < 900)), x, mean).unwrap();
        let means =
            [gpu.inclusive_scan(x, mean).unwrap(), folds].map(|means| means.to_vec().unwrap());
        assert!(means.concat().iter().all(|&mean| mean < 1_000));
    }
}

#[test]
fn segments_and_selections_by_a_comparator_that_is_no_order_lose_no_item() {
    let (gpu, erratic) =
        (gpu(), By(functor!(|a: u32, b: u32| ((a * 0x9e37_79b9) ^ b) * 0x2c1b_3c6d >= 1 << 31)));
    let (mut x, starts) = (gpu.collect(counter(0u32, 30_000)).unwrap(), [0, 5, 70, 400, 30_000]);
    let (best, positions) = gpu.top_k(&x, 3, erratic).unwrap();
    assert_eq!(best.to_vec(), positions.to_vec());
    gpu.segmented_sort(&mut x, offsets(&gpu.upload(&starts).unwrap()), erratic).unwrap();
    let mut found = x.to_vec().unwrap();
    starts.windows(2).for_each(|ends| found[ends[0]..ends[1]].sort_unstable());
    assert_same(&found, &(0..30_000).collect::<Vec<_>>());
}
