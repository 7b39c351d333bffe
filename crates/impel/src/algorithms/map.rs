//! Algorithms that treat each item alone.

use impel_core::{Args, Element, Extent, Result, Shape};
use impel_kernels::{Map, Measure};
use impel_runtime::{Columns, Count, Vecs};
use impel_views::{Bind, Calls, Counts, Functor, Plan, Procedure, Sequence, Sink, View, ViewMut};

use super::{Derived, Span, bound};
use crate::Device;

#[impel_macros::spans]
impl Device {
    /// Stores a view's items in a new vector, or in a tuple of vectors if they are tuples. It waits
    /// only if the view's length is a [`Count`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (positions, items) = gpu.collect(counter(7u64, 3).rev().enumerate())?;
    /// assert_eq!(positions.to_vec()?, [0, 1, 2]);
    /// assert_eq!(items.to_vec()?, [9, 8, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect<V: View>(&self, items: V) -> Result<Vecs<V::Item>> {
        self.allocating::<V::Item>(&items, &|out| {
            self.copy_erased(&items, out, V::Item::LAYOUT.words())
        })
    }

    /// Writes a view's items to `out`, which must be as long.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut out = gpu.upload(&[0u32; 5])?;
    /// gpu.copy(counter(1, 3), out.slice_mut(..).step_by(2))?;
    /// assert_eq!(out.to_vec()?, [1, 0, 2, 0, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "uninitialized_copy", alias = "uninitialized_copy_n")]
    pub fn copy<V: View>(&self, items: V, out: impl Sink<Item = V::Item>) -> Result<()> {
        self.copy_erased(&items, &out, V::Item::LAYOUT.words())
    }

    /// Sets each `inout[i]` to `f((items[i], inout[i]))`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut y = gpu.upload(&[1.0f32, 2.0])?;
    /// gpu.update(constant(10.0, 2), &mut y, Multiplies)?;
    /// assert_eq!(y.to_vec()?, [10.0, 20.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn update<V: View, M: ViewMut>(
        &self,
        items: V,
        inout: M,
        f: impl Functor<(V::Item, M::Item), Output = M::Item>,
    ) -> Result<()> {
        self.copy_erased(&(items, &inout).transform(f), &inout, M::Item::LAYOUT.words())
    }

    /// Runs `procedure` once for each item, in no set order. It writes through its `&mut` captures:
    /// `out: &mut [T]` is a vector or any sink, and `counts: &mut [Atomic<T>]` a vector of `u32`,
    /// `i32` or `f32` with the relaxed operations of `std`'s atomics.
    ///
    /// If one item's run writes a position that another's reads or writes, and that is not atomic,
    /// the value is unspecified, unless all write the same.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (mut doubled, mut parities) = (gpu.upload(&[0u32; 5])?, gpu.upload(&[0u32; 2])?);
    /// let record = functor!([doubled: &mut [u32], parities: &mut [Atomic<u32>]] |i: u32| {
    ///     doubled[i] = 2 * i;
    ///     parities[i % 2].fetch_add(1);
    /// });
    /// gpu.for_each(counter(0, 5), record)?;
    /// assert_eq!((doubled.to_vec()?, parities.to_vec()?), (vec![0, 2, 4, 6, 8], vec![3, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// Other algorithms may run a functor any number of times, so they take none that writes:
    ///
    /// ```compile_fail,E0277
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut out = gpu.upload(&[0u32; 5])?;
    /// gpu.transform_in_place(&mut gpu.upload(&[1u32])?, functor!([out: &mut [u32]] |i: u32| { out[i] = 1; i }))?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn for_each<V: View>(&self, items: V, procedure: impl Procedure<V::Item>) -> Result<()> {
        let (item, len) = (V::Item::LAYOUT, bound(&items)?);
        let plan = |args: &mut Args| {
            Ok(Plan::new(Calls {
                len: args.length(len),
                procedure: procedure.procedure(args)?,
                item,
                numbered: false,
            }))
        };
        self.copy_first(Span(&items), &items, &Derived { like: &items, plan: &plan }, item.words())
    }

    pub(super) fn copy_erased(
        &self,
        input: &dyn Bind,
        output: &dyn Bind,
        words: usize,
    ) -> Result<()> {
        self.copy_first(Span(&(input, output)), input, output, words)
    }

    /// Copies the first `len` items, of `words` words each.
    pub(super) fn copy_first(
        &self,
        len: Span,
        input: &dyn Bind,
        output: &dyn Bind,
        words: usize,
    ) -> Result<()> {
        self.map(len, input, output, self.tuning.in_registers(self.tuning.map, words))
    }

    pub(super) fn map(
        &self,
        len: Span,
        input: &dyn Bind,
        output: &dyn Bind,
        shape: Shape,
    ) -> Result<()> {
        self.context.launch(shape.tiles(bound(&len)?), |args| {
            Ok(Map {
                shape,
                len: len.bind(args)?,
                input: input.bind(args)?,
                output: output.bind(args)?,
            })
        })
    }

    /// The plain form of a call whose result is as long as `like`.
    pub(super) fn allocating<T: Element>(
        &self,
        like: &dyn Bind,
        write: &dyn Fn(&dyn Bind) -> Result<()>,
    ) -> Result<Vecs<T>> {
        let columns = Columns::new(&self.context, T::LAYOUT, bound(like)?)?;
        write(&columns)?;
        Ok(columns.finish::<T>(self.exact_len(like)?))
    }

    /// A view's length. It waits if only the device knows that.
    pub(super) fn exact_len(&self, view: &dyn Bind) -> Result<usize> {
        if let Extent::Exact(len) = view.extent(Counts::Unread)? {
            return Ok(len);
        }
        let (count, shape) = (
            Count::undefined(&self.context)?,
            Shape { units: 32, items: 1, residents: 1, ahead: 0 },
        );
        self.context.launch(1, |args| {
            Ok(Measure { shape, len: view.bind(args)?, count: (&count).bind(args)? })
        })?;
        count.read()
    }
}
