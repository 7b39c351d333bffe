//! Scans.

use impel_core::{Element, Kind, Result};
use impel_kernels::{Operator, Scan};
use impel_runtime::Vecs;
use impel_views::{Bind, Functor, Sink, View, ViewMut, constant};

use super::Span;
use super::carry::Fold;
use crate::Device;

#[impel_macros::spans]
impl Device {
    /// The running folds of the items by `op`: item `i` of the result folds items `0..=i`.
    ///
    /// `op` must be associative. It need not commute or have an identity, and the same input on
    /// the same device gives the same bits.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let x = gpu.upload(&[2u32, 1, 5, 3])?;
    /// assert_eq!(gpu.inclusive_scan(&x, Maximum)?.to_vec()?, [2, 2, 5, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cumsum", alias = "prefix_sum")]
    pub fn inclusive_scan<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        self.allocating::<T>(&items, &|out| self.scan_by(&items, None, op, out))
    }

    /// [`Self::inclusive_scan`] to `out`, which must be as long as `items`.
    pub fn inclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_by(&items, None, op, &out)
    }

    /// [`Self::inclusive_scan`] that replaces the items.
    pub fn inclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_by(&inout, None, op, &inout)
    }

    /// The running folds from `init`: item `i` of the result folds `init` and items `0..i`. See
    /// [`Self::inclusive_scan`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let sizes = gpu.upload(&[2u32, 1, 5, 3])?;
    /// assert_eq!(gpu.exclusive_scan(&sizes, 0, Plus)?.to_vec()?, [0, 2, 3, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        self.allocating::<T>(&items, &|out| self.scan_by(&items, Some(init), op, out))
    }

    /// [`Self::exclusive_scan`] to `out`, which must be as long as `items`.
    pub fn exclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_by(&items, Some(init), op, &out)
    }

    /// [`Self::exclusive_scan`] that replaces the items.
    pub fn exclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_by(&inout, Some(init), op, &inout)
    }

    fn scan_by<T: Element>(
        &self,
        input: &dyn Bind,
        init: Option<T>,
        op: impl Functor<(T, T), Output = T>,
        output: &dyn Bind,
    ) -> Result<()> {
        let fold = Fold {
            kinds: &T::LAYOUT.kinds(),
            op: &|args| op.function(args).map(Operator::Functor),
        };
        let init = init.map(|init| constant(init, 1));
        self.scan(Span(&(input, output)), input, init.as_ref().map(|init| init as _), fold, output)
    }

    /// Scans exclusively from the only item of `init` if there is one, and else inclusively.
    pub(super) fn scan(
        &self,
        len: Span,
        input: &dyn Bind,
        init: Option<&dyn Bind>,
        fold: Fold,
        output: &dyn Bind,
    ) -> Result<()> {
        let words = Kind::total_words(fold.kinds);
        let shape = self.tuning.staged(self.tuning.scan, words);
        self.launch_carrying(len, shape, fold, |args, carry| {
            Ok(Scan {
                shape,
                carry,
                len: len.bind(args)?,
                input: input.bind(args)?,
                op: (fold.op)(args)?,
                init: init.map(|init| init.bind(args)).transpose()?,
                output: output.bind(args)?,
            })
        })
    }
}
