//! Calls that answer with a count, a position or a flag.

use super::prelude::*;

pub fn count<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let value = trial.one_of(&items);
    let input = trial.input::<T>(&items);
    let count = trial.gpu.count(N::read(&input), T::unpack(value))?;
    assert_count(count, trial.order.matches(&items, value).1);
    Ok(())
}

pub fn count_if<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (pivot, flags) = trial.pivot(&items);
    let input = trial.input::<T>(&items);
    let count = trial.gpu.count_if(N::read(&input), T::has_key_below(T::unpack(pivot)))?;
    assert_count(count, host::select(&items, &flags, true).len());
    Ok(())
}

/// The first position of the lowest rank, and that of the highest.
fn extrema(ranks: &[Bits]) -> (Option<usize>, Option<usize>) {
    let first_of = |wanted: Option<&Bits>| ranks.iter().position(|rank| Some(rank) == wanted);
    (first_of(ranks.iter().min()), first_of(ranks.iter().max()))
}

pub fn minmax_element<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (lowest, highest) = extrema(&trial.order.ranks(&items));
    let input = trial.input::<T>(&items);
    let (min, max) = trial.gpu.minmax_element(N::read(&input), R::order(trial))?;
    assert_found(min, &items, lowest);
    assert_found(max, &items, highest);
    Ok(())
}

/// Usually replaces one of the items.
fn disturb(trial: &mut Trial, items: &mut [Bits]) {
    if !items.is_empty() && !trial.random.one_in(4) {
        let position = trial.random.below(items.len());
        items[position] = trial.one_of(items);
    }
}

fn sorted_len(ranks: &[Bits]) -> usize {
    (1..ranks.len()).find(|&at| ranks[at] < ranks[at - 1]).unwrap_or(ranks.len())
}

pub fn is_sorted_until<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let mut items = trial.sorted_items();
    disturb(trial, &mut items);
    let input = trial.input::<T>(&items);
    let count = trial.gpu.is_sorted_until(N::read(&input), R::order(trial))?;
    assert_count(count, sorted_len(&trial.order.ranks(&items)));
    Ok(())
}

pub fn find<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let value = trial.one_of(&items);
    let input = trial.input::<T>(&items);
    let found = trial.gpu.find(N::read(&input), T::unpack(value))?;
    assert_found(found, &items, trial.order.matches(&items, value).0);
    Ok(())
}

fn first_set(flags: &[Bits]) -> Option<usize> {
    flags.iter().position(|&flag| flag == 1)
}

pub fn find_if<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let flags = trial.flags();
    let input = trial.input::<T>(&items);
    let stencil = trial.side::<bool>(&flags);
    let found = trial.gpu.find_if(N::read(&input), N::Side::read(&stencil))?;
    assert_found(found, &items, first_set(&flags));
    Ok(())
}

#[track_caller]
fn assert_mismatch<T: Packed>(trial: &Trial, found: Found<(T, T)>, a: &[Bits], b: &[Bits]) {
    let differs = |&at: &usize| trial.order.rank(a[at]) != trial.order.rank(b[at]);
    let expected = (0..a.len()).find(differs).map(|at| (at, a[at], b[at]));
    assert_eq!(found.read().unwrap().map(|(at, (a, b))| (at, a.pack(), b.pack())), expected);
}

pub fn mismatch<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let mut others = items.clone();
    disturb(trial, &mut others);
    let a = trial.input::<T>(&items);
    let b = trial.side::<T>(&others);
    assert_mismatch(trial, trial.gpu.mismatch(N::read(&a), N::Side::read(&b))?, &items, &others);
    Ok(())
}

/// A pivot, items of which nearly all have a key below its key, and whether all do.
fn nearly_all_below(trial: &mut Trial) -> (Bits, Vec<Bits>, bool) {
    let drawn = trial.items();
    let (pivot, flags) = trial.pivot(&drawn);
    let mut items = host::select(&drawn, &flags, true);
    let all = trial.random.one_in(2);
    if !all {
        items.insert(trial.random.between(0, items.len()), pivot);
    }
    (pivot, items, all)
}

pub fn all_of<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let (pivot, items, expected) = nearly_all_below(trial);
    let input = trial.input::<T>(&items);
    let all = trial.gpu.all_of(N::read(&input), T::has_key_below(T::unpack(pivot)))?;
    assert_eq!(all.read()?, expected);
    Ok(())
}
