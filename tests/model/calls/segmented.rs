//! Calls that treat each segment alone.

use super::prelude::*;
use crate::segments::{Allowed, Drawn};

pub fn segmented_reduce<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::Any);
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(segments.count());
    trial.gpu.segmented_reduce_into(
        N::read(&input),
        &segments,
        T::unpack(init),
        R::op(),
        N::Side::write(&mut out),
    )?;
    out.expect(&folds(trial, &segments, &items, init));
    Ok(())
}

fn folds(trial: &Trial, segments: &Drawn, items: &[Bits], init: Bits) -> Vec<Bits> {
    segments.split(items).map(|segment| segment.into_iter().fold(init, trial.op)).collect()
}

fn scans(trial: &Trial, segments: &Drawn, items: &[Bits], init: Option<Bits>) -> Vec<Bits> {
    let scan = |part: &[Bits]| host::scan(part, init, trial.op);
    segments.map(items, scan, scan)
}

pub fn segmented_inclusive_scan<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoOverlap);
    let (_, items) = trial.operands();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.segmented_inclusive_scan_in_place(N::write(&mut inout), &segments, R::op())?;
    inout.expect(&scans(trial, &segments, &items, None));
    Ok(())
}

pub fn segmented_exclusive_scan<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoOverlap);
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.segmented_exclusive_scan_into(
        N::read(&input),
        &segments,
        T::unpack(init),
        R::op(),
        N::Side::write(&mut out),
    )?;
    out.expect(&scans(trial, &segments, &items, Some(init)));
    Ok(())
}

/// For each position, where its item was before the segments were sorted.
fn sources(trial: &Trial, segments: &Drawn, items: &[Bits]) -> Vec<Bits> {
    let sort = |positions: &[Bits]| {
        host::gather(positions, &trial.order.argsort(&host::gather(items, positions)))
    };
    segments.map(&host::iota(items.len()), sort, <[Bits]>::to_vec)
}

pub fn segmented_sort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoOverlap);
    let items = trial.items();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.segmented_sort(N::write(&mut inout), &segments, R::order(trial))?;
    inout.expect(&host::gather(&items, &sources(trial, &segments, &items)));
    Ok(())
}

pub fn segmented_sort_by_key<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoOverlap);
    let keys = trial.items();
    let sources = sources(trial, &segments, &keys);
    let mut keys_inout = trial.input::<T>(&keys);
    let mut values_inout = trial.side::<u32>(&host::iota(keys.len()));
    trial.gpu.segmented_sort_by_key(
        N::write(&mut keys_inout),
        N::Side::write(&mut values_inout),
        &segments,
        R::order(trial),
    )?;
    keys_inout.expect(&host::gather(&keys, &sources));
    values_inout.expect(&sources);
    Ok(())
}

fn argsorts(trial: &Trial, segments: &Drawn, items: &[Bits]) -> Vec<Bits> {
    segments.map(items, |segment| trial.order.argsort(segment), |gap| host::iota(gap.len()))
}

pub fn segmented_argsort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoOverlap);
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let mut out = trial.output::<u32>(items.len());
    trial.gpu.segmented_argsort_into(
        N::read(&input),
        &segments,
        R::order(trial),
        N::Side::write(&mut out),
    )?;
    out.expect(&argsorts(trial, &segments, &items));
    Ok(())
}

/// Sorted segments, the needles of each, and each needle's lower and upper bound.
struct Searches {
    segments: Drawn,
    sorted: Vec<Bits>,
    needle_segments: Drawn,
    needles: Vec<Bits>,
    bounds: [Vec<Bits>; 2],
}

impl Searches {
    fn draw(trial: &mut Trial) -> Self {
        let segments = Drawn::new(trial, Allowed::NoOverlap);
        let items = trial.items();
        let sorted = host::gather(&items, &sources(trial, &segments, &items));
        let each = 2 + trial.random.magnitude(items.len() / segments.count().max(1));
        let (needle_segments, len) = segments.twin(trial, each);
        let needles: Vec<Bits> = (0..len).map(|_| trial.one_of(&items)).collect();
        let mut bounds = [vec![0; len], vec![0; len]];
        let pairs = segments.split(&sorted).zip(needle_segments.split(&needles));
        for ((keys, own), positions) in pairs.zip(needle_segments.positions()) {
            for (ties, at) in trial.order.equal_ranges(&keys, &own).into_iter().zip(positions) {
                bounds[0][at] = ties.start as Bits;
                bounds[1][at] = ties.end as Bits;
            }
        }
        Self { segments, sorted, needle_segments, needles, bounds }
    }
}

pub fn segmented_bounds<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let Searches { segments, sorted, needle_segments, needles, bounds } = Searches::draw(trial);
    let input = trial.input::<T>(&sorted);
    let queries = trial.side::<T>(&needles);
    let sorted = N::read(&input);
    let queries = N::Side::read(&queries);
    let gpu = &trial.gpu;
    let order = R::order(trial);
    let lower = gpu.segmented_lower_bound(sorted, &segments, queries, &needle_segments, order)?;
    let upper = gpu.segmented_upper_bound(sorted, &segments, queries, &needle_segments, order)?;
    assert_same(&u32::download(lower), &bounds[0]);
    assert_same(&u32::download(upper), &bounds[1]);
    Ok(())
}

/// The position of no item.
const NONE: Bits = u32::MAX as Bits;

/// The items at the positions that `pick` gives for each segment, and those positions.
fn picked(segments: &Drawn, items: &[Bits], pick: &dyn Fn(&[Bits]) -> Vec<Bits>) -> [Vec<Bits>; 2] {
    let of_segment = |segment: Vec<Bits>| {
        let positions = pick(&segment);
        (
            positions.iter().map(|&at| segment.get(at as usize).copied().unwrap_or(0)).collect(),
            positions,
        )
    };
    let (found, positions) = segments.split(items).map(of_segment).unzip();
    [segments.join(found), segments.join(positions)]
}

#[track_caller]
fn assert_picked<T: Packed>(
    found: (impel::Vecs<T>, DeviceVec<u32>),
    [items, positions]: [Vec<Bits>; 2],
) {
    assert_same(&u32::download(found.1), &positions);
    assert_same(&T::download(found.0), &items);
}

pub fn segmented_top_k<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::Any);
    let items = trial.items();
    let k = trial.random.magnitude(6_000);
    let input = trial.input::<T>(&items);
    let found = trial.gpu.segmented_top_k(N::read(&input), &segments, k, R::order(trial))?;
    let first = |segment: &[Bits]| trial.order.argsort(segment).into_iter().take(k).collect();
    assert_picked::<T>(found, picked(&segments, &items, &first));
    Ok(())
}

pub fn segmented_nth_element<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::Any);
    let items = trial.items();
    let n = trial.random.magnitude(segments.equal_len().map_or(6_000, |len| len - 1));
    let input = trial.input::<T>(&items);
    let found = trial.gpu.segmented_nth_element(N::read(&input), &segments, n, R::order(trial))?;
    let nth = |segment: &[Bits]| vec![trial.order.argsort(segment).get(n).copied().unwrap_or(NONE)];
    assert_picked::<T>(found, picked(&segments, &items, &nth));
    Ok(())
}

/// The first position of the lowest rank, or of the highest.
fn extreme(trial: &Trial, segment: &[Bits], is_highest: bool) -> Vec<Bits> {
    let ranks = trial.order.ranks(segment);
    let wanted = if is_highest { ranks.iter().max() } else { ranks.iter().min() };
    vec![ranks.iter().position(|rank| Some(rank) == wanted).map_or(NONE, |at| at as Bits)]
}

pub fn segmented_extremes<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::Any);
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let is_highest = trial.case.descending;
    let found = match is_highest {
        true => trial.gpu.segmented_max_element(N::read(&input), &segments, R::order(trial))?,
        false => trial.gpu.segmented_min_element(N::read(&input), &segments, R::order(trial))?,
    };
    assert_picked::<T>(found, picked(&segments, &items, &|it| extreme(trial, it, is_highest)));
    Ok(())
}

/// Weights that are mostly zero or mostly not, with a positive one in each segment. They are powers of
/// two, so that scaling them is exact.
fn draw_weights(trial: &mut Trial, segments: &Drawn) -> Vec<Bits> {
    let flags = trial.flags();
    let mut weights: Vec<Bits> =
        flags.into_iter().map(|flag| flag << trial.random.below(7)).collect();
    for positions in segments.positions() {
        weights[trial.random.pick(&positions)] = 4;
    }
    weights
}

fn draws(segments: &Drawn, weights: &[Bits], count: usize, seed: u64) -> Vec<Bits> {
    let of_segment = |(number, weights): (usize, Vec<Bits>)| {
        let largest = *weights.iter().max().unwrap();
        let scaled: Vec<Bits> = weights.iter().map(|weight| (weight << 31) / largest).collect();
        let sums = host::scan(&scaled, None, |a, b| a + b);
        let targets = uniform(0..*sums.last().unwrap() as u64, (number + 1) * count, seed);
        let draw = |n| {
            let target = Bits::from(targets.get(number * count + n).unwrap());
            sums.partition_point(|&sum| sum <= target) as Bits
        };
        (0..count).map(draw).collect()
    };
    segments.join(segments.split(weights).enumerate().map(of_segment).collect())
}

pub fn segmented_sample_weighted<T: IntegerItem, N: Nest>(trial: &mut Trial) -> Result<()> {
    let segments = Drawn::new(trial, Allowed::NoneEmpty);
    let weights = draw_weights(trial, &segments);
    let count = trial.random.magnitude((20_000 / segments.count().max(1)).clamp(1, 600));
    let seed = trial.random.next();
    let input = trial.input::<T>(&weights);
    let drawn = trial.gpu.segmented_sample_weighted(N::read(&input), &segments, count, seed)?;
    assert_same(&u32::download(drawn), &draws(&segments, &weights, count, seed));
    Ok(())
}
