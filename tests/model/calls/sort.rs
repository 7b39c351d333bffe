//! Sorts and selections.

use std::cmp::Reverse;

use super::prelude::*;

pub fn sort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.sort(N::write(&mut inout), R::order(trial))?;
    inout.expect(&trial.order.sorted(&items));
    Ok(())
}

pub fn sort_by_key<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let values = trial.indices(keys.len(), 1 << i16::WIDTH);
    let positions = trial.order.argsort(&keys);
    let mut keys_inout = trial.input::<T>(&keys);
    let mut values_inout = trial.side::<i16>(&values);
    trial.gpu.sort_by_key(
        N::write(&mut keys_inout),
        N::Side::write(&mut values_inout),
        R::order(trial),
    )?;
    keys_inout.expect(&host::gather(&keys, &positions));
    values_inout.expect(&host::gather(&values, &positions));
    Ok(())
}

pub fn argsort<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let mut out = trial.output::<u32>(items.len());
    trial.gpu.argsort_into(N::read(&input), R::order(trial), N::Side::write(&mut out))?;
    out.expect(&trial.order.argsort(&items));
    Ok(())
}

pub fn sorted<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.sorted_into(N::read(&input), R::order(trial), N::Side::write(&mut out))?;
    out.expect(&trial.order.sorted(&items));
    Ok(())
}

/// A group for each item, and the items' positions by descending group and then in the call's order.
fn grouped(trial: &mut Trial, items: &[Bits]) -> (Vec<Bits>, Vec<Bits>) {
    let groups = trial.indices(items.len(), 5);
    let mut positions = trial.order.argsort(items);
    positions.sort_by_key(|&position| Reverse(groups[position as usize]));
    (groups, positions)
}

pub fn argsort_by_two_orders<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (groups, positions) = grouped(trial, &items);
    let input = trial.input::<T>(&items);
    let groups = trial.side::<u8>(&groups);
    let mut out = trial.output::<i64>(items.len());
    let keys = (N::Side::read(&groups), N::read(&input));
    trial.gpu.argsort_into(keys, (Descending, R::order(trial)), N::Side::write(&mut out))?;
    out.expect(&positions);
    Ok(())
}

pub fn top_k_by_two_orders<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let k = trial.other_len();
    let (groups, mut positions) = grouped(trial, &items);
    positions.truncate(k);
    let input = trial.input::<T>(&items);
    let groups = trial.side::<u8>(&groups);
    let mut out = trial.output::<i32>(positions.len());
    let keys = (N::Side::read(&groups), N::read(&input));
    let order = (Descending, R::order(trial));
    trial.gpu.top_k_into(keys, k, order, discard(), N::Side::write(&mut out))?;
    out.expect(&positions);
    Ok(())
}

pub fn top_k<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let k = trial.other_len();
    let mut positions = trial.order.argsort(&items);
    positions.truncate(k);
    let input = trial.input::<T>(&items);
    let (found, found_positions) = trial.gpu.top_k(N::read(&input), k, R::order(trial))?;
    assert_same(&u32::download(found_positions), &positions);
    assert_same(&T::download(found), &host::gather(&items, &positions));
    Ok(())
}

fn nth_position(trial: &Trial, items: &[Bits], n: usize) -> Option<usize> {
    trial.order.argsort(items).get(n).map(|&position| position as usize)
}

pub fn nth_element<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let n = trial.other_len();
    let input = trial.input::<T>(&items);
    let found = trial.gpu.nth_element(N::read(&input), n, R::order(trial))?;
    assert_found(found, &items, nth_position(trial, &items, n));
    Ok(())
}
