//! How sorts and searches compare items.

mod adaptors;
mod any_order;
mod plan;
mod radix;
mod tuple;

use std::ops::{Bound, Range, RangeBounds};

pub use adaptors::{By, ByKey};
pub use any_order::AnyOrder;
use impel_core::{Element, Error, Kind, Layout, RadixKey, Result, encode};
pub use plan::{Comparer, OrderPlan};
pub use radix::Radix;

use crate::{Functor, Identity};

/// A way to compare items of type `T`: [`Ascending`] or [`Descending`], with or without `.on(key)`
/// and `.bits(range)`, or [`By`] a comparator, or any of those in [`ByKey`].
///
/// A tuple of two to eight orders, such as `(Descending, Ascending)`, orders tuples: by their first
/// fields in the first order, then by their second fields in the second, and so on. A sort by it is a
/// radix sort, unless one of them is a comparator.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an order for `{T}`",
    note = "use `Ascending` or `Descending`; for a struct, add `.on(key)` with a functor that gives its key, or use `By(comparator)`"
)]
pub trait Order<T>: Copy {
    /// Checks the order, and takes a snapshot of it.
    #[doc(hidden)]
    fn erase_order(&self) -> Result<AnyOrder>;

    /// Whether `a` comes strictly before `b`, on the host. It panics if the order is not valid.
    #[doc(hidden)]
    fn is_before(&self, a: T, b: T) -> bool;
}

/// Smallest first, in the natural order of [`RadixKey`]s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ascending;

/// Largest first, in the natural order of [`RadixKey`]s. Equal items still keep their order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descending;

/// [`Ascending`] or [`Descending`], by a key of each item or by some of its bits.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct KeyOrder<F = Identity> {
    descending: bool,
    key: F,
    bits: (Bound<u32>, Bound<u32>),
}

const ALL_BITS: (Bound<u32>, Bound<u32>) = (Bound::Unbounded, Bound::Unbounded);

macro_rules! directions {
    ($($Direction:ident $descending:literal),*) => {$(
        impl $Direction {
            const ORDER: KeyOrder = KeyOrder { descending: $descending, key: Identity,  bits: ALL_BITS };

            /// Compares `key` of each item. See [`KeyOrder::on`].
            pub fn on<F>(self, key: F) -> KeyOrder<F> {
                Self::ORDER.on(key)
            }

            /// Compares only the bits in `range`. See [`KeyOrder::bits`].
            pub fn bits(self, range: impl RangeBounds<u32>) -> KeyOrder {
                Self::ORDER.bits(range)
            }
        }

        impl<T: RadixKey> Order<T> for $Direction {
            fn erase_order(&self) -> Result<AnyOrder> {
                Order::<T>::erase_order(&Self::ORDER)
            }

            fn is_before(&self, a: T, b: T) -> bool {
                Self::ORDER.is_before(a, b)
            }
        }
    )*};
}
directions!(Ascending false, Descending true);

impl KeyOrder {
    /// Compares `key` of each item, in place of the item. A search applies it to the needles too.
    pub fn on<F>(self, key: F) -> KeyOrder<F> {
        KeyOrder { descending: self.descending, key, bits: self.bits }
    }
}

impl<F> KeyOrder<F> {
    /// Compares only the bits in `range`, which makes a sort take fewer passes.
    ///
    /// Bit 0 is the least significant. The bits are those of the unsigned number that orders as
    /// the key does: the key itself if it is unsigned, with the sign bit flipped if it is signed.
    /// A tuple's fields are joined with the last one lowest, and a `bool` is one bit.
    pub fn bits(self, range: impl RangeBounds<u32>) -> Self {
        Self { bits: (range.start_bound().cloned(), range.end_bound().cloned()), ..self }
    }
}

impl<F> KeyOrder<F> {
    /// The range of bits to compare, in a key of this type.
    fn live_bits(&self, key: Layout) -> Result<Range<u32>> {
        let width = Kind::total_bits(&key.kinds());
        let start = match self.bits.0 {
            Bound::Included(bit) => bit,
            Bound::Excluded(bit) => bit.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match self.bits.1 {
            Bound::Included(bit) => bit.saturating_add(1),
            Bound::Excluded(bit) => bit,
            Bound::Unbounded => width,
        };
        if start > end || end > width {
            return Err(Error::bad_range(start as usize, end as usize, width as usize));
        }
        Ok(start..end)
    }
}

impl<T, F: Functor<T, Output: RadixKey>> Order<T> for KeyOrder<F> {
    fn erase_order(&self) -> Result<AnyOrder> {
        let live = self.live_bits(F::Output::LAYOUT)?;
        let is_masked = self.bits != ALL_BITS;
        Ok(AnyOrder::keyed(self.key.erase_functor()?, self.descending, live, is_masked))
    }

    fn is_before(&self, a: T, b: T) -> bool {
        let (a, b) = if self.descending { (b, a) } else { (a, b) };
        let [a, b] = [a, b].map(|item| self.key.call(item));
        if self.bits == ALL_BITS {
            return a.to_radix() < b.to_radix();
        }
        let live =
            self.live_bits(F::Output::LAYOUT).expect("an order's bits are not within its key");
        live_words(a, &live) < live_words(b, &live)
    }
}

/// Which of the 32 bits from `first` on are `live`.
fn mask(live: &Range<u32>, first: u32) -> u32 {
    let below = |bit: u32| ((1u64 << bit.saturating_sub(first).min(32)) - 1) as u32;
    below(live.end) & !below(live.start)
}

/// The words of a key's radix, most significant first, with only the `live` bits kept.
fn live_words<K: RadixKey>(key: K, live: &Range<u32>) -> Vec<u32> {
    let mut words = Vec::new();
    encode(&[key.to_radix()], &mut words);
    let kinds = K::LAYOUT.kinds();
    let mut rest = &mut words[..];
    let mut first = Kind::total_bits(&kinds);
    for kind in kinds {
        first -= kind.bits();
        let leaf = rest.split_off_mut(..kind.words()).expect("each leaf has its words");
        (0..).zip(&mut *leaf).for_each(|(n, word)| *word &= mask(live, first + 32 * n));
        leaf.reverse();
    }
    words
}
