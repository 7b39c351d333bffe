//! The types of an element's *leaves*: the numbers and `bool`s that it is made of.

/// The type of one leaf of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Kind {
    Bool,
    U8,
    I8,
    U16,
    I16,
    F16,
    BF16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Kind {
    /// The kind of a `usize`, which is as wide on the device as on the host.
    pub const USIZE: Self = if usize::BITS == 32 { Self::U32 } else { Self::U64 };

    /// How many bytes it takes in memory.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// How many words it takes in registers and in shared memory.
    pub const fn words(self) -> usize {
        self.bytes().div_ceil(4)
    }

    /// How many words a list of leaves takes in registers and in shared memory.
    pub fn total_words(kinds: &[Self]) -> usize {
        kinds.iter().map(|kind| kind.words()).sum()
    }

    /// Whether any of these leaves is a float.
    pub fn any_float(kinds: &[Self]) -> bool {
        kinds.iter().any(|kind| kind.is_float())
    }

    /// How many bits it has as a sort key.
    pub const fn bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { 8 * self.bytes() as u32 }
    }

    /// How many bits a list of leaves has as a sort key.
    pub fn total_bits(kinds: &[Self]) -> u32 {
        kinds.iter().map(|kind| kind.bits()).sum()
    }

    /// Whether it is a float.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is a number of 8 or 16 bits.
    pub const fn is_small(self) -> bool {
        matches!(self.bits(), 8 | 16)
    }

    /// The unsigned integer of the same width, and `u32` for a `bool`.
    pub const fn unsigned(self) -> Self {
        match self.bits() {
            8 => Self::U8,
            16 => Self::U16,
            64 => Self::U64,
            _ => Self::U32,
        }
    }

    /// The type that a device does this type's arithmetic in.
    pub const fn promoted(self) -> Self {
        match self {
            Self::U8 | Self::U16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            Self::F16 | Self::BF16 => Self::F32,
            _ => self,
        }
    }

    /// The mask of the bits that a leaf uses in each of its words.
    pub const fn word_mask(self) -> u32 {
        u32::MAX >> (self.bits().wrapping_neg() % 32)
    }
}
