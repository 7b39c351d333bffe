//! The view traits, and the adaptors that every view has.

use std::marker::PhantomData;

use impel_core::{Element, Integer, Number, Primitive, Result};

use crate::{
    CastTo, Chain, Cycle, Enumerate, EqualBy, Erase, Functor, Masked, Permutation, Pitched,
    RepeatEach, Reverse, Slice, SliceRange, StepBy, Strided, Transform, TransformBoth,
    TransformOutput,
};

/// Items at positions, on a device: what [`View`] and [`Sink`] have in common.
///
/// Adaptors are lazy. They fuse into the kernel of the call that consumes them, and that call
/// reports their errors, such as a range that passes the end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view",
    note = "pass `&vector` to read a `DeviceVec`, and `&mut vector` to write it"
)]
pub trait Sequence: Erase + Sized {
    /// The type of each item.
    type Item: Element;

    /// The items in `range`. Its ends are `usize`s, or values that only the device knows: `&Count`s,
    /// as in `slice(..&count)`, or `&Scalar`s of any integer type.
    #[doc(
        alias = "offset_iterator",
        alias = "copy_n",
        alias = "fill_n",
        alias = "for_each_n",
        alias = "generate_n",
        alias = "transform_n"
    )]
    fn slice<R: SliceRange>(self, range: R) -> Slice<Self, R::Endpoint> {
        Slice::new(self, range)
    }

    /// The items in `range`, for writing, with this view kept for later.
    fn slice_mut<R: SliceRange>(&mut self, range: R) -> Slice<&mut Self, R::Endpoint>
    where
        Self: Sink,
    {
        Slice::new(self, range)
    }

    /// The items from last to first.
    #[doc(alias = "reverse_iterator", alias = "reverse_copy")]
    fn rev(self) -> Reverse<Self> {
        Reverse(self)
    }

    /// Items `0`, `step`, `2 * step` and so on. A step of zero is an error.
    #[doc(alias = "strided_iterator")]
    fn step_by(self, step: usize) -> StepBy<Self> {
        StepBy { view: self, step }
    }

    /// The first `width` of every `pitch` items: a matrix without the padding after each row.
    fn pitched(self, width: usize, pitch: usize) -> Pitched<Self> {
        Pitched { view: self, width, pitch }
    }

    /// The items of a tensor of this `shape`, in row-major order, where a step along an axis moves by
    /// that axis's stride in this view. There may be up to eight axes. Slice first for an offset.
    ///
    /// It is an error if `shape` and `strides` differ in length, or reach past the end. Strides that
    /// name a position twice, such as the zero of a broadcast, can be read, and a call that would
    /// write through them is an error.
    #[doc(alias = "as_strided", alias = "transpose", alias = "broadcast")]
    fn strided(self, shape: &[usize], strides: &[usize]) -> Strided<Self> {
        Strided::new(self, shape, strides)
    }

    /// Each item `times` times in a row: item `i` is item `i / times` of this view.
    fn repeat_each(self, times: usize) -> RepeatEach<Self>
    where
        Self: View,
    {
        RepeatEach { view: self, times }
    }

    /// `len` items, which start again from the first whenever this view ends. An empty view is an
    /// error, unless `len` is zero.
    #[doc(alias = "tile")]
    fn cycle(self, len: usize) -> Cycle<Self>
    where
        Self: View,
    {
        Cycle { view: self, len }
    }

    /// The view whose item `i` is item `indices[i]` of this one. Reading it gathers, and writing it
    /// scatters.
    ///
    /// An index that is out of range reads zero or drops the write, and the next wait returns
    /// [`Error::OutOfBounds`](impel_core::Error::OutOfBounds). What a position holds after two
    /// writes in one call is unspecified.
    #[doc(alias = "permutation_iterator")]
    fn permute<I: View<Item: Integer>>(self, indices: I) -> Permutation<Self, I> {
        Permutation { view: self, indices }
    }

    /// These items, and then those of `next`.
    fn chain<N: Sequence<Item = Self::Item>>(self, next: N) -> Chain<Self, N> {
        Chain(self, next)
    }

    /// `f` of each item, computed each time that it is read.
    #[doc(
        alias = "map",
        alias = "transform_iterator",
        alias = "replace_copy",
        alias = "replace_copy_if",
        alias = "transform_reduce",
        alias = "transform_inclusive_scan",
        alias = "transform_exclusive_scan"
    )]
    fn transform<F: Functor<Self::Item>>(self, f: F) -> Transform<Self, F>
    where
        Self: View,
    {
        Transform { view: self, f }
    }

    /// Each number or `bool` as a `U`, by the rules of Rust's `as`: integers wrap, and a float
    /// saturates to an integer, with zero for a NaN. A cast to `f16` or `bf16` rounds to `f32` first.
    #[doc(alias = "astype")]
    fn cast<U: Number>(self) -> CastTo<Self, U>
    where
        Self: View,
        Self::Item: Primitive,
    {
        CastTo { view: self, item: PhantomData }
    }

    /// The sink that writes `f` of each item to this one.
    #[doc(alias = "transform_output_iterator")]
    fn transform_output<T: Element, F: Functor<T, Output = Self::Item>>(
        self,
        f: F,
    ) -> TransformOutput<Self, F, T>
    where
        Self: Sink,
    {
        TransformOutput { sink: self, write: f, item: PhantomData }
    }

    /// The view that reads `read` of each item, and stores `write` of each item that it is given.
    #[doc(alias = "transform_input_output_iterator")]
    fn transform_both<R, W>(self, read: R, write: W) -> TransformBoth<Self, R, W>
    where
        Self: ViewMut,
        R: Functor<Self::Item>,
        W: Functor<R::Output, Output = Self::Item>,
    {
        TransformBoth { view: self, read, write }
    }

    /// The sink that drops each write whose flag is `false`. A `copy` to it does not read those
    /// items.
    #[doc(
        alias = "transform_if",
        alias = "transform_if_n",
        alias = "gather_if",
        alias = "scatter_if"
    )]
    fn masked<F: View<Item = bool>>(self, flags: F) -> Masked<Self, F>
    where
        Self: Sink,
    {
        Masked { sink: self, flags }
    }

    /// These items as the keys of `unique` or of a `_by_key` call, where a run goes on while
    /// `equal(previous, next)` holds.
    fn equal_by<F>(self, equal: F) -> EqualBy<Self, F>
    where
        Self: View,
        F: Functor<(Self::Item, Self::Item), Output = bool>,
    {
        EqualBy { keys: self, equal }
    }

    /// Each item with its position: `(u32, Item)`.
    fn enumerate(self) -> Enumerate<Self>
    where
        Self: View,
    {
        Enumerate(self)
    }
}

/// A sequence that can be read. `&DeviceVec` is one, and so is a tuple of views: their zip.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view that can be read",
    note = "pass `&vector` to read a `DeviceVec`, and `upload` a `Vec` or a slice first; `discard()` can only be written"
)]
#[doc(alias = "zip_iterator")]
pub trait View: Sequence {
    /// Brings item `index`, which is below the length, to the host.
    #[doc(hidden)]
    fn fetch(&self, index: usize) -> Result<Self::Item>;

    /// Brings the items in `range`, which is within the length, to the host.
    #[doc(hidden)]
    fn fetch_range(&self, range: std::ops::Range<usize>) -> Result<Vec<Self::Item>> {
        range.map(|index| self.fetch(index)).collect()
    }
}

/// A sequence that can be written.
///
/// Only Impel's own types are sinks, since a type of your own could hold a shared borrow.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view that can be written",
    note = "pass `&mut vector` or `vector.slice_mut(..)` to write a `DeviceVec`"
)]
pub trait Sink: Sequence {
    #[doc(hidden)]
    const SEAL: Seal<Self>;
}

/// Proof that `S` has exclusive access to all that it writes. Safe code outside this crate cannot
/// make one.
pub struct Seal<S>(PhantomData<fn(S) -> S>);

impl<S> Seal<S> {
    /// For an adaptor that writes only through other sinks.
    pub(crate) const ADAPTOR: Self = Self(PhantomData);

    /// # Safety
    ///
    /// `S` must have exclusive access to the memory that its erased form writes.
    pub const unsafe fn vouch() -> Self {
        Self(PhantomData)
    }
}

/// A sequence that can be read and written, and that is never written with a position named
/// twice. `&mut DeviceVec` is one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be changed in place",
    note = "pass `&mut vector`; a `permute` may name a position twice, and `discard()` cannot be read"
)]
pub trait ViewMut: View + Sink {}

impl<V: View> Sequence for &V {
    type Item = V::Item;
}

impl<V: View> View for &V {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        V::fetch(self, index)
    }

    fn fetch_range(&self, range: std::ops::Range<usize>) -> Result<Vec<V::Item>> {
        V::fetch_range(self, range)
    }
}

impl<S: Sink> Sequence for &mut S {
    type Item = S::Item;
}

impl<S: Sink + View> View for &mut S {
    fn fetch(&self, index: usize) -> Result<S::Item> {
        S::fetch(self, index)
    }
}

impl<S: Sink> Sink for &mut S {
    const SEAL: crate::Seal<Self> = crate::Seal::ADAPTOR;
}

impl<S: ViewMut> ViewMut for &mut S {}

/// The exact length of a view. It waits for the device if the host does not know the length.
pub(crate) fn read_len(view: &impl Erase) -> Result<usize> {
    Ok(view.erase(crate::Counts::Read)?.bound())
}
