//! Searches for the first item of some sort, which stop once it is found.

use impel_core::{Args, Element, Error, Kind, RadixKey, Result};
use impel_kernels::unit::{Adjacent, Neighbours};
use impel_kernels::{Find, Finding, First, Sightings, Sought};
use impel_runtime::{Column, Count, Found, Scalar};
use impel_views::{Bind, Condition, Descending, Order, Plan, Sequence, View, constant};

use super::{BindPlan, Derived, Span, bound, equals, not, same};
use crate::Device;

/// The most tiles for one cube, which keeps its loop short.
const MAX_ROUNDS: usize = 1024;

#[impel_macros::spans]
impl Device {
    /// The first item that equals `value`, as in a sort.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.find(&gpu.upload(b"banana")?, b'n')?.read()?, Some((2, b'n')));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn find<T: RadixKey>(&self, items: impl View<Item = T>, value: T) -> Result<Found<T>> {
        self.find_if(items, equals(value))
    }

    /// The first item for which `condition` holds.
    ///
    /// The search stops soon after that item. It may have read some later ones by then, and a fault
    /// among those is reported.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let found = gpu.find_if(counter(10u32, 1000), functor!(|x: u32| x * x > 200))?;
    /// assert_eq!(found.read()?, Some((5, 15)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "position")]
    pub fn find_if<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Found<V::Item>> {
        let (flags, result) = (condition.flags(&items), Scalar::undefined(&self.context)?);
        let item = |args: &mut Args| items.bind(args).map(Finding::Item);
        self.first(Span(&(&items, &flags)), &flags, &item, &&result)?;
        Ok(Found::new(result))
    }

    /// The first item for which `condition` does not hold. See [`Self::find_if`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.find_if_not(counter(5, 9), functor!(|x: i32| x < 7))?.read()?, Some((2, 7)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn find_if_not<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Found<V::Item>> {
        self.find_if(&items, condition.flags(&items).transform(not))
    }

    /// The first position where two equally long views differ, as in a sort, and both items there.
    /// For an equality of your own, use [`Self::find_if_not`] on `(a, b)`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let found = gpu.mismatch(&gpu.upload(&[0, 1, 5])?, counter(0, 3))?;
    /// assert_eq!(found.read()?, Some((2, (5, 2))));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn mismatch<T: RadixKey>(
        &self,
        a: impl View<Item = T>,
        b: impl View<Item = T>,
    ) -> Result<Found<(T, T)>> {
        self.find_if_not((a, b), same)
    }

    /// The length of the longest start of the items that is sorted. It stops early, as
    /// [`Self::find_if`] does.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.is_sorted_until(&gpu.upload(&[1, 2, 2, 0, 3])?, Ascending)?.read()?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_sorted_until<V: View>(&self, items: V, order: impl Order<V::Item>) -> Result<Count> {
        let count = Count::undefined(&self.context)?;
        self.count_sorted(&items, &|args| order.plan(args), &&count)?;
        Ok(count)
    }

    /// How many items come before the first for which `condition` fails, by a binary search. It must
    /// fail for all items from there on.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// assert_eq!(gpu.partition_point(counter(0u32, 100), functor!(|x: u32| x * x < 50))?.read()?, 8);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn partition_point<V: View, M>(
        &self,
        items: V,
        condition: impl Condition<V::Item, M>,
    ) -> Result<Count> {
        let (flags, count) = (condition.flags(&items), Count::undefined(&self.context)?);
        let flags = (Span(&items), flags);
        self.search::<bool>(
            &flags,
            &constant(false, 1),
            &Descending,
            Sought::LowerBound(Kind::U64),
            &&count,
        )?;
        Ok(count)
    }

    /// Writes to `out` how many items come before the first that is out of order.
    pub(super) fn count_sorted(
        &self,
        items: &dyn Bind,
        order: BindPlan,
        out: &dyn Bind,
    ) -> Result<()> {
        self.first_descent(items, order, &|args| Span(items).bind(args).map(Finding::Position), out)
    }

    pub(super) fn first_descent(
        &self,
        items: &dyn Bind,
        order: BindPlan,
        finding: BindFinding,
        out: &dyn Bind,
    ) -> Result<()> {
        let plan = |args: &mut Args| {
            Ok(Plan::new(Adjacent(items.bind(args)?, Neighbours::Descent(order(args)?))))
        };
        self.first(Span(items), &Derived { like: items, plan: &plan }, finding, out)
    }

    /// Writes the `finding` of the first of `flags` that is set to `out`.
    pub(super) fn first(
        &self,
        len: Span,
        flags: &dyn Bind,
        finding: BindFinding,
        out: &dyn Bind,
    ) -> Result<()> {
        let shape = self.tuning.in_registers(self.tuning.find, 1);
        let most = u64::from(shape.tile()) << 31;
        Error::check_limit("items to search", bound(&len)? as u64, most)?;
        let tiles = shape.tiles(bound(&len)?);
        let cubes = tiles.min(self.tuning.resident_cubes).max(tiles.div_ceil(MAX_ROUNDS));
        let state = Column::zeroed_words(&self.context, 1 + cubes)?;
        let sightings = |args: &mut Args| {
            args.reach(bound(&len)?);
            Result::<_>::Ok(Sightings {
                state: state.slot(args)?,
                cubes: args.length(cubes),
                tile: shape.tile(),
            })
        };
        self.context.launch(cubes, |args| {
            Ok(Find {
                shape,
                len: len.bind(args)?,
                flags: flags.bind(args)?,
                sightings: sightings(args)?,
            })
        })?;
        let plan = |args: &mut Args| Ok(Plan::new(First(sightings(args)?, finding(args)?)));
        self.copy_erased(&Derived { like: out, plan: &plan }, out, usize::LAYOUT.words())
    }
}

type BindFinding<'a> = &'a dyn Fn(&mut Args) -> Result<Finding>;
