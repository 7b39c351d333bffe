//! How an element lies in host memory, and its form on the device: its leaves in order, each as
//! one or two 32-bit words, low word first, with no padding.

use crate::Element;

/// The type of one leaf of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Kind {
    Bool,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Kind {
    /// How many words it takes on the device.
    pub const fn words(self) -> usize {
        if matches!(self, Self::U64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    /// How many words a list of leaves takes on the device.
    pub fn total_words(kinds: &[Self]) -> usize {
        kinds.iter().map(|kind| kind.words()).sum()
    }

    /// How many bits it has as a sort key.
    pub const fn bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { 32 * self.words() as u32 }
    }

    /// How many bits a list of leaves has as a sort key.
    pub fn total_bits(kinds: &[Self]) -> u32 {
        kinds.iter().map(|kind| kind.bits()).sum()
    }

    /// Whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// The unsigned integer with as many words.
    pub const fn unsigned(self) -> Self {
        if self.words() == 2 { Self::U64 } else { Self::U32 }
    }

    const fn host_bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }
}

/// The tree of an element's leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// A number or a `bool`.
    Leaf(Kind),
    /// A tuple, which collects to one vector for each field.
    Tuple(&'static [Field]),
    /// A struct, which collects to one vector.
    Struct(&'static [Field]),
}

/// A part of a tuple or a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Bytes from the start of its parent, on the host.
    pub offset: usize,
    /// What lies there.
    pub layout: Layout,
}

impl Layout {
    fn visit(self, offset: usize, leaf: &mut impl FnMut(usize, Kind)) {
        match self {
            Self::Leaf(kind) => leaf(offset, kind),
            Self::Tuple(fields) | Self::Struct(fields) => {
                fields.iter().for_each(|field| field.layout.visit(offset + field.offset, leaf));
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

    /// How many words the element takes on the device.
    pub fn words(self) -> usize {
        let mut words = 0;
        self.visit(0, &mut |_, kind| words += kind.words());
        words
    }

    /// The bytes that its leaves take on the host, which leaves out padding.
    pub const fn filled_bytes(self) -> usize {
        match self {
            Self::Leaf(kind) => kind.host_bytes(),
            Self::Tuple([]) | Self::Struct([]) => 0,
            Self::Tuple([first, rest @ ..]) | Self::Struct([first, rest @ ..]) => {
                first.layout.filled_bytes() + Self::Tuple(rest).filled_bytes()
            }
        }
    }

    /// The parts that collect to a vector each.
    pub fn columns(self) -> Vec<Self> {
        match self {
            Self::Tuple(fields) => fields.iter().flat_map(|field| field.layout.columns()).collect(),
            _ => vec![self],
        }
    }

    /// Whether an element of `size` bytes is the same bytes on the host and on the device. It then
    /// has no padding, and every bit pattern is a value.
    pub fn is_verbatim(self, size: usize) -> bool {
        let (mut end, mut verbatim) = (0, true);
        self.visit(0, &mut |offset, kind| {
            verbatim &= offset == end && kind != Kind::Bool;
            end += kind.host_bytes();
        });
        verbatim && end == size
    }
}

const _: () = assert!(
    cfg!(target_endian = "little") && usize::BITS == 64,
    "Impel needs a 64-bit, little-endian host"
);

/// Appends the device form of `items` to `words`.
pub fn encode<T: Element>(items: &[T], words: &mut Vec<u32>) {
    for item in items {
        T::LAYOUT.visit(0, &mut |offset, kind| {
            let mut leaf = [0u32; 2];
            // SAFETY: `Element` promises an initialised leaf of this kind at this offset, and no
            // leaf is longer than two words.
            unsafe {
                let from = std::ptr::from_ref(item).cast::<u8>().add(offset);
                from.copy_to_nonoverlapping(leaf.as_mut_ptr().cast(), kind.host_bytes());
            }
            words.extend_from_slice(&leaf[..kind.words()]);
        });
    }
}

/// Overwrites `items` with the elements whose device form is `words`.
pub fn decode<T: Element>(mut words: &[u32], items: &mut [T]) {
    for item in items {
        T::LAYOUT.visit(0, &mut |offset, kind| {
            let (leaf, rest) = words.split_at(kind.words());
            words = rest;
            let flag = [u32::from(leaf[0] != 0)];
            let from = if kind == Kind::Bool { &flag } else { leaf };
            // SAFETY: `Element` promises a leaf of this kind at this offset. Any bits are a valid
            // number, and a `bool` gets 0 or 1.
            unsafe {
                let to = std::ptr::from_mut(item).cast::<u8>().add(offset);
                to.copy_from_nonoverlapping(from.as_ptr().cast(), kind.host_bytes());
            }
        });
    }
}
