//! Scans that start again at each run of equal keys.

use impel_core::{Element, Result};
use impel_runtime::Vecs;
use impel_views::{AnyView, Functor, Keys, Sink, View, ViewMut, erase};

use super::runs::heads;
use crate::Device;

#[impel_macros::calls]
impl Device {
    /// [`Self::inclusive_scan`] of the values in each run of equal [`Keys`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let keys = gpu.upload(&[7u32, 7, 2, 2, 2])?;
    /// assert_eq!(gpu.inclusive_scan_by_key(&keys, counter(1u32, 5), Plus)?.to_vec()?, [1, 3, 3, 7, 12]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan_by_key<T: Element>(
        &self,
        keys: impl Keys,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        let values = erase(&values)?;
        let pairs = AnyView::zip([&erase(keys.view())?, &values])?;
        self.allocating::<T>(&pairs, &|out| self.scan_runs(&keys, &values, None, op, out))
    }

    /// [`Self::inclusive_scan_by_key`] to `out`, which must be as long as `values`.
    pub fn inclusive_scan_by_key_into<T: Element>(
        &self,
        keys: impl Keys,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_runs(&keys, &erase(&values)?, None, op, &erase(&out)?)
    }

    /// [`Self::inclusive_scan_by_key`] that replaces the values.
    pub fn inclusive_scan_by_key_in_place<T: Element>(
        &self,
        keys: impl Keys,
        inout: impl ViewMut<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan_runs(&keys, &items, None, op, &items)
    }

    /// [`Self::exclusive_scan`] of the values in each run of equal [`Keys`], each from `init`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let keys = gpu.upload(&[7, 7, 2, 2, 2])?;
    /// let ranks = gpu.exclusive_scan_by_key(&keys, constant(1u32, 5), 0, Plus)?;
    /// assert_eq!(ranks.to_vec()?, [0, 1, 0, 1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan_by_key<T: Element>(
        &self,
        keys: impl Keys,
        values: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<Vecs<T>> {
        let values = erase(&values)?;
        let pairs = AnyView::zip([&erase(keys.view())?, &values])?;
        self.allocating::<T>(&pairs, &|out| self.scan_runs(&keys, &values, Some(init), op, out))
    }

    /// [`Self::exclusive_scan_by_key`] to `out`, which must be as long as `values`.
    pub fn exclusive_scan_by_key_into<T: Element>(
        &self,
        keys: impl Keys,
        values: impl View<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_runs(&keys, &erase(&values)?, Some(init), op, &erase(&out)?)
    }

    /// [`Self::exclusive_scan_by_key`] that replaces the values.
    pub fn exclusive_scan_by_key_in_place<T: Element>(
        &self,
        keys: impl Keys,
        inout: impl ViewMut<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        let items = erase(&inout)?;
        self.scan_runs(&keys, &items, Some(init), op, &items)
    }

    /// Scans each run: exclusively from `init` if there is one, and else inclusively.
    fn scan_runs<T: Element>(
        &self,
        keys: &impl Keys,
        values: &AnyView,
        init: Option<T>,
        op: impl Functor<(T, T)>,
        out: &AnyView,
    ) -> Result<()> {
        let init = init.map(|init| AnyView::constant(init, 1));
        self.primitives.scan_runs(&heads(keys)?, values, init.as_ref(), &op.erase_functor()?, out)
    }
}
