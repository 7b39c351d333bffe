//! Calls that keep some of the items.

use std::ops::Range;

use super::prelude::*;

pub fn copy_if<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let flags = trial.flags();
    let input = trial.input::<T>(&items);
    let stencil = trial.side::<bool>(&flags);
    let kept = trial.gpu.copy_if(N::read(&input), N::Side::read(&stencil))?;
    assert_same(&T::download(kept), &host::select(&items, &flags, true));
    Ok(())
}

pub fn remove_if<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (pivot, flags) = trial.pivot(&items);
    let kept = host::select(&items, &flags, false);
    let mut inout = trial.input::<T>(&items);
    let count = trial.gpu.remove_if(N::write(&mut inout), T::has_key_below(T::unpack(pivot)))?;
    assert_count(count, kept.len());
    inout.expect(&kept);
    Ok(())
}

pub fn partition<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let (pivot, flags) = trial.pivot(&items);
    let mut selected = host::select(&items, &flags, true);
    let mut rejected = host::select(&items, &flags, false);
    let selected_len = selected.len();
    let input = trial.input::<T>(&items);
    let mut selected_out = trial.output_for(&mut selected);
    let mut rejected_out = trial.output_for(&mut rejected);
    let count = trial.gpu.partition_into(
        N::read(&input),
        T::has_key_below(T::unpack(pivot)),
        N::Side::write(&mut selected_out),
        N::Side::write(&mut rejected_out),
    )?;
    assert_count(count, selected_len);
    selected_out.expect(&selected);
    rejected_out.expect(&rejected);
    Ok(())
}

pub fn partition_in_place<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let items = trial.items();
    let flags = trial.flags();
    let mut expected = host::select(&items, &flags, true);
    let mut inout = trial.input::<T>(&items);
    let stencil = trial.side::<bool>(&flags);
    let count = trial.gpu.partition_in_place(N::write(&mut inout), N::Side::read(&stencil))?;
    assert_count(count, expected.len());
    expected.extend(host::select(&items, &flags, false));
    inout.expect(&expected);
    Ok(())
}

pub fn unique<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let runs = trial.order.runs(&keys);
    let mut expected = host::firsts(&keys, &runs);
    let input = trial.input::<T>(&keys);
    let mut out = trial.output_for(&mut expected);
    assert_count(trial.gpu.unique_into(N::read(&input), N::Side::write(&mut out))?, runs.len());
    out.expect(&expected);
    Ok(())
}

pub fn unique_by_key_in_place<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let values = host::iota(keys.len());
    let runs = trial.order.runs(&keys);
    let mut keys_inout = trial.input::<T>(&keys);
    let mut values_inout = trial.side::<u32>(&values);
    let count = trial
        .gpu
        .unique_by_key_in_place(N::write(&mut keys_inout), N::Side::write(&mut values_inout))?;
    assert_count(count, runs.len());
    keys_inout.expect(&host::firsts(&keys, &runs));
    values_inout.expect(&host::firsts(&values, &runs));
    Ok(())
}

fn lengths(runs: &[Range<usize>]) -> Vec<Bits> {
    runs.iter().map(|run| run.len() as Bits).collect()
}

pub fn run_length_encode<T: Item, N: Nest>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let runs = trial.order.runs(&keys);
    let input = trial.input::<T>(&keys);
    let (first_keys, found_lengths) = trial.gpu.run_length_encode(N::read(&input))?;
    assert_same(&T::download(first_keys), &host::firsts(&keys, &runs));
    assert_same(&u32::download(found_lengths), &lengths(&runs));
    Ok(())
}
