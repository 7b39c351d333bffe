//! Reductions and scans, by key or not.

use super::prelude::*;

fn total(items: &[Bits], init: Bits, op: host::Op) -> Bits {
    items.iter().copied().fold(init, op)
}

pub fn reduce<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (init, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(1);
    trial.gpu.reduce_into(N::read(&input), T::unpack(init), R::op(), N::Side::write(&mut out))?;
    out.expect(&[total(&items, init, trial.op)]);
    Ok(())
}

pub fn inclusive_scan<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (_, items) = trial.operands();
    let input = trial.input::<T>(&items);
    let mut out = trial.output(items.len());
    trial.gpu.inclusive_scan_into(N::read(&input), R::op(), N::Side::write(&mut out))?;
    out.expect(&host::scan(&items, None, trial.op));
    Ok(())
}

pub fn exclusive_scan_in_place<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (init, items) = trial.operands();
    let mut inout = trial.input::<T>(&items);
    trial.gpu.exclusive_scan_in_place(N::write(&mut inout), T::unpack(init), R::op())?;
    inout.expect(&host::scan(&items, Some(init), trial.op));
    Ok(())
}

pub fn reduce_by_key<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let (_, values) = trial.operands();
    let runs = trial.order.runs(&keys);
    let mut first_keys = host::firsts(&keys, &runs);
    let mut folds = host::folds(&values, &runs, None, trial.op);
    let keys_in = trial.input::<T>(&keys);
    let values_in = trial.side::<T>(&values);
    let mut keys_out = trial.output_for(&mut first_keys);
    let mut values_out = trial.output_for(&mut folds);
    let count = trial.gpu.reduce_by_key_into(
        N::read(&keys_in),
        N::Side::read(&values_in),
        R::op(),
        N::Side::write(&mut keys_out),
        N::Side::write(&mut values_out),
    )?;
    assert_count(count, runs.len());
    keys_out.expect(&first_keys);
    values_out.expect(&folds);
    Ok(())
}

pub fn inclusive_scan_by_key<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let (_, values) = trial.operands();
    let keys_in = trial.input::<T>(&keys);
    let mut inout = trial.side::<T>(&values);
    trial.gpu.inclusive_scan_by_key_in_place(
        N::read(&keys_in),
        N::Side::write(&mut inout),
        R::op(),
    )?;
    inout.expect(&host::scans(&values, &trial.order.runs(&keys), None, trial.op));
    Ok(())
}

pub fn exclusive_scan_by_key<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let keys = trial.items();
    let (init, values) = trial.operands();
    let keys_in = trial.side::<T>(&keys);
    let values_in = trial.input::<T>(&values);
    let mut out = trial.output(values.len());
    trial.gpu.exclusive_scan_by_key_into(
        N::Side::read(&keys_in),
        N::read(&values_in),
        T::unpack(init),
        R::op(),
        N::Side::write(&mut out),
    )?;
    out.expect(&host::scans(&values, &trial.order.runs(&keys), Some(init), trial.op));
    Ok(())
}

fn fold_into(totals: &mut [Bits], items: &[Bits], positions: &[Bits], op: host::Op) {
    for (&item, &position) in items.iter().zip(positions) {
        totals[position as usize] = op(totals[position as usize], item);
    }
}

pub fn scatter_reduce<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let (init, items) = trial.operands();
    let mut totals = [init].repeat(1 + trial.other_len());
    let positions = trial.indices(items.len(), totals.len());
    let input = trial.input::<T>(&items);
    let indices = trial.side::<u32>(&positions);
    let mut inout = trial.side::<T>(&totals);
    trial.gpu.scatter_reduce(
        N::read(&input),
        N::Side::read(&indices),
        R::op(),
        N::Side::write(&mut inout),
    )?;
    fold_into(&mut totals, &items, &positions, trial.op);
    inout.expect(&totals);
    Ok(())
}

pub fn scatter_add<T: IntegerItem, N: Nest>(trial: &mut Trial) -> Result<()> {
    let (init, items) = trial.operands();
    let mut totals = [init].repeat(1 + trial.other_len());
    let positions = trial.indices(items.len(), totals.len());
    let input = trial.input::<T>(&items);
    let indices = trial.side::<u32>(&positions);
    let mut inout = trial.side::<T>(&totals);
    trial.gpu.scatter_add(N::read(&input), N::Side::read(&indices), N::Side::write(&mut inout))?;
    fold_into(&mut totals, &items, &positions, trial.op);
    inout.expect(&totals);
    Ok(())
}

pub fn scatter_reduce_rows<T: Item, N: Nest, R: Operator>(trial: &mut Trial) -> Result<()> {
    let width = 1 + trial.random.magnitude(trial.len.min(300));
    trial.len -= trial.len % width;
    let (init, items) = trial.operands();
    let height = 1 + trial.other_len() / width;
    let mut totals = [init].repeat(height * width);
    let targets = trial.indices(items.len() / width, height);
    let input = trial.input::<T>(&items);
    let indices = trial.side::<u32>(&targets);
    let mut inout = trial.side::<T>(&totals);
    trial.gpu.scatter_reduce_rows(
        N::read(&input),
        width,
        N::Side::read(&indices),
        R::op(),
        N::Side::write(&mut inout),
    )?;
    let columns: Vec<Bits> = (0..width as Bits).collect();
    for (row, &target) in items.chunks(width).zip(&targets) {
        fold_into(&mut totals[target as usize * width..], row, &columns, trial.op);
    }
    inout.expect(&totals);
    Ok(())
}
