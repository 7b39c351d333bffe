//! Calls that move or change each item by itself.

use super::prelude::*;

pub fn collect<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let input = trial.input::<T>(&items);
    assert_same(&T::download(trial.gpu.collect(N::read(&input))?), &items);
    Ok(())
}

pub fn copy<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.copy(N::read(&input), N::Side::write(&mut out))?;
    out.expect(&items);
    Ok(())
}

pub fn gather<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let len = if items.is_empty() { 0 } else { trial.other_len() };
    let positions = trial.indices(len, items.len());
    let input = trial.input::<T>(&items);
    let indices = trial.side::<u32>(&positions);
    let mut out = trial.output(len);
    trial.gpu.gather_into(N::read(&input), N::Side::read(&indices), N::Side::write(&mut out))?;
    out.expect(&host::gather(&items, &positions));
    Ok(())
}

/// Each position of the main input once, in a random order.
fn permutation(trial: &mut Trial) -> Vec<Bits> {
    let mut positions = host::iota(trial.len);
    for last in 1..trial.len {
        positions.swap(last, trial.random.between(0, last));
    }
    positions
}

pub fn scatter<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let expected = trial.items();
    let positions = permutation(trial);
    let input = trial.input::<T>(&host::gather(&expected, &positions));
    let indices = trial.side::<u32>(&positions);
    let mut out = trial.output(expected.len());
    trial.gpu.scatter(N::read(&input), N::Side::read(&indices), N::Side::write(&mut out))?;
    out.expect(&expected);
    Ok(())
}

fn replaced(trial: &Trial, items: &[Bits], old: Bits, new: Bits) -> Vec<Bits> {
    let rank = trial.order.rank(old);
    items.iter().map(|&item| if trial.order.rank(item) == rank { new } else { item }).collect()
}

pub fn replace<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let old = trial.one_of(&items);
    let new = trial.one_of(&[]);
    let mut inout = trial.input::<T>(&items);
    trial.gpu.replace(N::write(&mut inout), T::unpack(old), T::unpack(new))?;
    inout.expect(&replaced(trial, &items, old, new));
    Ok(())
}

pub fn reverse<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.reverse(N::write(&mut inout))?;
    inout.expect(&host::reversed(&items));
    Ok(())
}

pub fn swap<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let others = trial.items();
    let mut a = trial.input::<T>(&items);
    let mut b = trial.side::<T>(&others);
    trial.gpu.swap(N::write(&mut a), N::Side::write(&mut b))?;
    a.expect(&others);
    b.expect(&items);
    Ok(())
}

/// The items of `random_permutation`, which is checked to be one.
fn shuffled_positions(trial: &Trial, seed: u64) -> Result<Vec<Bits>> {
    let positions = u32::download(trial.gpu.collect(random_permutation(trial.len, seed))?);
    let mut seen = vec![false; trial.len];
    for &position in &positions {
        seen[position as usize] = true;
    }
    assert!(!seen.contains(&false), "`random_permutation` leaves a position out");
    Ok(positions)
}

pub fn shuffle<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let seed = trial.random.next();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.shuffle(N::write(&mut inout), seed)?;
    inout.expect(&host::gather(&items, &shuffled_positions(trial, seed)?));
    Ok(())
}

fn differences(items: &[Bits], op: host::Op) -> Vec<Bits> {
    let rest = items.windows(2).map(|pair| op(pair[1], pair[0]));
    items.first().copied().into_iter().chain(rest).collect()
}

pub fn adjacent_difference<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (_, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.adjacent_difference_into(N::read(&input), R::op(), N::Side::write(&mut out))?;
    out.expect(&differences(&items, trial.op));
    Ok(())
}
