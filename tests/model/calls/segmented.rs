//! Folds and sorts of segments, which `offsets` or `rows` give.

use std::ops::Range;

use super::prelude::*;

/// Segments, and their offsets on the device.
fn draw_offsets(trial: &mut Trial) -> (Vec<Range<usize>>, DeviceVec<u32>) {
    let segments = trial.segments();
    let mut starts = vec![segments[0].start as u32];
    starts.extend(segments.iter().map(|segment| segment.end as u32));
    (segments, trial.gpu.upload(&starts).unwrap())
}

/// The items before the first segment, the segments, and the items after the last.
fn with_margins(segments: &[Range<usize>], len: usize) -> Vec<Range<usize>> {
    let before = 0..segments.first().map_or(0, |first| first.start);
    let after = segments.last().map_or(0, |last| last.end)..len;
    std::iter::once(before).chain(segments.iter().cloned()).chain([after]).collect()
}

pub fn segmented_reduce<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(segments.len());
    trial.gpu.segmented_reduce_into(
        N::read(&input),
        offsets(&starts),
        T::unpack(init),
        R::op(),
        N::Side::write(&mut out),
    )?;
    out.expect(&host::folds(&items, &segments, Some(init), trial.op));
    Ok(())
}

pub fn row_reduce<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (width, segments) = trial.rows();
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let folds =
        trial.gpu.segmented_reduce(N::read(&input), rows(width), T::unpack(init), R::op())?;
    assert_same(&T::download(folds), &host::folds(&items, &segments, Some(init), trial.op));
    Ok(())
}

pub fn segmented_inclusive_scan<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let (_, items) = trial.operands();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.segmented_inclusive_scan_in_place(N::write(&mut inout), offsets(&starts), R::op())?;
    inout.expect(&host::scans(&items, &with_margins(&segments, items.len()), None, trial.op));
    Ok(())
}

pub fn segmented_exclusive_scan<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.segmented_exclusive_scan_into(
        N::read(&input),
        offsets(&starts),
        T::unpack(init),
        R::op(),
        N::Side::write(&mut out),
    )?;
    out.expect(&host::scans(&items, &with_margins(&segments, items.len()), Some(init), trial.op));
    Ok(())
}

/// For each position, where its item was before the segments were sorted.
fn sources(trial: &Trial, items: &[Bits], segments: &[Range<usize>]) -> Vec<Bits> {
    let mut sources = host::iota(items.len());
    for segment in segments {
        let sorted = trial.order.argsort(&items[segment.clone()]);
        for (source, position) in sources[segment.clone()].iter_mut().zip(sorted) {
            *source = segment.start as Bits + position;
        }
    }
    sources
}

pub fn segmented_sort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let items = trial.items();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.segmented_sort(N::write(&mut inout), offsets(&starts), R::order(trial))?;
    inout.expect(&host::gather(&items, &sources(trial, &items, &segments)));
    Ok(())
}

pub fn row_sort_by_key<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let (width, segments) = trial.rows();
    let keys = trial.items();
    let sources = sources(trial, &keys, &segments);
    let mut keys_inout = trial.input::<T>(&keys);
    let mut values_inout = trial.side::<u32>(&host::iota(keys.len()));
    trial.gpu.segmented_sort_by_key(
        N::write(&mut keys_inout),
        N::Side::write(&mut values_inout),
        rows(width),
        R::order(trial),
    )?;
    keys_inout.expect(&host::gather(&keys, &sources));
    values_inout.expect(&sources);
    Ok(())
}

/// The first `k` of [`sources`] in each part: as they are, and counted from the part's start.
fn first_sources(sources: &[Bits], parts: &[Range<usize>], k: usize) -> (Vec<Bits>, Vec<Bits>) {
    let mut absolute = Vec::new();
    let mut relative = Vec::new();
    for part in parts {
        for &source in sources[part.clone()].iter().take(k) {
            absolute.push(source);
            relative.push(source - part.start as Bits);
        }
    }
    (absolute, relative)
}

pub fn segmented_argsort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let items = trial.items();
    let parts = with_margins(&segments, items.len());
    let (_, positions) = first_sources(&sources(trial, &items, &segments), &parts, usize::MAX);
    let input = trial.input::<T>(&items);
    let mut out = trial.output::<u32>(items.len());
    trial.gpu.segmented_argsort_into(
        N::read(&input),
        offsets(&starts),
        R::order(trial),
        N::Side::write(&mut out),
    )?;
    out.expect(&positions);
    Ok(())
}

pub fn segmented_top_k<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let (segments, starts) = draw_offsets(trial);
    let items = trial.items();
    let k = trial.random.magnitude(3_000);
    let (sources, positions) = first_sources(&sources(trial, &items, &segments), &segments, k);
    let input = trial.input::<T>(&items);
    let (found, found_positions) =
        trial.gpu.segmented_top_k(N::read(&input), offsets(&starts), k, R::order(trial))?;
    assert_same(&u32::download(found_positions), &positions);
    assert_same(&T::download(found), &host::gather(&items, &sources));
    Ok(())
}
