//! How a view's items lie in memory, which decides the packets that a kernel moves them in.

use impel_core::trace::{Index, Val, capabilities, lit};
use impel_core::{Kind, Packing};

/// The widest load or store, in bytes.
const VECTOR_BYTES: usize = 16;

/// How a view's items lie in the vectors under it.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// The smallest piece of any vector that the view walks in order, or `None` if there is no such
    /// vector.
    piece_bytes: Option<usize>,
    /// The largest item of any vector.
    item_bytes: usize,
    /// The position of the view's first item in the vector with the smallest pieces, modulo 2^32.
    offset: Val<u32>,
}

impl Footprint {
    /// That of a whole vector.
    pub fn contiguous(packing: &Packing) -> Self {
        Self { piece_bytes: Some(packing.piece_bytes()), item_bytes: packing.bytes, offset: lit(0) }
    }

    /// That of items with these leaves, which may lie anywhere or nowhere.
    pub fn scattered(kinds: &[Kind]) -> Self {
        Self { piece_bytes: None, ..Self::contiguous(&Packing::of(kinds)) }
    }

    /// That of the items from `start` on.
    pub fn shifted(self, start: Index) -> Self {
        Self { offset: self.offset + start.low(), ..self }
    }

    /// That of the first `len` items, from the last to the first.
    pub fn reversed(self, len: Index) -> Self {
        Self { offset: -(self.offset + len.low()), ..self }
    }

    /// That of tuples of `width` consecutive items. Their packets are aligned only if the first item is.
    pub fn in_tuples(self, width: u32) -> Self {
        Self { item_bytes: self.item_bytes * width as usize, offset: lit(0), ..self }
    }

    /// That of two views which a kernel walks side by side.
    pub fn beside(self, other: Self) -> Self {
        let piece = |footprint: Self| footprint.piece_bytes.unwrap_or(usize::MAX);
        let narrowest = if piece(other) < piece(self) { other } else { self };
        Self { item_bytes: self.item_bytes.max(other.item_bytes), ..narrowest }
    }

    /// Whether a packet of the view takes fewer loads than it has items.
    pub fn has_packets(self) -> bool {
        self.piece_bytes.is_some()
    }

    /// The items in a packet, for a kernel that would otherwise move each item alone. It is 1 unless
    /// some items are not whole words. Otherwise it is at least a word of those, and as many more
    /// as keep each access coalesced.
    pub fn packet_items(self) -> u32 {
        let Some(piece_bytes @ ..4) = self.piece_bytes else { return 1 };
        let widest = if capabilities().vector_access { VECTOR_BYTES / self.item_bytes } else { 1 };
        1 << widest.max(4 / piece_bytes).ilog2()
    }

    /// How many items fill a word, in the vector with the smallest pieces.
    pub fn word_items(self) -> u32 {
        self.piece_bytes.map_or(1, |bytes| 4 / bytes as u32)
    }

    /// The bytes of the largest item of any vector that the view walks in order.
    pub fn item_bytes(self) -> usize {
        self.item_bytes
    }

    /// How many items lie from position `start` up to the first aligned packet of `items` items.
    pub fn items_before_packet(self, start: Index, items: u32) -> Val<u32> {
        -(self.offset + start.low()) & (items - 1)
    }
}
