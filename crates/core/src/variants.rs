//! Enums as elements. Rust does not say how an enum lies on the host, so it is taken apart and put
//! together by functions.

use crate::{Element, Field, Kind, Layout, OneColumn};

/// An element that is an enum. Its variants are numbered in order from 0, whatever their discriminants.
///
/// # Safety
///
/// Derive `Element`. Each function must agree with the fields that `LAYOUT` lists for the variant.
pub unsafe trait Enum: Element {
    /// The number of this value's variant.
    fn variant(&self) -> usize;
    /// The address of this value's field at `position`.
    fn field_address(&self, position: usize) -> *const u8;
    /// A value of this `variant`, with zeroed fields.
    fn blank(variant: usize) -> Self;
}

/// The layout of an [`Enum`].
///
/// Its leaves are a *tag*, which is the variant's number, and a *payload*. If at most one variant has
/// fields, the payload is their leaves. Otherwise the variants share it, as words. What a variant does not
/// use is zero, and a tag past the last variant stands for the last.
#[derive(Debug, PartialEq, Eq, Hash)]
#[allow(unpredictable_function_pointer_comparisons, reason = "as for `Field`")]
pub struct Variants {
    /// The fields of each variant. Their offsets mean nothing.
    pub fields: &'static [&'static [Field]],
    /// The words of the tag and the payload.
    pub words: usize,
    variant: unsafe fn(*const u8) -> usize,
    offset: unsafe fn(*const u8, usize) -> usize,
    reset: unsafe fn(*mut u8, usize),
}

impl Variants {
    /// The layout of `E`, whose variants have these `fields`.
    pub const fn of<E: Enum>(fields: &'static [&'static [Field]]) -> Self {
        let mut payload_words = 0;
        let mut rest = fields;
        while let [first, others @ ..] = rest {
            let words = Layout::Struct(first).words();
            payload_words = if words > payload_words { words } else { payload_words };
            rest = others;
        }
        // The methods that call these functions promise a pointer to an `E`, or to room for one.
        Self {
            fields,
            words: (fields.len() > 1) as usize + payload_words,
            // SAFETY: see above.
            variant: |item| unsafe { &*item.cast::<E>() }.variant(),
            offset: |item, position| {
                // SAFETY: see above.
                unsafe { &*item.cast::<E>() }.field_address(position).addr() - item.addr()
            },
            // SAFETY: see above.
            reset: |item, variant| unsafe { item.cast::<E>().write(E::blank(variant)) },
        }
    }

    /// The number of the variant at `item`.
    ///
    /// # Safety
    ///
    /// `item` must point to a value of this enum.
    pub(crate) unsafe fn variant_at(&self, item: *const u8) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (self.variant)(item) }
    }

    /// The bytes from `item` to its field at `position`.
    ///
    /// # Safety
    ///
    /// `item` must point to a value of this enum.
    pub(crate) unsafe fn offset_at(&self, item: *const u8, position: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (self.offset)(item, position) }
    }

    /// Writes a value of this `variant`, with zeroed fields.
    ///
    /// # Safety
    ///
    /// `item` must point to room for a value of this enum.
    pub(crate) unsafe fn reset_at(&self, item: *mut u8, variant: usize) {
        // SAFETY: the caller's promise.
        unsafe { (self.reset)(item, variant) }
    }

    /// The kind of the tag. An enum of one variant has none.
    pub fn tag(&self) -> Option<Kind> {
        match self.fields.len() {
            1 => None,
            2 => Some(Kind::Bool),
            ..=256 => Some(Kind::U8),
            _ => Some(Kind::U32),
        }
    }

    /// Whether several variants have fields, so that the payload is words.
    pub fn shares_payload(&self) -> bool {
        self.fields.iter().filter(|fields| !fields.is_empty()).count() > 1
    }

    /// The leaves of the tag and the payload.
    pub fn kinds(&self) -> Vec<Kind> {
        let payload = match self.shares_payload() {
            true => vec![Kind::U32; self.words - 1],
            false => self.fields.iter().flat_map(|fields| Layout::Struct(fields).kinds()).collect(),
        };
        self.tag().into_iter().chain(payload).collect()
    }
}

// SAFETY: the layout lists the field of each variant, which is an element.
unsafe impl<T: Element> Element for Option<T> {
    const LAYOUT: Layout = Layout::Enum(&Variants::of::<Self>(&[&[], &[Field::of::<T>(0)]]));
    type Columns = OneColumn<Self>;
}

// SAFETY: `None` is variant 0 and `Some` variant 1, as in the layout.
unsafe impl<T: Element> Enum for Option<T> {
    fn variant(&self) -> usize {
        self.is_some().into()
    }

    fn field_address(&self, _: usize) -> *const u8 {
        std::ptr::from_ref(self.as_ref().expect("`None` has no field")).cast()
    }

    fn blank(variant: usize) -> Self {
        (variant == 1).then(T::zeroed)
    }
}
