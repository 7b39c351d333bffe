//! Views and keys that change from one launch to the next give unspecified items, and nothing worse.
//! `scripts/sanitize` runs these under a memory checker.

use std::cell::Cell;

use impel::__private::{AnyView, Counts, Erase};
use impel::kernel::DefineView;
use impel::prelude::*;
use impel::{Error, Result};

use crate::common::*;

const LEN: usize = 30_011;
const MARGIN: usize = 5_000;
const GUARD: u32 = 0xdead_beef;

/// Other numbers below `limit` in each launch, as in an imported buffer that its owner keeps writing.
#[derive(Clone, Copy)]
struct Changing {
    len: usize,
    limit: u32,
}

impl Sequence for Changing {
    type Item = u32;
}

impl View for Changing {
    fn fetch(&self, _: usize) -> Result<u32> {
        Ok(0)
    }
}

impl Erase for Changing {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        thread_local!(static LAUNCHES: Cell<u32> = const { Cell::new(0) });
        let Self { len, limit } = *self;
        let draw = move |seed: u32| {
            // Every third launch sees only the largest number.
            let item = functor!([seed: u32, limit: u32] |i: u32| {
                if seed % 3 == 0 { limit - 1 } else { ((i + seed) * 0x9e37_79b9).rotate_left(seed) % limit }
            });
            counter(0u32, len).transform(item).erase(counts)
        };
        Ok(draw(0)?.adapt(move |_, args| {
            LAUNCHES.set(LAUNCHES.get() + 1);
            draw(LAUNCHES.get()).unwrap().bind(args)
        }))
    }
}

/// Runs `call` on the middle of a vector, three times with each size of tile, and checks the ends.
fn stays_inside<R>(call: impl Fn(&Device, &mut DeviceVec<u32>) -> Result<R>) {
    for gpu in [gpu(), gpu_with_tiny_tiles()] {
        for _ in 0..3 {
            let guard = constant(GUARD, MARGIN);
            let mut x = gpu.collect(guard.chain(counter(0, LEN)).chain(guard)).unwrap();
            let outcomes = [call(&gpu, &mut x).map(drop), gpu.sync(), gpu.sync()];
            for error in outcomes.into_iter().filter_map(Result::err) {
                assert!(!matches!(error, Error::Backend(_) | Error::DeviceLost(_)), "{error}");
            }
            let items = x.to_vec().unwrap();
            assert!(items[..MARGIN].iter().chain(&items[MARGIN + LEN..]).all(|&x| x == GUARD));
        }
    }
}

fn middle(x: &mut DeviceVec<u32>) -> impl ViewMut<Item = u32> {
    x.slice_mut(MARGIN..MARGIN + LEN)
}

fn changing(limit: u32) -> Changing {
    Changing { len: LEN, limit }
}

#[test]
fn sorts_by_a_changing_key() {
    let table = changing(u32::MAX);
    let key = functor!([table: [u32]] |x: u32| table[x % LEN as u32]);
    let before = functor!([table: [u32]] |a: u32, b: u32| table[a % 99] < table[b % 99]);
    stays_inside(|gpu, x| gpu.sort(middle(x), Ascending.on(key)));
    stays_inside(|gpu, x| gpu.sort(middle(x), By(before)));
    stays_inside(|gpu, x| gpu.argsort_into(table, Ascending, middle(x)));
    stays_inside(|gpu, x| gpu.segmented_sort(middle(x), rows(LEN), Ascending.on(key)));
}

#[test]
fn selections_and_merges_of_changing_items() {
    let items = changing(1_000);
    let half = Changing { len: LEN / 2, ..items };
    stays_inside(|gpu, _| gpu.top_k(items, 700, Descending));
    stays_inside(|gpu, _| gpu.nth_element(items, 20_000, Ascending));
    stays_inside(|gpu, x| gpu.merge_into(half, half.chain(constant(1, 1)), Ascending, middle(x)));
    stays_inside(|gpu, x| gpu.set_union_into(items, items, Ascending, middle(x)));
    stays_inside(|gpu, x| {
        gpu.lower_bound_into(items, items, Ascending, middle(x))?;
        aiding_every_search(gpu).lower_bound_into(items, items, Ascending, middle(x))
    });
}

#[test]
fn compactions_by_changing_flags() {
    let flags = changing(2).transform(functor!(|x: u32| x == 1));
    stays_inside(|gpu, x| gpu.copy_if_into(counter(0, LEN), flags, middle(x)));
    stays_inside(|gpu, x| gpu.partition_in_place(middle(x), flags));
    stays_inside(|gpu, x| {
        gpu.reduce_by_key_into(changing(2), changing(9), Plus, discard(), middle(x))
    });
}

#[test]
fn changing_counts_offsets_and_indices() {
    let starts = Changing { len: 300, limit: LEN as u32 + 100 };
    stays_inside(|gpu, x| gpu.expand_into(changing(4), middle(x), discard()));
    stays_inside(|gpu, x| gpu.segmented_sort(middle(x), offsets(starts), Descending));
    stays_inside(|gpu, x| {
        gpu.segmented_inclusive_scan_into(changing(9), offsets(starts), Plus, middle(x))
    });
    let few_starts = || offsets(Changing { len: 3, ..starts });
    stays_inside(|gpu, _| gpu.segmented_nth_element(changing(9), few_starts(), 5_000, Ascending));
    stays_inside(|gpu, x| {
        gpu.segmented_top_k_into(
            changing(9),
            few_starts(),
            5_000,
            Ascending,
            middle(x),
            discard::<u32>(),
        )
    });
    stays_inside(|gpu, x| gpu.scatter_reduce(changing(9), changing(40_000), Plus, middle(x)));
    stays_inside(|gpu, _| gpu.histogram(changing(1_000), edges(starts)));
}

/// A view that is much longer, or much shorter, each time that it is defined.
#[derive(Clone, Copy, View)]
struct Resizing<'a>(&'a Cell<usize>);

impl DefineView for Resizing<'_> {
    type Item = u32;

    fn define(&self) -> Result<impl View<Item = u32>> {
        let turn = self.0.replace(self.0.get() + 1);
        Ok(counter(0, [LEN, 9, 40 * LEN, LEN, 3 * LEN][turn % 5]).rev())
    }
}

#[test]
fn a_view_whose_length_changes() {
    let turns = Cell::new(0);
    let view = Resizing(&turns);
    stays_inside(|gpu, x| gpu.inclusive_scan_into(view, Plus, middle(x)));
    stays_inside(|gpu, x| gpu.argsort_into(view, Ascending, middle(x)));
    stays_inside(|gpu, _| gpu.collect(view));
    stays_inside(|gpu, _| gpu.unique(view));
}

#[test]
fn an_empty_vector_captured_as_a_scalar_is_out_of_bounds() -> Result<()> {
    let gpu = gpu();
    let empty = gpu.upload::<u32>(&[])?;
    let read = functor!([empty: &DeviceVec<u32>] |x: u32| x + empty);
    assert_eq!(gpu.collect(counter(0, 1).transform(read))?.to_vec(), Err(Error::OutOfBounds));
    Ok(())
}
