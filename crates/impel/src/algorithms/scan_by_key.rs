//! Scans that start again at each run of equal keys.

use impel_core::{Args, Element, Kind, Result};
use impel_kernels::Operator;
use impel_kernels::unit::Restarts;
use impel_runtime::Vecs;
use impel_views::{Bind, Functor, Keys, Plan, Sink, View, ViewMut, constant, discard};

use super::carry::Fold;
use super::runs::Heads;
use super::{Derived, Span};
use crate::Device;

#[impel_macros::spans]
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
        self.allocating::<T>(&(keys.view(), &values), &|out| {
            self.scan_runs(&Heads(&keys), &values, None, op, out)
        })
    }

    /// [`Self::inclusive_scan_by_key`] to `out`, which must be as long as `values`.
    pub fn inclusive_scan_by_key_into<T: Element>(
        &self,
        keys: impl Keys,
        values: impl View<Item = T>,
        op: impl Functor<(T, T), Output = T>,
        out: impl Sink<Item = T>,
    ) -> Result<()> {
        self.scan_runs(&Heads(&keys), &values, None, op, &out)
    }

    /// [`Self::inclusive_scan_by_key`] that replaces the values.
    pub fn inclusive_scan_by_key_in_place<T: Element>(
        &self,
        keys: impl Keys,
        inout: impl ViewMut<Item = T>,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_runs(&Heads(&keys), &inout, None, op, &inout)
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
        self.allocating::<T>(&(keys.view(), &values), &|out| {
            self.scan_runs(&Heads(&keys), &values, Some(init), op, out)
        })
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
        self.scan_runs(&Heads(&keys), &values, Some(init), op, &out)
    }

    /// [`Self::exclusive_scan_by_key`] that replaces the values.
    pub fn exclusive_scan_by_key_in_place<T: Element>(
        &self,
        keys: impl Keys,
        inout: impl ViewMut<Item = T>,
        init: T,
        op: impl Functor<(T, T), Output = T>,
    ) -> Result<()> {
        self.scan_runs(&Heads(&keys), &inout, Some(init), op, &inout)
    }

    /// Scans each run that `heads` marks: exclusively from `init` if there is one.
    pub(super) fn scan_runs<T: Element>(
        &self,
        heads: &dyn Bind,
        values: &dyn Bind,
        init: Option<T>,
        op: impl Functor<(T, T), Output = T>,
        out: &dyn Bind,
    ) -> Result<()> {
        let kinds = [vec![Kind::Bool], T::LAYOUT.kinds()].concat();
        let fold = Fold { kinds: &kinds, op: &|args| op.function(args).map(Operator::Runs) };
        let (len, output) = (Span(&(heads, values, out)), (discard::<bool>(), out));
        let Some(init) = init else { return self.scan(len, &(heads, values), None, fold, &output) };
        let plan = |args: &mut Args| {
            Ok(Plan::new(Restarts {
                heads: heads.bind(args)?,
                values: values.bind(args)?,
                init: constant(init, 1).bind(args)?,
            }))
        };
        self.scan(
            len,
            &Derived { like: values, plan: &plan },
            Some(&constant((true, init), 1)),
            fold,
            &output,
        )
    }
}
