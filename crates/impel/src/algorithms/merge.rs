//! Merges.

use impel_core::{Args, Element, Result, Shape};
use impel_kernels::{Cut, Merge, Runs};
use impel_runtime::{Column, Vecs};
use impel_views::{Bind, Order, Sequence, Sink, View};

use super::carry::counter_kind;
use super::{BindPlan, Span, bound};
use crate::Device;

/// What a launch merges.
#[derive(Clone, Copy)]
pub struct Merging<'a> {
    /// How many items there are in all.
    pub len: Span<'a>,
    pub runs: &'a dyn Fn(&mut Args) -> Result<Runs>,
    pub order: BindPlan<'a>,
    pub shape: Shape,
}

/// Binds two views as runs. Their lengths are added on the device.
pub fn two_runs(a: &dyn Bind, b: &dyn Bind, args: &mut Args) -> Result<Runs> {
    args.reach(bound(a)?.saturating_add(bound(b)?));
    Ok(Runs::Two(a.bind(args)?, b.bind(args)?))
}

#[impel_macros::spans]
impl Device {
    /// The items of `a` and `b`, which must both be sorted by `order`, in that order. Of equal
    /// items, those of `a` come first.
    ///
    /// To move values with their keys, zip them and order them [`ByKey`](crate::ByKey).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 4, 4])?, gpu.upload(&[2u32, 4])?);
    /// assert_eq!(gpu.merge(&a, &b, Ascending)?.to_vec()?, [1, 2, 4, 4, 4]);
    ///
    /// let (a, b) = ((&a, constant(b'a', 3)), (&b, constant(b'b', 2)));
    /// let (_, sources) = gpu.merge(a, b, ByKey(Ascending))?;
    /// assert_eq!(sources.to_vec()?, b"abaab");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn merge<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.allocating::<T>(&(&a).chain(&b), &|out| {
            self.merge_two(&a, &b, T::LAYOUT.words(), &|args| order.plan(args), out)
        })
    }

    /// [`Self::merge`] to `out`, which must be as long as `a` and `b` together.
    pub fn merge_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.merge_two(&a, &b, T::LAYOUT.words(), &|args| order.plan(args), &out)
    }

    fn merge_two(
        &self,
        a: &dyn Bind,
        b: &dyn Bind,
        words: usize,
        order: BindPlan,
        out: &dyn Bind,
    ) -> Result<()> {
        let len = Span(&(Span(a).chain(Span(b)), out));
        let shape = self.tuning.staged(self.tuning.merge, words);
        self.merge_runs(Merging { len, runs: &|args| two_runs(a, b, args), order, shape }, out)
    }

    pub(super) fn merge_runs(&self, merging: Merging, out: &dyn Bind) -> Result<()> {
        let (Merging { len, runs, order, shape }, cuts) = (merging, self.cut(merging, false)?);
        self.context.launch(shape.tiles(bound(&len)?), |args| {
            let (len, runs, order) = (len.bind(args)?, runs(args)?, order(args)?);
            Ok(Merge { shape, len, runs, order, cuts: cuts.bind(args)?, output: out.bind(args)? })
        })
    }

    /// Where in its two runs each tile starts.
    pub(super) fn cut(&self, merging: Merging, is_balanced: bool) -> Result<Column> {
        let len = bound(&merging.len)?;
        let count = merging.shape.tiles(len) + 1;
        let cuts = Column::new(&self.context, vec![counter_kind(len); 2], count)?;
        self.context.launch(count.div_ceil(Cut::SHAPE.units as usize - 1), |args| {
            let (runs, order) = ((merging.runs)(args)?, (merging.order)(args)?);
            Ok(Cut {
                shape: Cut::SHAPE,
                tile: merging.shape.tile(),
                runs,
                order,
                is_balanced,
                cuts: cuts.bind(args)?,
            })
        })?;
        Ok(cuts)
    }
}
