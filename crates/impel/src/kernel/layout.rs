//! The Eytzinger layout.

use impel_core::{Error, Extent, Integer, Result};
use impel_kernels::unit::eytzinger::LaidOut;
use impel_views::{AnyView, Counts, Erase, Plan, Seal, Sequence, Sink, View, ViewMut};

use super::bridge::everywhere;

everywhere! { impel_kernels::unit::eytzinger:
    /// Where the item of `rank` lies in the [`eytzinger`] layout of `len` items, in constant time.
    /// A rank that is not below `len` is outside the domain.
    fn eytzinger_position<T: Integer>(rank: T, len: T) -> T;

    /// The inverse of [`eytzinger_position`](eytzinger_position()), also in constant time.
    fn eytzinger_rank<T: Integer>(position: T, len: T) -> T;
}

/// The view that [`eytzinger`] makes.
#[derive(Clone, Copy, Debug)]
#[must_use = "views are lazy"]
pub struct Eytzinger<V>(V);

/// Sorted items in the Eytzinger layout: their binary search tree, level by level from the root.
/// The children of position `p` are `2p + 1` and `2p + 2`. Any length works.
///
/// It is a permutation that names each position once, so it can be written too, which undoes it.
///
/// ```
/// use impel::kernel::{eytzinger, eytzinger_lower_bound};
/// use impel::prelude::*;
///
/// let tree = Device::open()?.collect(eytzinger(counter(10u32, 6)))?.to_vec()?;
/// assert_eq!(tree, [13, 11, 15, 10, 12, 14]);
/// assert_eq!(eytzinger_lower_bound(&tree, 14, Ascending), 4);
/// # Ok::<(), impel::Error>(())
/// ```
pub fn eytzinger<V: Sequence>(sorted: V) -> Eytzinger<V> {
    Eytzinger(sorted)
}

impl<V: Sequence> Sequence for Eytzinger<V> {
    type Item = V::Item;
}

impl<V: View> View for Eytzinger<V> {
    fn fetch(&self, index: usize) -> Result<V::Item> {
        self.0.fetch(eytzinger_rank(index, self.erase(Counts::Read)?.bound()))
    }
}

impl<V: Sink> Sink for Eytzinger<V> {
    // SAFETY: it writes only through `V`.
    const SEAL: Seal<Self> = unsafe { Seal::vouch() };
}

impl<V: ViewMut> ViewMut for Eytzinger<V> {}

impl<V: Erase> Erase for Eytzinger<V> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        let sorted = self.0.erase(counts)?;
        if let Extent::Endless(_) = sorted.extent() {
            let why =
                "the Eytzinger layout needs a length, and `discard()` has none; slice it first";
            return Err(Error::InvalidArgument(why.into()));
        }
        Ok(sorted.adapt(|sorted, _| Plan::new(LaidOut(sorted))))
    }
}
