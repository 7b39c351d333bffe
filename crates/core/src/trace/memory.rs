//! Elements in device memory, laid out as [`Packing`] says. Nothing here checks a position: the
//! views and kernels above do.

use cubecl::ir::{
    ElemType, NonSemantic, Operator, Type, UIntKind, UnaryOperator, Variable, VectorInitOperator,
};

use super::atomic::{Atomic, Update, atomic_type};
use super::index::Index;
use super::ir;
use super::leaf::Leaf;
use super::tracer::{Source, capabilities, with};
use super::val::{Val, lit};
use super::value::Value;
use crate::{Kind, Packing, Slot};

/// CubeCL's IR has no prefetch. A backend that has one makes it of the reads between these comments.
pub const PREFETCH: [&str; 2] = ["prefetch", "end prefetch"];

pub(super) fn word_type() -> Type {
    ir::ty(Kind::U32)
}

pub(super) fn word(variable: Variable) -> Val<u32> {
    Val::from_leaf(Leaf::new(Kind::U32, variable))
}

/// The widest access that divides an element of `words` words, and how many of those it takes.
fn accesses(words: usize) -> (Type, u32) {
    let width = [4, 2, 1].into_iter().find(|&width| words.is_multiple_of(width)).unwrap_or(1);
    (word_type().with_vector_size(width), (words / width) as u32)
}

/// WGSL takes only 32-bit subscripts, and its buffers are small enough for them.
fn address(index: Index) -> Variable {
    let device = capabilities();
    let fits = device.max_buffer_bytes <= if device.byte_access { 1 << 32 } else { 4 << 32 };
    if fits { index.low().leaf().native() } else { index.leaf().native() }
}

/// Piece `index` of a buffer whose pieces are one or two bytes.
#[derive(Clone, Copy)]
struct Piece {
    slot: Slot,
    bytes: u32,
    index: Index,
}

impl Piece {
    fn ty(self) -> Type {
        Type::scalar(ElemType::UInt(if self.bytes == 1 { UIntKind::U8 } else { UIntKind::U16 }))
    }

    fn mask(self) -> Val<u32> {
        lit((1 << (8 * self.bytes)) - 1)
    }

    /// The word that it is in, and its first bit there.
    fn locate(self) -> (Index, Val<u32>) {
        (self.index >> (4 / self.bytes).ilog2(), self.index.low() * (8 * self.bytes) % 32)
    }

    fn load(self) -> Val<u32> {
        if capabilities().byte_access {
            let piece =
                ir::index(self.ty(), self.slot.array(self.ty(), false), address(self.index));
            return word(ir::unary(Kind::U32, Operator::Cast, piece));
        }
        let (at, shift) = self.locate();
        let whole = match with(|tracer| tracer.atomic.contains(&self.slot)) {
            true => self.slot.atomic(at).load(),
            false => self.slot.load_words(1, at)[0],
        };
        whole >> shift & self.mask()
    }

    fn store(self, value: Val<u32>) {
        if capabilities().byte_access {
            let input = ir::opaque(value.leaf().native());
            let piece = ir::emit(self.ty(), Operator::Cast(UnaryOperator { input }));
            return ir::index_assign(self.slot.array(self.ty(), true), address(self.index), piece);
        }
        // Other units have the rest of the word. Only bits that must change are cleared, so units
        // that write one value to one place leave that value.
        with(|tracer| tracer.make_atomic(self.slot));
        let (at, shift) = self.locate();
        let whole = self.slot.atomic(at);
        whole.update(Update::And, !((value ^ self.mask()) << shift));
        whole.update(Update::Or, value << shift);
    }
}

impl Slot {
    fn array(self, ty: Type, written: bool) -> Variable {
        with(|tracer| tracer.binding(Source::Argument(self), ty, written))
    }

    fn pieces(self, packing: &Packing, index: Index) -> impl Iterator<Item = Piece> {
        let (bytes, count) = (packing.piece_bytes() as u32, packing.pieces() as u32);
        (0..count).map(move |n| Piece { slot: self, bytes, index: index * count + n })
    }

    fn load_words(self, words: usize, index: Index) -> Vec<Val<u32>> {
        let (ty, parts) = accesses(words);
        let words = (0..parts).flat_map(|part| {
            let at = address(index * parts + part);
            let loaded = ir::index(ty, self.array(ty, false), at);
            (0..ty.vector_size() as u32).map(move |lane| match ty.vector_size() {
                1 => word(loaded),
                _ => word(ir::index(word_type(), loaded, ir::word(lane))),
            })
        });
        words.collect()
    }

    fn store_words(self, words: &[Val<u32>], index: Index) {
        let words: Vec<Variable> = words.iter().map(|word| word.leaf().native()).collect();
        let (ty, parts) = accesses(words.len());
        for (part, inputs) in (0..).zip(words.chunks(ty.vector_size())) {
            let stored = match inputs {
                [word] => *word,
                _ => {
                    ir::emit(ty, Operator::InitVector(VectorInitOperator { inputs: inputs.into() }))
                }
            };
            ir::index_assign(self.array(ty, true), address(index * parts + part), stored);
        }
    }

    /// Reads element `index` of a buffer of elements with these leaves.
    pub fn load(self, kinds: &[Kind], index: Index) -> Value {
        let packing = Packing::of(kinds);
        let size = packing.piece_bytes();
        let pieces = match size {
            4 => self.load_words(packing.pieces(), index),
            _ => self.pieces(&packing, index).map(Piece::load).collect(),
        };
        let words = packing.leaves.iter().flat_map(|&(offset, kind)| {
            pieces[offset / size..][..kind.words()].iter().map(move |&piece| {
                match kind.bytes() < size {
                    true => piece >> (8 * (offset % size)) as u32 & ((1 << (8 * kind.bytes())) - 1),
                    false => piece,
                }
            })
        });
        Value::from_words(kinds, words)
    }

    /// Has the cache fetch the memory around element `index`, where the device can.
    pub fn prefetch(self, kinds: &[Kind], index: Index) {
        if capabilities().prefetch {
            let [start, end] =
                PREFETCH.map(|content| NonSemantic::Comment { content: content.into() });
            ir::statement(start);
            self.load(kinds, index);
            ir::statement(end);
        }
    }

    /// Writes element `index` of a buffer of elements like `value`.
    pub fn store(self, index: Index, value: Value) {
        let packing = Packing::of(&value.kinds());
        let size = packing.piece_bytes();
        let mut pieces = vec![lit(0u32); packing.pieces()];
        let offsets = packing
            .leaves
            .iter()
            .flat_map(|&(offset, kind)| (offset..).step_by(4).take(kind.words()));
        for (offset, word) in offsets.zip(value.words()) {
            let piece = &mut pieces[offset / size];
            *piece = if offset % size == 0 {
                word
            } else {
                word << (8 * (offset % size)) as u32 | *piece
            };
        }
        match size {
            4 => self.store_words(&pieces, index),
            _ => self.pieces(&packing, index).zip(pieces).for_each(|(to, piece)| to.store(piece)),
        }
    }

    /// Word `index` of a buffer that this kernel uses only through atomics.
    pub fn atomic(self, index: Index) -> Atomic {
        self.atomic_of(Kind::U32, index)
    }

    /// [`Self::atomic`] for a buffer of `u32`, `i32` or `f32`.
    pub fn atomic_of(self, kind: Kind, index: Index) -> Atomic {
        Atomic::at(kind, self.array(atomic_type(kind), true), address(index))
    }
}
