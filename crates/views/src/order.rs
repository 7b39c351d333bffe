//! How sorts and searches compare items.

use std::ops::{Bound, Range, RangeBounds};

use impel_core::trace::{Comparison, Traced, Val, Value, lit, select};
use impel_core::{Args, Element, Error, Key, Kind, Result, Uniform};

use crate::{Function, Functor, Identity};

/// A way to compare items of type `T`: [`Ascending`] or [`Descending`], with or without `.on(key)`
/// and `.bits(range)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an order for `{T}`",
    note = "use `Ascending` or `Descending`; for a struct, add `.on(key)` with a functor that gives its key"
)]
pub trait Order<T>: Copy + BindOrder<T> {}

impl<T, O: Copy + BindOrder<T>> Order<T> for O {}

/// What algorithms need of an order.
pub trait BindOrder<T> {
    /// Checks the order, and describes its radix keys.
    fn key_bits(&self) -> Result<KeyBits>;
    /// Adds the order to a launch.
    fn plan(&self, args: &mut Args) -> Result<OrderPlan>;
}

/// What the host knows of an order's radix keys.
#[derive(Clone, Debug)]
pub struct KeyBits {
    /// The bits that count.
    pub live: Range<u32>,
    /// How many words a key has.
    pub words: u32,
    /// Whether a user's functor computes the key.
    pub computed: bool,
}

/// Smallest first, in the natural order of [`Key`]s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ascending;

/// Largest first, in the natural order of [`Key`]s. Equal items still keep their order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descending;

/// [`Ascending`] or [`Descending`], by a key of each item or by some of its bits.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct KeyOrder<F = Identity> {
    descending: bool,
    key: F,
    computed: bool,
    bits: (Bound<u32>, Bound<u32>),
}

const ALL_BITS: (Bound<u32>, Bound<u32>) = (Bound::Unbounded, Bound::Unbounded);

macro_rules! directions {
    ($($Direction:ident $descending:literal),*) => {$(
        impl $Direction {
            const ORDER: KeyOrder = KeyOrder { descending: $descending, key: Identity, computed: false, bits: ALL_BITS };

            /// Compares `key` of each item. See [`KeyOrder::on`].
            pub fn on<F>(self, key: F) -> KeyOrder<F> {
                Self::ORDER.on(key)
            }

            /// Compares only the bits in `range`. See [`KeyOrder::bits`].
            pub fn bits(self, range: impl RangeBounds<u32>) -> KeyOrder {
                Self::ORDER.bits(range)
            }
        }

        impl<T: Key> BindOrder<T> for $Direction {
            fn key_bits(&self) -> Result<KeyBits> {
                BindOrder::<T>::key_bits(&Self::ORDER)
            }

            fn plan(&self, args: &mut Args) -> Result<OrderPlan> {
                BindOrder::<T>::plan(&Self::ORDER, args)
            }
        }
    )*};
}
directions!(Ascending false, Descending true);

impl KeyOrder {
    /// Compares `key` of each item, in place of the item. A search applies it to the needles too.
    pub fn on<F>(self, key: F) -> KeyOrder<F> {
        KeyOrder { descending: self.descending, key, computed: true, bits: self.bits }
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

impl<T, F: Functor<T, Output: Key>> BindOrder<T> for KeyOrder<F> {
    fn key_bits(&self) -> Result<KeyBits> {
        let width: u32 = F::Output::LAYOUT.kinds().iter().map(|kind| kind.bits()).sum();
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
        Ok(KeyBits { live: start..end, words: width.div_ceil(32), computed: self.computed })
    }

    fn plan(&self, args: &mut Args) -> Result<OrderPlan> {
        let KeyBits { live, words, .. } = self.key_bits()?;
        let words = if self.bits == ALL_BITS { 0 } else { words };
        let below =
            |bit: u32, word: u32| ((1u64 << bit.saturating_sub(32 * word).min(32)) - 1) as u32;
        let mask = |word| args.uniform(below(live.end, word) & !below(live.start, word));
        let masks = (0..words).map(mask).collect();
        Ok(OrderPlan { key: self.key.function(args)?, descending: self.descending, masks })
    }
}

/// A bound order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OrderPlan {
    key: Function,
    descending: bool,
    /// The live bits of each word. There are no masks if all bits are live.
    masks: Vec<Uniform>,
}

impl OrderPlan {
    /// Opens the order in the current kernel, and returns what gives an item's radix key.
    pub fn open(&self) -> impl Fn(Value) -> Radix + use<> {
        let (key, descending) = (self.key.open(), self.descending);
        let masks: Vec<Val<u32>> =
            self.masks.iter().map(|mask| Val::from_value(mask.get())).collect();
        move |item| {
            let Radix(mut words) = Radix::of(key(item));
            if descending {
                words.iter_mut().for_each(|word| *word = !*word);
            }
            words.iter_mut().zip(&masks).for_each(|(word, &mask)| *word = *word & mask);
            Radix(words)
        }
    }
}

/// An unsigned number, low word first, that orders as an item does. Sorts take its digits and
/// searches compare it, so the two cannot disagree.
#[derive(Clone)]
pub struct Radix(Vec<Val<u32>>);

impl Radix {
    /// The radix key of a [`Key`] in its natural order.
    pub fn of(key: Value) -> Self {
        let widths = key.kinds().into_iter().flat_map(|kind| match kind {
            Kind::Bool => vec![1],
            _ => vec![32; kind.words()],
        });
        let parts: Vec<(Val<u32>, u32)> = key.radix().words().into_iter().zip(widths).collect();
        let (mut words, mut filled) = (Vec::<Val<u32>>::new(), 0);
        for (part, width) in parts.into_iter().rev() {
            match (filled % 32, words.last_mut()) {
                (used @ 1.., Some(last)) => {
                    *last = *last | part << used;
                    if used + width > 32 {
                        words.push(part >> (32 - used));
                    }
                }
                _ => words.push(part),
            }
            filled += width;
        }
        Self(words)
    }

    /// The bits from `start` on, of which the lowest `count` are kept.
    pub fn digit(&self, start: Val<u32>, count: u32) -> Val<u32> {
        let word = |at: Val<u32>| {
            let pick = |rest, (n, &word)| select(at.eq(n as u32), word, rest);
            self.0.iter().enumerate().fold(lit(0), pick)
        };
        let bits = match self.0[..] {
            [only] => only >> start,
            // Two shifts, since one by 32 would wrap to none.
            _ => word(start >> 5) >> start | word((start >> 5) + 1) << 1 << !start,
        };
        bits & ((1 << count) - 1)
    }

    /// Compares two radix keys.
    pub fn compare(&self, op: Comparison, other: &Self) -> Val<bool> {
        self.tuple().compare(op, other.tuple())
    }

    /// Its words as a tuple, most significant first.
    pub fn tuple(&self) -> Value {
        Value::join(self.0.iter().rev().map(|word| word.value()))
    }
}
