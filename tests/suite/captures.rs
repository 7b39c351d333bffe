//! Functors that capture a search index or a found item.

use impel::prelude::*;
use impel::{Error, IndexLayout, Result};

use crate::common::*;

#[test]
fn a_captured_index_searches_as_its_views_do() -> Result<()> {
    let gpu = gpu();
    let mut keys = random(5_000, 1, |x| x as u32 % 3_000);
    keys.sort_unstable_by_key(|key| std::cmp::Reverse(key / 2));
    let order = Descending.on(functor!(|key: u32| key / 2));
    let expected = |needle: u32| {
        let start = keys.partition_point(|key| key / 2 > needle / 2) as u32;
        let end = keys.partition_point(|key| key / 2 >= needle / 2) as u32;
        (start, end, (start, end), start < end, keys.len())
    };
    for layout in [IndexLayout::Eytzinger, IndexLayout::Tree8] {
        let index = gpu.search_index_as(&gpu.upload(&keys)?, order, layout)?;
        let search = functor!([index: &SearchIndex<u32, _>] |x: u32| {
            let range = index.equal_range(x);
            (index.lower_bound(x), index.upper_bound(x), range, index.binary_search(x), index.len())
        });
        let found = items(&gpu, counter(0, 3_100).transform(search), 3_100);
        assert_same(&found, &(0..3_100).map(expected).collect::<Vec<_>>());
        assert_eq!(search.call(77), expected(77));
    }
    Ok(())
}

#[test]
fn a_captured_found_item_needs_no_wait() -> Result<()> {
    let gpu = gpu();
    let logits = gpu.upload(&[1.5f32, 4.0, -2.0])?;
    let best = gpu.max_element(&logits, Ascending)?;
    let relative = functor!([best: &Found<f32>] |x: f32| (x - best.item(), best.position() as u32));
    let (gaps, positions) = gpu.collect(logits.transform(relative))?;
    assert_eq!(gpu.statistics().waits, 0);
    assert_eq!(gaps.to_vec()?, [-2.5, 0.0, -6.0]);
    assert_eq!(positions.to_vec()?, [1; 3]);
    assert_eq!(relative.call(5.0), (1.0, 1));
    Ok(())
}

#[test]
fn an_item_that_was_not_found_is_out_of_bounds() -> Result<()> {
    let gpu = gpu();
    let missing = &gpu.find(counter(1u32, 5), 9)?;
    let guarded = functor!([missing: &Found<u32>] |x: u32| if missing.is_some() { missing.item() } else { x });
    assert_eq!(gpu.collect(constant(7, 1).transform(guarded))?.to_vec()?, [guarded.call(7)]);
    let unguarded = functor!([missing: &Found<u32>] |x: usize| x + missing.position());
    let sums = gpu.collect(constant(7, 1).transform(unguarded))?;
    assert_eq!(sums.to_vec(), Err(Error::OutOfBounds));
    assert_eq!(sums.to_vec(), Ok(vec![7]));
    assert!(panics(|| unguarded.call(7)));
    Ok(())
}

#[test]
fn any_capture_may_be_an_expression() -> impel::Result<()> {
    struct Scene {
        step: u32,
        table: DeviceVec<u32>,
        total: Scalar<u32>,
        out: DeviceVec<u32>,
    }
    let gpu = gpu();
    let table = gpu.upload(&[1u32, 2, 3])?;
    let mut scene = Scene { step: 5, table, total: gpu.scalar(100)?, out: gpu.zeros(2)? };
    let fill = functor!([
        step: u32 = scene.step * 2,
        all: [u32] = scene.table,
        tail: [u32] = scene.table.slice(1..),
        total: &Scalar<u32> = scene.total,
        out: &mut [u32] = scene.out,
    ] |i: u32| out[i] = total + step * all[i] + tail[i]);
    gpu.for_each(counter(0, 2), fill)?;
    assert_eq!(scene.out.to_vec()?, [112, 123]);
    let bump = functor!([
        tail: &mut [u32] = scene.out.slice_mut(1..),
        counts: &mut [Atomic<u32>] = &mut scene.table,
    ] |i: u32| tail[i] += counts[2].fetch_add(4));
    gpu.for_each(counter(0, 1), bump)?;
    assert_eq!((scene.out.to_vec()?, scene.table.to_vec()?), (vec![112, 126], vec![1, 2, 7]));
    Ok(())
}
