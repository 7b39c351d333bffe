//! How an element lies in host memory, and its form in a kernel: its leaves in order, each as one
//! or two 32-bit words, low word first.

use crate::{Element, Kind};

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
        /// The layout of an item.
        item: &'static Layout,
        /// The number of items.
        len: usize,
        /// The bytes from one item to the next, on the host.
        stride: usize,
    },
}

/// A part of a tuple or a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Bytes from the start of its parent, on the host.
    pub offset: usize,
    /// The field's own layout.
    pub layout: Layout,
}

impl Layout {
    fn visit(self, offset: usize, leaf: &mut impl FnMut(usize, Kind)) {
        match self {
            Self::Leaf(kind) => leaf(offset, kind),
            Self::Tuple(fields) | Self::Struct(fields) | Self::Aligned { fields, .. } => {
                fields.iter().for_each(|field| field.layout.visit(offset + field.offset, leaf));
            }
            Self::Array { item, len, stride } => {
                (0..len).for_each(|n| item.visit(offset + n * stride, leaf))
            }
        }
    }

    /// Each leaf's byte offset on the host, and its kind.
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
    pub fn words(self) -> usize {
        let mut words = 0;
        self.visit(0, &mut |_, kind| words += kind.words());
        words
    }

    /// The bytes that its leaves take on the host, which leaves out padding.
    pub const fn filled_bytes(self) -> usize {
        match self {
            Self::Leaf(kind) => kind.bytes(),
            Self::Tuple([]) | Self::Struct([]) => 0,
            Self::Tuple([first, rest @ ..]) | Self::Struct([first, rest @ ..]) => {
                first.layout.filled_bytes() + Self::Tuple(rest).filled_bytes()
            }
            Self::Aligned { fields, .. } => Self::Struct(fields).filled_bytes(),
            Self::Array { item, len, .. } => len * item.filled_bytes(),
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

const _: () = assert!(
    cfg!(target_endian = "little") && usize::BITS == 64,
    "Impel needs a 64-bit, little-endian host"
);

/// Appends the words of `items` to `words`.
pub fn encode<T: Element>(items: &[T], words: &mut Vec<u32>) {
    for item in items {
        T::LAYOUT.visit(0, &mut |offset, kind| {
            let mut leaf = [0u32; 2];
            // SAFETY: `Element` promises an initialised leaf of this kind at this offset, and no
            // leaf is longer than two words.
            unsafe {
                let from = std::ptr::from_ref(item).cast::<u8>().add(offset);
                from.copy_to_nonoverlapping(leaf.as_mut_ptr().cast(), kind.bytes());
            }
            words.extend_from_slice(&leaf[..kind.words()]);
        });
    }
}
