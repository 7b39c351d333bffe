//! Searches for many needles in sorted items.

use impel_core::{Element, Kind, Result};
use impel_kernels::SearchKind;
use impel_primitives::Query;
use impel_runtime::{DeviceVec, Vecs};
use impel_views::{Erase, Order, Sink, View, erase};

use super::Rank;
use crate::Device;

#[impel_macros::calls]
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
        self.searched::<T, u32>(&sorted, &needles, order, SearchKind::LowerBound(Kind::U32))
    }

    /// [`Self::lower_bound`] to `out`, which must be as long as `needles`.
    pub fn lower_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.search_into(&sorted, &needles, order, SearchKind::LowerBound(R::KIND), &out)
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
        self.searched::<T, u32>(&sorted, &needles, order, SearchKind::UpperBound(Kind::U32))
    }

    /// [`Self::upper_bound`] to `out`, which must be as long as `needles`.
    pub fn upper_bound_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = R>,
    ) -> Result<()> {
        self.search_into(&sorted, &needles, order, SearchKind::UpperBound(R::KIND), &out)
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
        self.searched::<T, bool>(&sorted, &needles, order, SearchKind::Presence)
    }

    /// [`Self::binary_search`] to `out`, which must be as long as `needles`.
    pub fn binary_search_into<T: Element>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = bool>,
    ) -> Result<()> {
        self.search_into(&sorted, &needles, order, SearchKind::Presence, &out)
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
        self.searched::<T, (u32, u32)>(&sorted, &needles, order, SearchKind::EqualRange(Kind::U32))
    }

    /// [`Self::equal_range`] to `out`, which must be as long as `needles`.
    pub fn equal_range_into<T: Element, R: Rank>(
        &self,
        sorted: impl View<Item = T>,
        needles: impl View<Item = T>,
        order: impl Order<T>,
        out: impl Sink<Item = (R, R)>,
    ) -> Result<()> {
        self.search_into(&sorted, &needles, order, SearchKind::EqualRange(R::KIND), &out)
    }

    /// The plain form of a search among items of type `T`, whose results are of type `R`.
    pub(super) fn searched<T, R: Element>(
        &self,
        sorted: &dyn Erase,
        needles: &dyn Erase,
        order: impl Order<T>,
        kind: SearchKind,
    ) -> Result<Vecs<R>> {
        let query = Query {
            sorted: &erase(sorted)?,
            needles: &erase(needles)?,
            order: &order.erase_order()?,
            kind,
        };
        self.allocating::<R>(query.needles, &|out| self.primitives.search(&query, out))
    }

    pub(super) fn search_into<T>(
        &self,
        sorted: &dyn Erase,
        needles: &dyn Erase,
        order: impl Order<T>,
        kind: SearchKind,
        out: &dyn Erase,
    ) -> Result<()> {
        let query = Query {
            sorted: &erase(sorted)?,
            needles: &erase(needles)?,
            order: &order.erase_order()?,
            kind,
        };
        self.primitives.search(&query, &erase(out)?)
    }
}
