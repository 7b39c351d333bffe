//! Elements in device memory, laid out as [`Packing`] says. Nothing here checks a position: the
//! views and kernels above do.

use cubecl::ir::{NonSemantic, Operator, Type, Variable, VectorInitOperator};

use super::atomic::{Atomic, Update, atomic_type};
use super::cast::cast;
use super::flow::when;
use super::index::Index;
use super::ir;
use super::leaf::Leaf;
use super::tracer::{BindingSource, capabilities, launch_word, with};
use super::val::{Val, lit};
use super::value::Value;
use crate::{Kind, Packing, Slot};

/// CubeCL's IR has no prefetch. A backend that has one turns the loads between these two IR
/// comments into prefetches.
pub const PREFETCH: [&str; 2] = ["prefetch", "end prefetch"];

pub(super) fn word_type() -> Type {
    ir::ty(Kind::U32)
}

pub(super) fn word(variable: Variable) -> Val<u32> {
    Val::from_leaf(Leaf::new(Kind::U32, variable))
}

/// The widest vector type that divides an element of `words` words, and how many accesses of that
/// type the element takes.
pub(super) fn accesses(words: usize) -> (Type, u32) {
    let width = [4, 2, 1].into_iter().find(|&width| words.is_multiple_of(width)).unwrap_or(1);
    (word_type().with_vector_size(width), (words / width) as u32)
}

/// Whether 32 bits can number the smallest items of any buffer. That is so wherever a subscript must
/// have 32 bits, as in WGSL.
pub(super) fn has_short_subscripts() -> bool {
    let device = capabilities();
    let has_subwords = device.byte_access || device.half_word_access;
    device.max_buffer_bytes <= if has_subwords { 1 << 32 } else { 4 << 32 }
}

pub(super) fn address(index: Index) -> Variable {
    if has_short_subscripts() { index.low().leaf().native() } else { index.leaf().native() }
}

/// The element whose pieces are `pieces`, each in the low bits of a word.
pub(super) fn from_pieces(packing: &Packing, pieces: &[Val<u32>]) -> Value {
    let size = packing.piece_bytes();
    let words = packing.leaves.iter().flat_map(|&(offset, kind)| {
        pieces[offset / size..][..kind.words()].iter().map(move |&piece| {
            match kind.bytes() < size {
                true => piece >> (8 * (offset % size)) as u32 & ((1 << (8 * kind.bytes())) - 1),
                false => piece,
            }
        })
    });
    Value::from_words(&packing.kinds(), words)
}

/// The inverse of [`from_pieces`].
pub(super) fn to_pieces(packing: &Packing, value: Value) -> Vec<Val<u32>> {
    let size = packing.piece_bytes();
    let mut pieces = vec![lit(0u32); packing.pieces()];
    let offsets =
        packing.leaves.iter().flat_map(|&(offset, kind)| (offset..).step_by(4).take(kind.words()));
    for (offset, word) in offsets.zip(value.words()) {
        let piece = &mut pieces[offset / size];
        *piece = if offset % size == 0 && piece.leaf().constant() == Some(0) {
            word
        } else {
            word << (8 * (offset % size)) as u32 | *piece
        };
    }
    pieces
}

/// The words of a scalar or a vector of words.
pub(super) fn lanes(loaded: Variable) -> Vec<Val<u32>> {
    match loaded.ty.vector_size() as u32 {
        1 => vec![word(loaded)],
        size => {
            (0..size).map(|lane| word(ir::index(word_type(), loaded, ir::word(lane)))).collect()
        }
    }
}

/// The inverse of [`lanes`].
pub(super) fn from_lanes(words: &[Val<u32>]) -> Variable {
    let inputs: Vec<Variable> = words.iter().map(|word| word.leaf().native()).collect();
    match inputs[..] {
        [word] => word,
        _ => ir::emit(
            word_type().with_vector_size(inputs.len()),
            Operator::InitVector(VectorInitOperator { inputs }),
        ),
    }
}

/// Piece `index` of a buffer whose pieces are one or two bytes.
#[derive(Clone, Copy)]
struct Subword {
    slot: Slot,
    bytes: u32,
    index: Index,
}

impl Subword {
    fn mask(self) -> Val<u32> {
        lit((1 << (8 * self.bytes)) - 1)
    }

    /// The word that holds the piece, and the piece's first bit in that word.
    fn locate(self) -> (Index, Val<u32>) {
        (self.index >> (4 / self.bytes).ilog2(), self.index.low() * (8 * self.bytes) % 32)
    }

    /// Whether the buffer can be cast to an array of such pieces.
    fn is_addressable(self) -> bool {
        let device = capabilities();
        let has_width = if self.bytes == 1 { device.byte_access } else { device.half_word_access };
        has_width && self.slot.can_be_cast()
    }

    /// The buffer as an array of such pieces. The next instruction must index it.
    fn array(self, written: bool) -> Variable {
        cast(self.slot.array(word_type(), written), self.bytes as usize)
    }

    fn load(self) -> Val<u32> {
        if self.is_addressable() {
            let at = address(self.index);
            return word(ir::index(word_type(), self.array(false), at));
        }
        let (at, shift) = self.locate();
        self.slot.load_words(1, at)[0] >> shift & self.mask()
    }

    fn store(self, value: Val<u32>) {
        if self.is_addressable() {
            let at = address(self.index);
            let piece = ir::opaque(value.leaf().native());
            return ir::index_assign(self.array(true), at, piece);
        }
        // Other units may write the rest of the word. Only bits that are zero in `value` are
        // cleared, so units that race to store the same value at the same place still leave that
        // value.
        with(|tracer| tracer.make_atomic(self.slot));
        let (at, shift) = self.locate();
        let whole = self.slot.atomic(at);
        whole.update(Update::And, !((value ^ self.mask()) << shift));
        whole.update(Update::Or, value << shift);
    }
}

impl Slot {
    pub(super) fn array(self, ty: Type, written: bool) -> Variable {
        with(|tracer| tracer.binding(BindingSource::Argument(self), ty, written))
    }

    /// If this buffer is packed into an arena: its position among the packed buffers, and whether
    /// the kernel writes to it.
    pub(super) fn packing_entry(self) -> Option<(usize, bool)> {
        with(|tracer| {
            let packed = &tracer.target.packed;
            let position = packed.iter().position(|entry| entry.slot == self)?;
            Some((position, packed[position].written))
        })
    }

    /// The array and the subscript that hold this buffer's word `index`. `ty` is one word wide.
    fn word_place(self, ty: Type, written: bool, index: Index) -> (Variable, Variable) {
        let Some((position, written)) = self.packing_entry() else {
            return (self.array(ty, written), address(index));
        };
        let start = launch_word(with(|tracer| tracer.target.words) + position);
        let arena = with(|tracer| tracer.binding(BindingSource::Arena { written }, ty, written));
        (arena, address(index + start))
    }

    /// Whether every access to this buffer goes through atomic words.
    pub(super) fn is_atomic(self) -> bool {
        with(|tracer| tracer.atomic.contains(&self))
            || self.packing_entry().is_some_and(|(_, written)| written)
    }

    /// Whether this buffer has a binding of its own, and no atomics.
    pub(super) fn can_be_cast(self) -> bool {
        !self.is_atomic() && self.packing_entry().is_none()
    }

    fn subwords(self, packing: &Packing, index: Index) -> impl Iterator<Item = Subword> {
        let bytes = packing.piece_bytes() as u32;
        let count = packing.pieces() as u32;
        (0..count).map(move |n| Subword { slot: self, bytes, index: index * count + n })
    }

    /// Writes piece `index` of a buffer whose pieces have one or two `bytes`.
    pub(super) fn store_subword(self, bytes: u32, index: Index, value: Val<u32>) {
        Subword { slot: self, bytes, index }.store(value);
    }

    pub(super) fn load_word(self, index: Index) -> Val<u32> {
        if self.is_atomic() {
            return self.atomic(index).load();
        }
        let (array, at) = self.word_place(word_type(), false, index);
        word(ir::index(word_type(), array, at))
    }

    fn load_words(self, words: usize, index: Index) -> Vec<Val<u32>> {
        if !self.can_be_cast() {
            let count = words as u32;
            return (0..count).map(|n| self.load_word(index * count + n)).collect();
        }
        let (ty, parts) = accesses(words);
        let load = |part| ir::index(ty, self.array(ty, false), address(index * parts + part));
        (0..parts).map(load).flat_map(lanes).collect()
    }

    pub(super) fn store_words(self, words: &[Val<u32>], index: Index) {
        if self.is_atomic() {
            let first = index * words.len() as u32;
            return (0u32..).zip(words).for_each(|(n, &word)| self.atomic(first + n).store(word));
        }
        let (ty, parts) = accesses(words.len());
        for (part, words) in (0..).zip(words.chunks(ty.vector_size())) {
            let stored = from_lanes(words);
            ir::index_assign(self.array(ty, true), address(index * parts + part), stored);
        }
    }

    /// Reads element `index` of a buffer of elements with these leaves.
    pub fn load(self, kinds: &[Kind], index: Index) -> Value {
        self.load_packed(&Packing::of(kinds), index)
    }

    /// Reads element `index` of a buffer with this packing.
    pub fn load_packed(self, packing: &Packing, index: Index) -> Value {
        let size = packing.piece_bytes();
        let pieces = match size {
            4 => self.load_words(packing.pieces(), index),
            _ => self.subwords(packing, index).map(Subword::load).collect(),
        };
        from_pieces(packing, &pieces)
    }

    /// Prefetches the memory around element `index`, where the device can.
    pub fn prefetch(self, packing: &Packing, index: Index) {
        if capabilities().prefetch && !self.is_atomic() {
            let [start, end] =
                PREFETCH.map(|content| NonSemantic::Comment { content: content.into() });
            ir::statement(start);
            match packing.piece_bytes() {
                4 => _ = self.load_words(packing.pieces(), index),
                _ => self.subwords(packing, index).for_each(|it| _ = self.load_word(it.locate().0)),
            }
            ir::statement(end);
        }
    }

    /// Writes element `index` of a buffer of elements like `value`.
    pub fn store(self, index: Index, value: Value) {
        self.store_packed(&Packing::of(&value.kinds()), index, value);
    }

    /// Writes element `index` of a buffer with this packing.
    pub fn store_packed(self, packing: &Packing, index: Index, value: Value) {
        let size = packing.piece_bytes();
        let pieces = to_pieces(packing, value);
        match size {
            4 => self.store_words(&pieces, index),
            _ => self.subwords(packing, index).zip(pieces).for_each(|(to, piece)| to.store(piece)),
        }
    }

    /// Writes those leaves of element `index` that are `wanted`, and touches no other.
    pub fn store_leaves(self, packing: &Packing, index: Index, value: Value, wanted: &[Val<bool>]) {
        with(|tracer| tracer.make_atomic(self));
        let mut words = value.words().into_iter();
        for (&(offset, kind), &is_wanted) in packing.leaves.iter().zip(wanted) {
            let bytes = kind.bytes().min(4);
            let first = index * (packing.bytes / bytes) as u32 + (offset / bytes) as u32;
            for (n, word) in (0u32..).zip(words.by_ref().take(kind.words())) {
                when(is_wanted, || match bytes {
                    4 => self.atomic(first + n).store(word),
                    _ => Subword { slot: self, bytes: bytes as u32, index: first }.store(word),
                });
            }
        }
    }

    /// Word `index` of a buffer that this kernel uses only through atomics.
    pub fn atomic(self, index: Index) -> Atomic {
        self.atomic_of(Kind::U32, index)
    }

    /// Has the kernel update this buffer's atomic `f32`s by their bits, as all but an addition must.
    pub fn update_by_bits(self) {
        with(|tracer| tracer.make_atomic(self));
    }

    /// [`Self::atomic`] for a buffer of numbers of 32 or 64 bits.
    pub fn atomic_of(self, kind: Kind, index: Index) -> Atomic {
        let has_floats = capabilities().float_atomics && !with(|it| it.atomic.contains(&self));
        let (array, at) = self.word_place(atomic_type(kind, has_floats), true, index);
        Atomic::at(kind, array, at)
    }
}
