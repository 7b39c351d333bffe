//! How a kernel declares its launch's values.

/// A kernel declares its values as vectors of this many words.
pub const VECTOR_WORDS: usize = 4;

/// Where a kernel finds its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Immediates,
    Uniform,
}

impl Passing {
    /// The best way for this many `words`, on a device that has room for this many `immediate_bytes`.
    pub fn within(immediate_bytes: u32, words: usize) -> Self {
        if declared_bytes(words) <= immediate_bytes { Self::Immediates } else { Self::Uniform }
    }
}

/// The size of the struct in which a kernel declares this many `words`.
pub fn declared_bytes(words: usize) -> u32 {
    4 * words.next_multiple_of(VECTOR_WORDS) as u32
}
