//! Reduction by key.

use impel_core::{Kind, Result};
use impel_kernels::ReduceByKey;
use impel_macros::functor;
use impel_runtime::Count;
use impel_views::AnyView;

use crate::sorted_rows::SortedRows;
use crate::views::positions;
use crate::{Compaction, Fold, InnerViews, ItemCount, Primitives, counter_kind};

/// The arguments of a reduction by key.
pub struct RunFold<'a> {
    /// Whether each item starts a run.
    pub heads: &'a AnyView,
    /// The items' keys.
    pub keys: &'a AnyView,
    /// The items' values.
    pub values: &'a AnyView,
    /// The fold of the values of a run, which are cast to its operands.
    pub fold: &'a Fold,
    /// The sink of each run's first key. Runs past its end are dropped.
    pub run_keys: &'a AnyView,
    /// The sink of each run's fold, with the values' leaves. Runs past its end are dropped.
    pub run_values: &'a AnyView,
}

pub fn fold_runs(device: &Primitives, runs: &RunFold) -> Result<Count> {
    let len = ItemCount::common([runs.keys, runs.values, runs.heads])?;
    if runs.values.words() > device.tuning.widest_scanned_run_words {
        return fold_runs_by_levels(device, runs, len);
    }
    let counter = counter_kind(len.bound());
    let count = Count::undefined(&device.context)?;
    let [keys, values, operand] = [runs.keys.kinds(), runs.values.kinds(), &runs.fold.kinds];
    let is_narrow = runs.keys.word_items() > 1 || runs.values.word_items() > 1;
    let listed = device.tuning.listed_folds(values, operand);
    let in_packets =
        if is_narrow { device.tuning.narrow_reduce_by_key(keys, listed) } else { None };
    let (shape, leaves) = match in_packets {
        Some((shape, _)) => (shape, listed),
        None => (device.tuning.reduce_by_key(keys, operand), operand),
    };
    device.launch_carrying(&len, shape, &runs.fold.by_runs(counter), |args, carry| {
        ReduceByKey {
            shape,
            packet_items: in_packets.map(|(_, packet_items)| packet_items),
            carry,
            counter,
            len: len.bind(args),
            heads: runs.heads.bind(args),
            keys: runs.keys.bind(args),
            values: runs.values.cast(leaves).bind(args),
            operand: operand.to_vec(),
            op: runs.fold.op.bind(args),
            run_keys: runs.run_keys.bind(args),
            run_values: runs.run_values.cast(leaves).bind(args),
            count: count.any_view().bind(args),
        }
    })?;
    Ok(count)
}

/// Numbers the runs, and has each unit fold a chunk of the values into its runs. No value passes between
/// units, so the code does not grow with their width as that of a scan does.
fn fold_runs_by_levels(device: &Primitives, runs: &RunFold, len: ItemCount) -> Result<Count> {
    let counter = counter_kind(len.bound());
    let ordinals = device.scratch(&[counter], len.bound())?.clip(len.view());
    device.scan(&len, &runs.heads.cast(&[counter]), None, &Fold::sum(counter), &ordinals)?;
    let run_numbers =
        ordinals.cast(&[Kind::U64]).transform(functor!(|ordinal: u64| ordinal - 1))?;
    device.fold_sorted_rows(&SortedRows {
        targets: &run_numbers.cast(&[counter]),
        rows: &positions(counter, len.bound()).clip(len.view()),
        items: &runs.values.cast(&runs.fold.kinds),
        width: 1,
        fold: runs.fold,
        overwrites: true,
        inout: &runs.run_values.cast(&runs.fold.kinds),
        inout_rows: &runs.run_values.item_count(),
    })?;
    let first_keys = Compaction {
        len,
        items: runs.keys.clone(),
        flags: runs.heads.clone(),
        flags_read_items: true,
    };
    device.compact(&first_keys, runs.run_keys, None)
}
