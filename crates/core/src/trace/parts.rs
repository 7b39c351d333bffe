//! The fields of a value on the device, and the variants of an enum.
//!
//! A field is named by a function that borrows it. That runs on the host, on a value of zeros, and the
//! address that it gives shows which leaves are meant.

use std::ops::Range;

use super::{Traced, Val, Value, lit};
use crate::{Element, Kind, Layout, Variants, decode};

/// Where a field lies among the leaves of its struct or enum.
#[derive(Clone)]
pub(super) struct Part {
    pub leaves: Range<usize>,
    /// The field's own leaves, if it lies as words in a payload that variants share.
    pub as_words: Option<Vec<Kind>>,
}

impl Part {
    /// The field that `pick` borrows, from the first variant for which it gives one.
    pub fn locate<T: Element, U: Element>(pick: impl Fn(&T) -> Option<&U>) -> Self {
        let inner = U::LAYOUT.leaves();
        let Some(&(first_offset, _)) = inner.first() else {
            return Self { leaves: 0..0, as_words: None };
        };
        let find = |whole: T| {
            let start = (&raw const whole).cast::<u8>();
            let offset = std::ptr::from_ref(pick(&whole)?).addr().wrapping_sub(start.addr());
            if let Layout::Enum(variants) = T::LAYOUT {
                // SAFETY: `start` points to a value of that enum.
                return Some(unsafe { Self::in_variant(variants, start, offset) });
            }
            let first = T::LAYOUT.leaves().iter().position(|leaf| leaf.0 == offset + first_offset);
            let first = first.expect("a field lies inside its struct");
            Some(Self { leaves: first..first + inner.len(), as_words: None })
        };
        blanks().find_map(find).expect("some variant has the field")
    }

    /// The field that has leaves and lies `offset` bytes into the enum at `whole`.
    ///
    /// # Safety
    ///
    /// `whole` must point to a value of the enum that has these `variants`.
    unsafe fn in_variant(variants: &Variants, whole: *const u8, offset: usize) -> Self {
        // SAFETY: the caller's promise.
        let variant = unsafe { variants.variant_at(whole) };
        let is_wanted = |(position, part): &(usize, Self)| {
            // SAFETY: the caller's promise.
            !part.leaves.is_empty() && unsafe { variants.offset_at(whole, *position) } == offset
        };
        let mut parts = Self::all_of(variants, variant).into_iter().enumerate();
        parts.find(is_wanted).expect("a field lies inside its enum").1
    }

    /// Each field of a variant.
    pub fn all_of(variants: &Variants, variant: usize) -> Vec<Self> {
        let mut end = usize::from(variants.tag().is_some());
        let locate = |kinds: Vec<Kind>| {
            let is_shared = variants.shares_payload();
            let start = end;
            end += if is_shared { Kind::total_words(&kinds) } else { kinds.len() };
            Self { leaves: start..end, as_words: is_shared.then_some(kinds) }
        };
        variants.fields[variant].iter().map(|field| field.layout.kinds()).map(locate).collect()
    }

    /// The field's value, given the leaves that hold it.
    pub fn unpack(&self, leaves: Value) -> Value {
        self.as_words.as_ref().map_or(leaves, |kinds| Value::from_words(kinds, leaves.words()))
    }

    /// The inverse of [`Self::unpack`].
    pub fn pack(&self, field: Value) -> Value {
        match self.as_words {
            Some(_) => Value::join(field.words().into_iter().map(Val::value)),
            None => field,
        }
    }

    /// The field's value in `whole`.
    pub fn of(&self, whole: Value) -> Value {
        self.unpack(whole.range(self.leaves.clone()))
    }
}

/// A value with zeroed fields for each variant of `T`, or the only one if it is no enum.
fn blanks<T: Element>() -> impl Iterator<Item = T> {
    let count = if let Layout::Enum(variants) = T::LAYOUT { variants.fields.len() } else { 1 };
    (0..count).map(|variant| {
        let mut words = vec![0; T::LAYOUT.words() + 1];
        words[0] = variant as u32;
        decode(&words)
    })
}

/// The number of the variant that an enum's value has.
pub(super) fn variant_of(variants: &Variants, whole: Value) -> Val<u32> {
    let Some(tag) = variants.tag().map(|_| whole.range(0..1).words()[0]) else { return lit(0) };
    if tag.leaf().constant().is_some() {
        tag
    } else {
        tag.min(lit(variants.fields.len() as u32 - 1))
    }
}

impl<T: Element> Val<T> {
    /// The field that `pick` borrows.
    pub fn field<U: Element>(self, pick: fn(&T) -> &U) -> Val<U> {
        Val::from_value(Part::locate(|whole| Some(pick(whole))).of(self.value()))
    }

    /// The field that a pattern binds. If the pattern does not match, the result has no meaning.
    pub fn part<U: Element>(self, pick: fn(&T) -> Option<&U>) -> Val<U> {
        Val::from_value(Part::locate(pick).of(self.value()))
    }

    /// A copy in which the field that a pattern binds is `field`. The pattern must match.
    pub fn with_part<U: Element>(self, pick: fn(&T) -> Option<&U>, field: Val<U>) -> Self {
        let part = Part::locate(pick);
        Self::from_value(self.value().with_leaves(part.leaves.start, part.pack(field.value())))
    }

    /// Whether the value has a variant that a pattern `matches`, whatever its fields are.
    pub fn is(self, matches: fn(&T) -> bool) -> Val<bool> {
        let variant = blanks().position(|blank| matches(&blank)).expect("some variant matches");
        match T::LAYOUT {
            Layout::Enum(variants) if variants.tag() == Some(Kind::Bool) => {
                let is_second = Val::<bool>::from_value(self.value().range(0..1));
                if variant == 1 { is_second } else { !is_second }
            }
            _ => self.variant().eq(variant as u32),
        }
    }

    /// The number of the value's variant, which is zero if it is no enum.
    pub fn variant(self) -> Val<u32> {
        if let Layout::Enum(variants) = T::LAYOUT {
            variant_of(variants, self.value())
        } else {
            lit(0)
        }
    }
}

impl<T: Element> Val<Option<T>> {
    /// `is_some.then_some(item)`.
    pub fn some_if(is_some: Val<bool>, item: Val<T>) -> Self {
        let some = Value::join([lit(true).value(), item.value()]);
        super::select(is_some, Self::from_value(some), lit(None))
    }

    /// Whether there is an item, and the item or zero.
    pub fn open(self) -> (Val<bool>, Val<T>) {
        (self.is(Option::is_some), self.part(Option::as_ref))
    }
}
