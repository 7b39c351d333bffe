//! The shapes of compactions and of reductions by key.

use impel_core::trace::SharedItems;
use impel_core::{Kind, Packing, Shape};

use super::sharing_words;
use crate::Staging;
use crate::cube::{BANKS, ROUND_WORDS};
use crate::tuning::{Row, Tuning};

/// A lane of a reduction by key walks up to this many bytes of keys and values as one packet. Longer packets
/// share the cost of a scan across the plane, and have more bank conflicts.
const WALKED_PACKET_BYTES: u32 = 96;

/// With more bytes than this in a key and a value, the shortest packets would not fit every device's shared memory.
const WIDEST_WALKED_BYTES: u32 = 48;

impl Tuning {
    /// The shape of a compaction of `len` items with these leaves, and where its tiles wait. Narrow items are stored as whole
    /// words, which only shared memory can put together, so `is_sink_narrow` says whether the sink has any.
    pub fn compact(&self, kinds: &[Kind], len: usize, is_sink_narrow: bool) -> (Shape, Staging) {
        if let Some(chunks) = &self.chunks {
            return (chunks.compact(), Staging::Shared);
        }
        let is_short = len < self.short_len;
        let holds = self.is_cramped && self.plane_width > 1;
        let row = if is_short { self.short_compact } else { self.compact };
        let words = Kind::total_words(kinds);
        if holds && !is_sink_narrow {
            let row = Row { items: row.items.min(32), ..row };
            return (self.in_registers(row, words), Staging::Registers);
        }

        let word_items = Packing::of(kinds).word_items();
        if is_short || word_items == 1 || !(holds || self.byte_access) {
            let tile_words = |shape: Shape| shape.tile() * words as u32;
            return (self.fit(row, words, tile_words, |units| 5 * units), Staging::Shared);
        }
        // Each plane's list has a few spare words, and a plane has at least four lanes.
        let shared = |shape: Shape| match holds {
            true => shape.units * (ROUND_WORDS + 1),
            false => shape.tile(),
        };
        let shape = self.fit(self.narrow_compact, 1, shared, |units| units + 16);
        let staging = if holds { Staging::PackedRegisters } else { Staging::Shared };
        (sharing_words(shape, word_items), staging)
    }

    /// The shape of a reduction by key that stages `keys` and `values` with these leaves.
    pub fn reduce_by_key(&self, keys: &[Kind], values: &[Kind]) -> Shape {
        let words = Kind::total_words(keys) + Kind::total_words(values);
        self.chunks.map_or_else(|| self.staged(self.reduce_by_key, words), |chunks| chunks.shape())
    }

    /// The leaves with which a walk of packets lists its folds: those of the `values` if they take less room, and else
    /// those of the fold's `operand`.
    pub fn listed_folds<'a>(&self, values: &'a [Kind], operand: &'a [Kind]) -> &'a [Kind] {
        if self.dense_bytes(values) < self.dense_bytes(operand) { values } else { operand }
    }

    /// The shape of a reduction by key that walks packets and lists `keys` and `folds` with these leaves, and the items in a
    /// packet. It is `None` if they are empty or too wide. The row counts packets, and words of shared memory.
    pub fn narrow_reduce_by_key(&self, keys: &[Kind], folds: &[Kind]) -> Option<(Shape, u32)> {
        let bytes = self.dense_bytes(keys) + self.dense_bytes(folds);
        if self.chunks.is_some() || !(1..=WIDEST_WALKED_BYTES).contains(&bytes) {
            return None;
        }
        let packet_items = 1 << (WALKED_PACKET_BYTES / bytes).clamp(4, 16).ilog2();
        let packet_words = packet_items * bytes / 4;
        let row = self.narrow_reduce_by_key.counting(packet_words);
        let value_words = Kind::total_words(folds);
        let lists = |shape: Shape| {
            let words = shape.tile() * packet_words;
            words + words / BANKS + 2 * SharedItems::SPARE_WORDS
        };
        let scans = |units: u32| (units + 4) * (value_words as u32 + 2);
        let words = Kind::total_words(keys) + value_words;
        let shape = self.fit(row, words, lists, scans);
        Some((Shape { items: shape.items * packet_items, ..shape }, packet_items))
    }
}
