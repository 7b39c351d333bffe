//! Vectorised loads and stores. A *packet* is a few consecutive elements, which one unit moves as
//! whole words.

use cubecl::ir::Variable;

use super::cast::cast;
use super::flow::{choose, select, when, when_else};
use super::index::Index;
use super::ir;
use super::memory::{
    accesses, address, from_lanes, from_pieces, has_short_subscripts, lanes, to_pieces, word_type,
};
use super::subwords::{funnel_shift, join_subwords, split_word};
use super::tracer::capabilities;
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::{Kind, Packing, Slot};

/// The packets that one unit reads or writes together.
#[derive(Clone)]
pub struct Packets {
    /// Where each packet starts.
    pub starts: Vec<Index>,
    /// The elements in each packet: a power of two.
    pub items: u32,
}

impl Packets {
    /// How many elements the packets have in all.
    #[expect(clippy::len_without_is_empty, reason = "there is always a packet")]
    pub fn len(&self) -> usize {
        self.starts.len() * self.items as usize
    }

    /// The position of each element, packet by packet.
    pub fn positions(&self) -> Vec<Index> {
        self.starts.iter().flat_map(|&start| (0..self.items).map(move |n| start + n)).collect()
    }

    /// The packets that lie `offset` elements later.
    pub fn shifted(&self, offset: Index) -> Self {
        Self { starts: self.starts.iter().map(|&start| start + offset).collect(), ..*self }
    }
}

/// Accesses to the packets of one buffer.
struct Access<'a> {
    slot: Slot,
    packing: &'a Packing,
    /// The words in a packet.
    words: usize,
    /// The words in one load or store of an aligned packet.
    width: usize,
    /// Whether loads and stores cast the buffer.
    casts: bool,
}

impl<'a> Access<'a> {
    /// `None` if accessing each element alone is as good, or if a packet is not whole words.
    fn new(slot: Slot, packing: &'a Packing, packets: &Packets) -> Option<Self> {
        let bytes = packing.bytes * packets.items as usize;
        let words = bytes / 4;
        let device = capabilities();
        let casts =
            device.vector_access && (device.int64 || has_short_subscripts()) && slot.can_be_cast();
        let width = if casts { accesses(words).0.vector_size() } else { 1 };
        let is_wider = !packing.bytes.is_multiple_of(4 * width);
        (bytes.is_multiple_of(4) && is_wider).then_some(Self { slot, packing, words, width, casts })
    }

    fn pieces_per_word(&self) -> u32 {
        4 / self.packing.piece_bytes() as u32
    }

    /// The index of the first piece of element `start`.
    fn first_piece(&self, start: Index) -> Index {
        start * self.packing.pieces() as u32
    }

    fn is_aligned(&self, packets: &Packets) -> Val<bool> {
        let pieces = self.pieces_per_word() * self.width as u32;
        let firsts = packets.starts.iter().map(|&start| self.first_piece(start).low());
        (firsts.fold(lit(0), |any, first| first | any) & (pieces - 1)).eq(0)
    }

    /// The index of the aligned packet at `start`, in a buffer of vectors of `self.width` words.
    fn first_vector(&self, start: Index) -> Index {
        self.first_piece(start) >> (self.pieces_per_word() * self.width as u32).ilog2()
    }

    /// The buffer as an array of vectors of `width` words. The next instruction must index it.
    fn cast(&self, width: usize, written: bool) -> Variable {
        let declared = match self.packing.piece_bytes() {
            4 => accesses(self.packing.pieces()).0,
            _ => word_type(),
        };
        cast(self.slot.array(declared, written), 4 * width)
    }

    /// The subscript `first + offset` of a cast buffer. Where the sum has 64 bits it cannot wrap, which
    /// lets the compiler keep one pointer for all the offsets.
    fn subscript(first: Index, offset: Val<u32>) -> Variable {
        if has_short_subscripts() {
            return address(first + offset);
        }
        (first.to_u64() + offset.cast::<u64>()).leaf().native()
    }

    fn load_vector(&self, width: usize, first: Index, offset: Val<u32>) -> Vec<Val<u32>> {
        if !self.casts {
            return vec![self.slot.load_word(first + offset)];
        }
        let at = Self::subscript(first, offset);
        let array = self.cast(width, false);
        lanes(ir::index(array.ty, array, at))
    }

    fn load_aligned(&self, start: Index) -> Vec<Val<u32>> {
        let first = self.first_vector(start);
        let vectors = 0..(self.words / self.width) as u32;
        vectors.flat_map(|n| self.load_vector(self.width, first, lit(n))).collect()
    }

    /// Loads each word that holds part of the packet, and no other, and shifts the packet out.
    fn load_unaligned(&self, start: Index) -> Vec<Val<u32>> {
        let piece = self.first_piece(start);
        let first = piece >> self.pieces_per_word().ilog2();
        let count = self.words as u32;
        if self.pieces_per_word() == 1 {
            return (0..count).flat_map(|n| self.load_vector(1, first, lit(n))).collect();
        }
        let shift = piece.low() * (32 / self.pieces_per_word()) % 32;
        let last = select(shift.eq(0), lit(count - 1), lit(count));
        let offsets = (0..count).map(lit).chain([last]);
        let words: Vec<Val<u32>> = offsets.flat_map(|n| self.load_vector(1, first, n)).collect();
        words.windows(2).map(|pair| funnel_shift(pair[0], pair[1], shift)).collect()
    }

    fn decode(&self, words: Vec<Val<u32>>) -> Vec<Value> {
        let bits = 32 / self.pieces_per_word();
        let pieces: Vec<Val<u32>> = words.iter().flat_map(|&word| split_word(word, bits)).collect();
        pieces.chunks(self.packing.pieces()).map(|item| from_pieces(self.packing, item)).collect()
    }

    fn encode(&self, items: &[Value]) -> Vec<Val<u32>> {
        let bits = 32 / self.pieces_per_word();
        let pieces: Vec<Val<u32>> =
            items.iter().flat_map(|&it| to_pieces(self.packing, it)).collect();
        let join = |pieces: &[Val<u32>]| join_subwords(pieces, bits);
        pieces.chunks(self.pieces_per_word() as usize).map(join).collect()
    }

    fn store_aligned(&self, start: Index, items: &[Value]) {
        let words = self.encode(items);
        let first = self.first_vector(start);
        for (n, words) in (0u32..).zip(words.chunks(self.width)) {
            if self.casts {
                let stored = from_lanes(words);
                let at = Self::subscript(first, lit(n));
                ir::index_assign(self.cast(self.width, true), at, stored);
            } else {
                self.slot.store_words(words, first + n);
            }
        }
    }

    /// Stores each word that lies wholly in the packet, and the pieces before and after those alone.
    /// The elements must not be whole words.
    fn store_unaligned(&self, start: Index, items: &[Value]) {
        let words = self.encode(items);
        let per_word = self.pieces_per_word();
        let bits = 32 / per_word;
        let piece = self.first_piece(start);
        let head = -piece.low() & (per_word - 1);
        let first = (piece + head) >> per_word.ilog2();
        let store_word = |n: u32, word: Val<u32>| match self.casts {
            true => {
                let at = Self::subscript(first, lit(n));
                let stored = from_lanes(&[word]);
                ir::index_assign(self.cast(1, true), at, stored);
            }
            false => self.slot.store_words(&[word], first + n),
        };
        let shift = head * bits;
        for (n, pair) in (0u32..).zip(words.windows(2)) {
            store_word(n, funnel_shift(pair[0], pair[1], shift));
        }

        let last = words.len() as u32 - 1;
        let store_piece = |word: u32, n: u32| {
            let value = words[word as usize] >> (n * bits) & ((1 << bits) - 1);
            self.slot.store_subword(bits / 8, piece + (word * per_word + n), value);
        };
        let store_ends = || {
            (0..per_word - 1).for_each(|n| when(head.gt(n), || store_piece(0, n)));
            (1..per_word).for_each(|n| when(head.le(n), || store_piece(last, n)));
        };
        when_else(head.eq(0), || store_word(last, words[last as usize]), store_ends);
    }
}

impl Slot {
    /// Reads the elements of `packets`, from a buffer that starts on a multiple of 16 bytes.
    pub fn load_packets(self, packing: &Packing, packets: &Packets) -> Vec<Value> {
        let Some(access) = Access::new(self, packing, packets) else {
            return packets.positions().into_iter().map(|i| self.load_packed(packing, i)).collect();
        };
        let starts = || packets.starts.iter().copied();
        let words = choose(
            access.is_aligned(packets),
            || Value::join(starts().flat_map(|start| access.load_aligned(start)).map(Val::value)),
            || Value::join(starts().flat_map(|start| access.load_unaligned(start)).map(Val::value)),
        );
        access.decode(words.words())
    }

    /// Writes the elements of `packets`, to a buffer that starts on a multiple of 16 bytes.
    pub fn store_packets(self, packing: &Packing, packets: &Packets, items: &[Value]) {
        let one_by_one = || {
            for (position, &item) in packets.positions().into_iter().zip(items) {
                self.store_packed(packing, position, item);
            }
        };
        let Some(access) = Access::new(self, packing, packets) else { return one_by_one() };
        let each_packet =
            || packets.starts.iter().copied().zip(items.chunks(packets.items as usize));
        let aligned = || each_packet().for_each(|(at, items)| access.store_aligned(at, items));
        let unaligned = || match access.pieces_per_word() {
            1 => one_by_one(),
            _ => each_packet().for_each(|(at, items)| access.store_unaligned(at, items)),
        };
        when_else(access.is_aligned(packets), aligned, unaligned);
    }
}

impl Value {
    /// The word that holds `items` as memory would, where [`Packing::word_items`] of them fill it.
    pub fn pack(items: &[Self]) -> Val<u32> {
        let packing = Packing::of(&items[0].kinds());
        let bits = 8 * packing.bytes as u32;
        let pieces: Vec<Val<u32>> =
            items.iter().map(|&item| to_pieces(&packing, item)[0]).collect();
        join_subwords(&pieces, bits)
    }

    /// The inverse of [`Self::pack`], for items with these leaves.
    pub fn unpack_all(kinds: &[Kind], word: Val<u32>) -> Vec<Self> {
        let packing = Packing::of(kinds);
        let pieces = split_word(word, 8 * packing.bytes as u32);
        pieces.into_iter().map(|piece| from_pieces(&packing, &[piece])).collect()
    }

    /// Item `n` of a word that [`Self::pack`] made of items with these leaves.
    pub fn unpack(kinds: &[Kind], word: Val<u32>, n: Val<u32>) -> Self {
        let packing = Packing::of(kinds);
        let bits = 8 * packing.bytes as u32;
        from_pieces(&packing, &[word >> (n * bits) & ((1 << bits) - 1)])
    }
}
