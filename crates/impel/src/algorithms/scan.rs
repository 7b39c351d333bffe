//! Scans.

use impel_core::{Element, Result};
use impel_runtime::Vecs;
use impel_views::{AnyView, Functor, Sink, View, ViewMut, erase};

use crate::Device;

#[impel_macros::calls]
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
        let items = erase(&items)?;
        self.allocating::<T>(&items, &|out| self.scan(&items, None, op, out))
    }

    /// [`Self::inclusive_scan`] to `out`, which must be as long as `items`.
    pub fn inclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan(&erase(&items)?, None, op, &erase(&out)?)
    }

    /// [`Self::inclusive_scan`] that replaces the items.
    pub fn inclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan(&items, None, op, &items)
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
        let items = erase(&items)?;
        self.allocating::<T>(&items, &|out| self.scan(&items, Some(init), op, out))
    }

    /// [`Self::exclusive_scan`] to `out`, which must be as long as `items`.
    pub fn exclusive_scan_into<T: Element>(
        &self,
        items: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan(&erase(&items)?, Some(init), op, &erase(&out)?)
    }

    /// [`Self::exclusive_scan`] that replaces the items.
    pub fn exclusive_scan_in_place<T: Element>(
        &self,
        inout: impl ViewMut<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan(&items, Some(init), op, &items)
    }

    /// Scans exclusively from `init` if there is one, and else inclusively.
    fn scan<T: Element>(
        &self,
        items: &AnyView,
        init: Option<T>,
        op: impl Functor<(T, T)>,
        out: &AnyView,
    ) -> Result<()> {
        let init = init.map(|init| AnyView::constant(init, 1));
        self.primitives.scan_by(items, init.as_ref(), &op.erase_functor()?, out)
    }
}
