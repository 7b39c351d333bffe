//! Set operations on sorted items, which may have duplicates.

use impel_core::{Args, Element, Result};
use impel_kernels::{Keep, Operator, SetOperation};
use impel_runtime::{Column, Columns, Count, Vecs};
use impel_views::{Bind, BindOrder, Order, Sequence, Sink, View};

use super::carry::{Fold, counter_kind};
use super::merge::{Merging, two_runs};
use super::{Clip, Span, bound};
use crate::Device;

const UNION: Keep = Keep { only_a: true, matched: true, only_b: true };
const INTERSECTION: Keep = Keep { only_a: false, matched: true, only_b: false };
const DIFFERENCE: Keep = Keep { only_a: true, matched: false, only_b: false };
const SYMMETRIC_DIFFERENCE: Keep = Keep { only_a: true, matched: false, only_b: true };

/// The cuts, the carry, the count and the faults.
const OWN_BUFFERS: usize = 4;

#[impel_macros::spans]
impl Device {
    /// The items of `a`, and those of `b` that have no match in `a`, in `order`.
    ///
    /// In all set operations both views must be sorted by `order`, and the `k`th copy of an item in
    /// `a` matches the `k`th copy in `b`. They wait, and keep memory, as [`Self::copy_if`] does. To
    /// move values with their keys, zip them and order them [`ByKey`](crate::ByKey).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_union(&a, &b, Ascending)?.to_vec()?, [1, 1, 1, 2, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_union<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined(&a, &b, &order, UNION)
    }

    /// [`Self::set_union`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_union_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        self.combine(&a, &b, &order, UNION, &out)
    }

    /// The items of `a` that have a match in `b`. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_intersection(&a, &b, Ascending)?.to_vec()?, [1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_intersection<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined(&a, &b, &order, INTERSECTION)
    }

    /// [`Self::set_intersection`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_intersection_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        self.combine(&a, &b, &order, INTERSECTION, &out)
    }

    /// The items of `a` that have no match in `b`. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_difference(&a, &b, Ascending)?.to_vec()?, [1, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_difference<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined(&a, &b, &order, DIFFERENCE)
    }

    /// [`Self::set_difference`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_difference_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        self.combine(&a, &b, &order, DIFFERENCE, &out)
    }

    /// The items of either view that have no match in the other. See [`Self::set_union`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (a, b) = (gpu.upload(&[1u32, 1, 1, 2])?, gpu.upload(&[1u32, 2, 2, 3])?);
    /// assert_eq!(gpu.set_symmetric_difference(&a, &b, Ascending)?.to_vec()?, [1, 1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_symmetric_difference<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<Vecs<T>> {
        self.combined(&a, &b, &order, SYMMETRIC_DIFFERENCE)
    }

    /// [`Self::set_symmetric_difference`] to the start of `out`, as [`Self::copy_if_into`] writes.
    pub fn set_symmetric_difference_into<T: Element>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = T>,
    ) -> Result<Count> {
        self.combine(&a, &b, &order, SYMMETRIC_DIFFERENCE, &out)
    }

    fn combined<T: Element>(
        &self,
        a: &dyn Bind,
        b: &dyn Bind,
        order: &dyn BindOrder<T>,
        keep: Keep,
    ) -> Result<Vecs<T>> {
        let (in_a, in_b) = (bound(a)?, bound(b)?);
        let most = match keep {
            INTERSECTION => in_a.min(in_b),
            DIFFERENCE => in_a,
            _ => in_a.saturating_add(in_b),
        };
        let out = Columns::new(&self.context, T::LAYOUT, most)?;
        let count = self.combine(a, b, order, keep, &out)?.read()?;
        // Views that are not sorted can give more.
        Ok(out.finish::<T>(count.min(most)))
    }

    /// Two sets of keys and values have more vectors than a weak device can bind. There each set is
    /// first copied to one.
    fn combine<T: Element>(
        &self,
        a: &dyn Bind,
        b: &dyn Bind,
        order: &dyn BindOrder<T>,
        keep: Keep,
        out: &dyn Bind,
    ) -> Result<Count> {
        let mut args = self.context.args();
        for view in [a, b, out] {
            bound(view).and_then(|_| view.bind(&mut args))?;
        }
        order.plan(&mut args)?;
        if args.buffers.len() + OWN_BUFFERS <= self.capabilities().max_bindings as usize {
            return self.launch_set_operation(a, b, order, keep, out);
        }
        let pack = |view: &dyn Bind| {
            let column = Column::new(&self.context, T::LAYOUT.kinds(), bound(view)?)?;
            self.copy_first(Span(view), view, &column, T::LAYOUT.words()).map(|()| column)
        };
        self.launch_set_operation(&Clip(&pack(a)?, a), &Clip(&pack(b)?, b), order, keep, out)
    }

    fn launch_set_operation<T: Element>(
        &self,
        a: &dyn Bind,
        b: &dyn Bind,
        order: &dyn BindOrder<T>,
        keep: Keep,
        out: &dyn Bind,
    ) -> Result<Count> {
        let (len, words) = (Span(&Span(a).chain(Span(b))), T::LAYOUT.words());
        let (shape, counter) =
            (self.tuning.staged(self.tuning.set_operation, words), counter_kind(bound(&len)?));
        let (runs, order) =
            (|args: &mut Args| two_runs(a, b, args), |args: &mut Args| order.plan(args));
        let cuts = self.cut(Merging { len, runs: &runs, order: &order, shape }, true)?;
        let count = Count::undefined(&self.context)?;
        self.launch_carrying(
            len,
            shape,
            Fold { kinds: &[counter], op: &|_| Ok(Operator::Add) },
            |args, carry| {
                Ok(SetOperation {
                    shape,
                    carry,
                    counter,
                    keep,
                    len: len.bind(args)?,
                    runs: runs(args)?,
                    cuts: cuts.bind(args)?,
                    order: order(args)?,
                    output: out.bind(args)?,
                    count: (&count).bind(args)?,
                })
            },
        )?;
        Ok(count)
    }
}
