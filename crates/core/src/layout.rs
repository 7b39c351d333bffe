//! How an element lies in host memory, and its form in a kernel: its leaves in order, each as one
//! or two 32-bit words, low word first.

use crate::trace::Equals;
use crate::{Element, Kind, Variants};

/// The tree of an element's leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// A number or a `bool`.
    Leaf(Kind),
    /// A tuple, which collects to one vector for each field.
    Tuple(&'static [Field]),
    /// A struct, which collects to one vector.
    Struct(&'static [Field]),
    /// A struct with a `repr(align)`, which lies on a device exactly as it does on the host.
    Aligned {
        /// Its fields.
        fields: &'static [Field],
        /// Its size on the host.
        size: usize,
        /// Its alignment on the host.
        align: usize,
    },
    /// An array, which collects to one vector.
    Array {
        /// The first item.
        item: &'static Field,
        /// The number of items.
        len: usize,
        /// The bytes from one item to the next, on the host.
        stride: usize,
    },
    /// An enum, which collects to one vector. Its leaves have no fixed offsets on the host.
    Enum(&'static Variants),
}

/// A part of a tuple, a struct, an array or an enum's variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "a layout that differs from itself only compiles a kernel twice"
)]
pub struct Field {
    /// Bytes from the start of its parent, on the host.
    pub offset: usize,
    /// The field's own layout.
    pub layout: Layout,
    /// The field's `==` on the device, if that is written by hand.
    pub equals: Option<Equals>,
}

impl Field {
    /// A field of type `T`.
    pub const fn of<T: Element>(offset: usize) -> Self {
        Self { offset, layout: T::LAYOUT, equals: T::EQUALS }
    }
}

impl Layout {
    /// Calls `part` for each number, `bool` and enum that lies in no other enum, with its offset on the host.
    pub(crate) fn visit_parts(self, offset: usize, part: &mut impl FnMut(usize, Self)) {
        match self {
            Self::Leaf(_) | Self::Enum(_) => part(offset, self),
            Self::Tuple(fields) | Self::Struct(fields) | Self::Aligned { fields, .. } => {
                fields.iter().for_each(|it| it.layout.visit_parts(offset + it.offset, part));
            }
            Self::Array { item, len, stride } => {
                (0..len).for_each(|n| item.layout.visit_parts(offset + n * stride, part));
            }
        }
    }

    fn visit(self, offset: usize, leaf: &mut impl FnMut(usize, Kind)) {
        self.visit_parts(offset, &mut |offset, part| match part {
            Self::Leaf(kind) => leaf(offset, kind),
            Self::Enum(variants) => variants.kinds().into_iter().for_each(|it| leaf(offset, it)),
            _ => unreachable!("it has parts"),
        });
    }

    /// Whether the element is or holds an enum.
    pub const fn has_enum(self) -> bool {
        match self {
            Self::Enum(_) => true,
            Self::Leaf(_) | Self::Tuple([]) | Self::Struct([]) => false,
            Self::Tuple([first, rest @ ..]) | Self::Struct([first, rest @ ..]) => {
                first.layout.has_enum() || Self::Tuple(rest).has_enum()
            }
            Self::Aligned { fields, .. } => Self::Struct(fields).has_enum(),
            Self::Array { item, .. } => item.layout.has_enum(),
        }
    }

    /// The fields or the items, in order. A leaf and an enum have none.
    pub fn fields(self) -> Vec<Field> {
        match self {
            Self::Leaf(_) | Self::Enum(_) => Vec::new(),
            Self::Tuple(fields) | Self::Struct(fields) | Self::Aligned { fields, .. } => {
                fields.to_vec()
            }
            Self::Array { item, len, stride } => {
                (0..len).map(|n| Field { offset: n * stride, ..*item }).collect()
            }
        }
    }

    /// Each leaf's byte offset on the host, and its kind. An enum's leaves all have the enum's offset.
    pub fn leaves(self) -> Vec<(usize, Kind)> {
        let mut leaves = Vec::new();
        self.visit(0, &mut |offset, kind| leaves.push((offset, kind)));
        leaves
    }

    /// Each leaf's kind.
    pub fn kinds(self) -> Vec<Kind> {
        let mut kinds = Vec::new();
        self.visit(0, &mut |_, kind| kinds.push(kind));
        kinds
    }

    /// How many words the element takes in a kernel.
    pub const fn words(self) -> usize {
        match self {
            Self::Leaf(kind) => kind.words(),
            Self::Tuple([]) | Self::Struct([]) => 0,
            Self::Tuple([first, rest @ ..]) | Self::Struct([first, rest @ ..]) => {
                first.layout.words() + Self::Tuple(rest).words()
            }
            Self::Aligned { fields, .. } => Self::Struct(fields).words(),
            Self::Array { item, len, .. } => len * item.layout.words(),
            Self::Enum(variants) => variants.words,
        }
    }

    /// The bytes that its leaves take on the host, which leaves out padding and enums.
    pub const fn filled_bytes(self) -> usize {
        match self {
            Self::Leaf(kind) => kind.bytes(),
            Self::Enum(_) | Self::Tuple([]) | Self::Struct([]) => 0,
            Self::Tuple([first, rest @ ..]) | Self::Struct([first, rest @ ..]) => {
                first.layout.filled_bytes() + Self::Tuple(rest).filled_bytes()
            }
            Self::Aligned { fields, .. } => Self::Struct(fields).filled_bytes(),
            Self::Array { item, len, .. } => len * item.layout.filled_bytes(),
        }
    }

    /// The parts of the element that each collect to their own vector.
    pub fn columns(self) -> Vec<Self> {
        match self {
            Self::Tuple(fields) => fields.iter().flat_map(|field| field.layout.columns()).collect(),
            _ => vec![self],
        }
    }
}

const _: () = assert!(cfg!(target_endian = "little"), "Impel needs a little-endian host");
