//! How a selection narrows the items down.

use impel_core::{Args, Extent, Kind, Result};
use impel_kernels::unit::{Against, Candidates, Narrowed, SELECT_BITS, SelectDigit};
use impel_kernels::{Operator, RadixKeys};
use impel_runtime::{Column, Count, DeviceVec};
use impel_views::{Ascending, Bind, Counts, KeyBits, Plan, Sequence, constant, counter, discard};

use super::Selection;
use crate::Device;
use crate::algorithms::carry::{Fold, counter_kind};
use crate::algorithms::compact::Flagged;
use crate::algorithms::sort_order::{SortOrder, StoredKeys};
use crate::algorithms::{Clip, Derived, Span, Typed, bound, untyped};
use crate::prelude::functor;

/// Tiles are ruled out first only if that leaves at most one item in this many.
const WORTH_PRUNING: usize = 4;

/// What a radix selection finds: a key, and a rank among the items that have it.
struct Goal {
    rank: Count,
    key: Column,
}

impl Goal {
    fn view(&self) -> impl Bind {
        (&self.rank, &self.key)
    }
}

/// Items with these leaves, and their order.
#[derive(Clone, Copy)]
struct Pool<'a> {
    items: &'a dyn Bind,
    kinds: &'a [Kind],
    order: &'a dyn SortOrder,
}

/// Runs `work` with the view of the radix keys.
fn with_keys<R>(
    selection: Selection,
    bits: &KeyBits,
    work: impl FnOnce(&dyn Bind) -> Result<R>,
) -> Result<R> {
    let (Selection { items, order, .. }, words) = (selection, bits.words as usize);
    let plan = |args: &mut Args| {
        Ok(Plan::new(RadixKeys { items: items.bind(args)?, order: order.plan(args)?, words }))
    };
    work(&Derived { like: items, plan: &plan })
}

impl Device {
    /// The positions of the first `k` items, in their order. `k` is at most the bound on their number.
    pub(super) fn best_positions(&self, selection: Selection, k: usize) -> Result<DeviceVec<u64>> {
        match selection.order.bits()? {
            _ if k == 0 => self.scratch(0),
            None => self.best(
                Pool {
                    items: selection.items,
                    kinds: &selection.item.kinds(),
                    order: selection.order,
                },
                k,
            ),
            Some(bits) => with_keys(selection, &bits, |keys| {
                let order = StoredKeys(bits.clone());
                self.best(Pool { items: keys, kinds: &order.before(&[]), order: &order }, k)
            }),
        }
    }

    /// Writes the position of the item of rank `n` to `out`, if there is one.
    pub(super) fn select_nth(
        &self,
        selection: Selection,
        bits: KeyBits,
        n: usize,
        out: &dyn Bind,
    ) -> Result<()> {
        with_keys(selection, &bits, |keys| {
            let goal = self.find_key(keys, &bits, n)?;
            let before = untyped(discard::<u64>()).slice(..bound(keys)?).slice(..&goal.rank);
            self.positions_of(keys, &goal, true, &before.chain(untyped(out))).map(drop)
        })
    }

    /// The first `k` items lie in the `k` tiles whose own first items come first, so one reading rules
    /// out all other tiles.
    fn best(&self, pool: Pool, k: usize) -> Result<DeviceVec<u64>> {
        let Pool { items, kinds, order } = pool;
        let fold = Fold { kinds, op: &|args| order.plan(args).map(Operator::First) };
        let tile = self.fold_shape(fold).tile() as usize;
        let len = match items.extent(Counts::Unread)? {
            Extent::Exact(len) if len / tile / WORTH_PRUNING >= k => len,
            _ => return self.best_of_all(pool, k),
        };
        let (tiles, whole) = (len / tile, len / tile * tile);
        let leaders = Column::new(&self.context, kinds.to_vec(), tiles)?;
        self.fold_tiles(Span(&constant((), whole)), items, None, fold, &leaders)?;
        let mut chosen = self.best_of_all(Pool { items: &leaders, ..pool }, k)?;
        self.sort(&mut chosen, Ascending.bits(..=tiles.ilog2()))?;

        let size = tile as u32;
        let in_chosen = functor!([chosen: [u64], size: u32] |i: u64| chosen[i / size as u64] * size as u64 + i % size as u64);
        let left =
            counter(0, k * tile).transform(in_chosen).chain(counter(whole as u64, len - whole));
        let survivors = Column::new(&self.context, kinds.to_vec(), bound(&left)?)?;
        self.copy_erased(&untyped(items).permute(left), &survivors, Kind::total_words(kinds))?;
        self.gather(left, &self.best_of_all(Pool { items: &survivors, ..pool }, k)?)
    }

    fn best_of_all(&self, pool: Pool, k: usize) -> Result<DeviceVec<u64>> {
        let (Pool { items, kinds, order }, len) = (pool, bound(pool.items)?);
        let Some(bits) = order.bits()?.filter(|_| k < len) else {
            let mut all = self.scratch(len)?;
            self.sort_positions::<u64>(items, kinds.to_vec(), order, &&all)?;
            all.truncate(k);
            return Ok(all);
        };
        let (goal, best) = (self.find_key(items, &bits, k - 1)?, self.scratch::<u64>(k)?);
        let below = self.positions_of(items, &goal, false, &&best)?;
        self.positions_of(items, &goal, true, &best.slice(&below..))?;

        let (taken, keys) = (
            Typed::<u64, _>::new(Clip(&best, items)),
            Column::new(&self.context, kinds.to_vec(), k)?,
        );
        self.copy_first(Span(&taken), &untyped(items).permute(taken), &keys, kinds.len())?;
        self.sort_in_place(&(&keys, taken), &[kinds, &[Kind::U64]].concat(), order, None)?;
        Ok(best)
    }

    /// Writes the positions of the keys that equal the goal's, or else are below it, to `out`.
    fn positions_of(
        &self,
        keys: &dyn Bind,
        goal: &Goal,
        equal: bool,
        out: &dyn Bind,
    ) -> Result<Count> {
        let plan = |args: &mut Args| {
            Ok(Plan::new(Against {
                keys: keys.bind(args)?,
                goal: goal.view().bind(args)?,
                equal: args.uniform(equal),
            }))
        };
        self.compact(
            Flagged::new(&counter(0u64, bound(keys)?), &Derived { like: keys, plan: &plan }),
            out,
            None,
        )
    }

    /// Finds the key of `rank`, with one histogram for each digit that has live bits.
    fn find_key(&self, keys: &dyn Bind, bits: &KeyBits, rank: usize) -> Result<Goal> {
        let words = bits.words as usize;
        let goal = Goal {
            rank: Count::undefined(&self.context)?,
            key: Column::zeroed(&self.context, vec![Kind::U32; words], 1)?,
        };
        self.copy_erased(&constant(rank, 1), &&goal.rank, 2)?;
        let (kind, mut masks) = (counter_kind(bound(keys)?), vec![(0u32, 0u32); words]);
        for (word, first_bit) in (0..bits.words).rev().map(|word| 32 * word).enumerate() {
            let [low, mut high] =
                [bits.live.start, bits.live.end].map(|bit| bit.saturating_sub(first_bit).min(32));
            while high > low {
                let shift = high.saturating_sub(SELECT_BITS).max(low);
                masks[word].1 = ((1 << (high - shift)) - 1) << shift;
                let digit = |args: &mut Args| SelectDigit {
                    masks: masks.iter().map(|&pair| args.uniform(pair)).collect(),
                    shift: args.uniform(shift),
                };
                let plan = |args: &mut Args| {
                    Ok(Plan::new(Candidates {
                        keys: keys.bind(args)?,
                        goal: goal.view().bind(args)?,
                        digit: digit(args),
                    }))
                };
                let totals =
                    self.count_bins(&Derived { like: keys, plan: &plan }, 1 << (high - shift))?;
                self.scan(
                    Span(&totals),
                    &totals,
                    None,
                    Fold { kinds: &[kind], op: &|_| Ok(Operator::Add) },
                    &totals,
                )?;
                let plan = |args: &mut Args| {
                    Ok(Plan::new(Narrowed {
                        totals: totals.bind(args)?,
                        goal: goal.view().bind(args)?,
                        digit: digit(args),
                    }))
                };
                self.copy_erased(
                    &Derived { like: &goal.key, plan: &plan },
                    &goal.view(),
                    words + 2,
                )?;
                (masks[word], high) = ((masks[word].0 | masks[word].1, 0), shift);
            }
        }
        Ok(goal)
    }
}
