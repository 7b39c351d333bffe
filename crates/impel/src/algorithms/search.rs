//! Searches for many needles in sorted items.

use impel_core::{Args, Element, Error, Primitive, Result};
use impel_kernels::Sought;
use impel_runtime::DeviceVec;
use impel_views::{Bind, BindOrder, Order, Sink, View};

use super::search_aids::Query;
use super::{Rank, bound};
use crate::Device;

#[impel_macros::spans]
impl Device {
    /// For each needle, how many items of `sorted` come before it: where it would go, before any
    /// that equal it.
    ///
    /// `sorted` must be sorted by `order`. If it is not, the results are unspecified but within
    /// `0..=len`. For a million needles or more, it may first index a sixteenth of the keys. Needles
    /// that are in order need no index, and are found several times sooner.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let sorted = gpu.upload(&[10u32, 20, 20, 30])?;
    /// let needles = gpu.upload(&[20, 5, 25])?;
    /// assert_eq!(gpu.lower_bound(&sorted, &needles, Ascending)?.to_vec()?, [1, 0, 3]);
    /// assert_eq!(gpu.upper_bound(&sorted, &needles, Ascending)?.to_vec()?, [3, 0, 3]);
    /// assert_eq!(gpu.binary_search(&sorted, &needles, Ascending)?.to_vec()?, [true, false, false]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "searchsorted")]
    pub fn lower_bound<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<DeviceVec<u32>> {
        self.allocating::<u32>(&needles, &|out| {
            self.search(&sorted, &needles, &order, Sought::LowerBound(u32::KIND), out)
        })
    }

    /// [`Self::lower_bound`] to `out`, which must be as long as `needles`.
    pub fn lower_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.search(&sorted, &needles, &order, Sought::LowerBound(R::KIND), &out)
    }

    /// For each needle, how many items of `sorted` come before it or equal it. See
    /// [`Self::lower_bound`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.upper_bound(&gpu.upload(&[1, 2, 2])?, counter(1, 2), Ascending)?.to_vec()?, [1, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn upper_bound<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<DeviceVec<u32>> {
        self.allocating::<u32>(&needles, &|out| {
            self.search(&sorted, &needles, &order, Sought::UpperBound(u32::KIND), out)
        })
    }

    /// [`Self::upper_bound`] to `out`, which must be as long as `needles`.
    pub fn upper_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.search(&sorted, &needles, &order, Sought::UpperBound(R::KIND), &out)
    }

    /// For each needle, whether an item of `sorted` equals it in `order`. See [`Self::lower_bound`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.binary_search(&gpu.upload(&[1, 3])?, counter(1, 2), Ascending)?.to_vec()?, [true, false]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn binary_search<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<DeviceVec<bool>> {
        self.allocating::<bool>(&needles, &|out| {
            self.search(&sorted, &needles, &order, Sought::Presence, out)
        })
    }

    /// [`Self::binary_search`] to `out`, which must be as long as `needles`.
    pub fn binary_search_into<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = bool>,
    ) -> Result<()> {
        self.search(&sorted, &needles, &order, Sought::Presence, &out)
    }

    /// [`Self::lower_bound`] and [`Self::upper_bound`] together: where the items that equal each
    /// needle start and end.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let sorted = gpu.upload(&[10u32, 20, 20, 30])?;
    /// let (starts, ends) = gpu.equal_range(&sorted, counter(20, 2), Ascending)?;
    /// assert_eq!((starts.to_vec()?, ends.to_vec()?), (vec![1, 3], vec![3, 3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn equal_range<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
    ) -> Result<(DeviceVec<u32>, DeviceVec<u32>)> {
        self.allocating::<(u32, u32)>(&needles, &|out| {
            self.search(&sorted, &needles, &order, Sought::EqualRange(u32::KIND), out)
        })
    }

    /// [`Self::equal_range`] to `out`, which must be as long as `needles`.
    pub fn equal_range_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = (R, R)>,
    ) -> Result<()> {
        self.search(&sorted, &needles, &order, Sought::EqualRange(R::KIND), &out)
    }

    pub(super) fn search<T>(
        &self,
        sorted: &dyn Bind,
        needles: &dyn Bind,
        order: &dyn BindOrder<T>,
        sought: Sought,
        out: &dyn Bind,
    ) -> Result<()> {
        check_haystack(bound(sorted)?, sought)?;
        bound(&(needles, out))?;
        let (key, order) = (order.key_layout(), &|args: &mut Args| order.plan(args));
        let query = Query { sorted, needles, order, key, sought, out };
        if self.search_aided(query)? { Ok(()) } else { self.run_search(query, None) }
    }
}

/// Checks that a search among at most `len` items has a result.
pub(super) fn check_haystack(len: usize, sought: Sought) -> Result<()> {
    use Sought::{Cdf, EqualRange, LowerBound, Quantile, UpperBound};
    match sought {
        LowerBound(u32::KIND) | UpperBound(u32::KIND) | EqualRange(u32::KIND) => {
            Error::check_limit("items to rank with `u32`", len as u64, u32::MAX.into())
        }
        Cdf(_) | Quantile(_) if len == 0 => {
            Err(Error::InvalidArgument("a distribution needs at least one key".into()))
        }
        _ => Ok(()),
    }
}
