//! Shared memory. Nothing here checks a position.

use cubecl::ir::{NonSemantic, Type, Variable};

use super::atomic::{Atomic, atomic_type};
use super::cast::cast;
use super::flow::select;
use super::ir;
use super::memory::{from_pieces, to_pieces, word, word_type};
use super::subwords::funnel_shift;
use super::tracer::{capabilities, with};
use super::val::Val;
use super::value::Value;
use crate::{Kind, Packing};

/// WGSL allows a barrier only in control flow that it can prove uniform, and CubeCL's IR cannot
/// mark a load as uniform. A backend that can, marks the load that follows this IR comment.
pub const UNIFORM_LOAD: &str = "uniform load";

/// This IR comment says that a kernel reaches shared memory in many short branches. A backend whose compiler would
/// compute the address of shared memory again in each of them prevents that.
pub const BRANCHED_SHARED: &str = "branched shared memory";

/// Emits [`BRANCHED_SHARED`].
pub fn expect_branched_shared() {
    ir::statement(NonSemantic::Comment { content: BRANCHED_SHARED.into() });
}

fn shared_array(ty: Type, words: u32) -> Variable {
    with(|tracer| {
        let array = *tracer.scopes[0].create_shared_array(ty, words.max(1) as usize, None);
        tracer.shared.push(array);
        array
    })
}

/// CubeCL's CUDA compiler lets two shared arrays overlap when their first uses are in different
/// branches, even if both are used afterwards. A dead read at the top makes each live throughout.
pub(super) fn touch_shared_arrays() {
    let body = with(|tracer| tracer.scope().instructions.len());
    for array in with(|tracer| tracer.shared.clone()) {
        ir::index(array.ty, array, ir::word(0));
    }
    with(|tracer| tracer.scope().instructions.rotate_left(body));
}

/// Elements in shared memory, which starts undefined. Word `w` of every element lies in row `w`,
/// so an element's size causes no bank conflicts.
#[derive(Clone, Copy)]
pub struct SharedItems {
    array: Variable,
    len: u32,
    first_row: u32,
    /// The bytes of an element, if it takes less than a word.
    subword_bytes: Option<usize>,
}

impl SharedItems {
    /// How many words past its items [`Self::packed_run`] may read.
    pub const SPARE_WORDS: u32 = 4;

    /// Room for `len` elements of up to `words` words.
    pub fn new(len: u32, words: usize) -> Self {
        let array = shared_array(word_type(), len * words as u32);
        Self { array, len, first_row: 0, subword_bytes: None }
    }

    /// Room for `len` elements with these leaves. Where the device has `byte_access`, an element of one
    /// or two bytes takes only those.
    pub fn dense(len: u32, kinds: &[Kind]) -> Self {
        if !Self::shares_words(kinds) {
            return Self::new(len, Kind::total_words(kinds));
        }
        let packing = Packing::of(kinds);
        let array =
            shared_array(word_type(), len.div_ceil(packing.word_items()) + Self::SPARE_WORDS);
        Self { array, len, first_row: 0, subword_bytes: Some(packing.bytes) }
    }

    /// Whether [`Self::dense`] elements with these leaves take less than a word.
    pub fn shares_words(kinds: &[Kind]) -> bool {
        (1..4).contains(&Self::dense_bytes(kinds, capabilities().byte_access))
    }

    /// The bytes of a [`Self::dense`] element with these leaves, on a device that may have `byte_access`.
    pub fn dense_bytes(kinds: &[Kind], byte_access: bool) -> usize {
        let packing = Packing::of(kinds);
        let is_packed = byte_access && packing.word_items() > 1;
        if is_packed { packing.bytes } else { 4 * Kind::total_words(kinds) }
    }

    /// The same memory, less the first `words` words of each element.
    pub fn after(self, words: u32) -> Self {
        Self { first_row: self.first_row + words, ..self }
    }

    fn position(self, index: Val<u32>, row: u32) -> Variable {
        (index + (self.first_row + row) * self.len).leaf().native()
    }

    /// Reads element `index`.
    pub fn get(self, kinds: &[Kind], index: Val<u32>) -> Value {
        if let Some(bytes) = self.subword_bytes {
            let at = self.position(index, 0);
            let piece = word(ir::index(word_type(), cast(self.array, bytes), at));
            return from_pieces(&Packing::of(kinds), &[piece]);
        }
        let words = (0..).map(|row| ir::index(word_type(), self.array, self.position(index, row)));
        Value::from_words(kinds, words.map(word))
    }

    /// Whether [`Self::get_run`] reads several elements with each word.
    pub fn reads_words(self) -> bool {
        self.subword_bytes.is_some() && capabilities().shared_casts
    }

    /// Reads `count` elements from `first` on. It may also read their neighbours, so no unit may be writing those.
    pub fn get_run(self, kinds: &[Kind], first: Val<u32>, count: u32) -> Vec<Value> {
        let word_items = Packing::of(kinds).word_items();
        if !self.reads_words() || !count.is_multiple_of(word_items) {
            return (0..count).map(|n| self.get(kinds, first + n)).collect();
        }
        Self { subword_bytes: None, ..self }.get_packed(kinds, first, count)
    }

    /// Writes consecutive elements from `first` on, which is a multiple of their number.
    pub fn set_run(self, first: Val<u32>, run: &[Value]) {
        let word_items = Packing::of(&run[0].kinds()).word_items();
        if !self.reads_words() || run.len() < word_items as usize {
            return (0u32..).zip(run).for_each(|(n, &element)| self.set(first + n, element));
        }
        Self { subword_bytes: None, ..self }.set_packed(first / word_items, run);
    }

    /// Reads `count` items from position `first` on, where each element is a word that [`Value::pack`] made of items with
    /// these leaves. The words around them are read too.
    pub fn get_packed(self, kinds: &[Kind], first: Val<u32>, count: u32) -> Vec<Value> {
        let word_items = Packing::of(kinds).word_items();
        let words = self.packed_run(word_items, first, count.div_ceil(word_items));
        let items = words.into_iter().flat_map(|word| Value::unpack_all(kinds, word));
        items.take(count as usize).collect()
    }

    /// Packs `items` into whole words, and writes those from element `first_word` on, which is a multiple of their number.
    pub fn set_packed(self, first_word: Val<u32>, items: &[Value]) {
        let word_items = Packing::of(&items[0].kinds()).word_items();
        let words = items.len() as u32 / word_items;
        // This shows the compiler that the words are aligned.
        let first_word = first_word / words * words;
        for (n, word) in (0u32..).zip(items.chunks(word_items as usize)) {
            self.set(first_word + n, Value::pack(word));
        }
    }

    /// Reads `len` words of items from position `first` on, where each element is a word that [`Value::pack`] made of
    /// `word_items` items. The words around them are read too.
    pub fn packed_run(self, word_items: u32, first: Val<u32>, len: u32) -> Vec<Val<u32>> {
        let words = self.words_from(first / word_items, len + 1);
        let shift = first * (32 / word_items);
        words.windows(2).map(|pair| funnel_shift(pair[0], pair[1], shift)).collect()
    }

    /// Reads `count` elements from `first` on, where elements are single words. It may read up to three more.
    fn words_from(self, first: Val<u32>, count: u32) -> Vec<Val<u32>> {
        if count != 5 || !capabilities().shared_casts {
            return (0..count).map(|n| self.word(first + n)).collect();
        }
        // Lanes that are four words apart have bank conflicts, unless they read whole vectors. Five words lie in two.
        let vectors: Vec<Val<u32>> = (0..8u32).map(|n| self.word((first & !3) + n)).collect();
        let shift_down = |words: Vec<Val<u32>>, distance: u32| {
            let moves = (first & distance).ne(0);
            let pairs = words.iter().zip(&words[distance as usize..]);
            pairs.map(|(&word, &later)| select(moves, later, word)).collect()
        };
        [2, 1].into_iter().fold(vectors, shift_down)
    }

    /// Reads element `index`, where elements are single words.
    pub fn word(self, index: Val<u32>) -> Val<u32> {
        self.get(&[Kind::U32], index).words()[0]
    }

    /// A barrier, and then a load of the first word that the compiler knows to be uniform.
    pub fn uniform_word(self) -> Val<u32> {
        super::sync_cube();
        ir::statement(NonSemantic::Comment { content: UNIFORM_LOAD.into() });
        word(ir::index(word_type(), self.array, ir::word(0)))
    }

    /// Writes element `index`.
    pub fn set(self, index: Val<u32>, value: impl super::Traced) {
        let value = value.value();
        if let Some(bytes) = self.subword_bytes {
            let piece = to_pieces(&Packing::of(&value.kinds()), value)[0];
            let piece = ir::opaque(piece.leaf().native());
            let at = self.position(index, 0);
            return ir::index_assign(cast(self.array, bytes), at, piece);
        }
        for (row, word) in (0..).zip(value.words()) {
            ir::index_assign(self.array, self.position(index, row), word.leaf().native());
        }
    }
}

/// Atomic words in shared memory, which starts undefined.
#[derive(Clone, Copy)]
pub struct SharedAtomics(Variable, Kind);

impl SharedAtomics {
    /// Room for `len` words.
    pub fn new(len: u32) -> Self {
        Self::of(Kind::U32, len)
    }

    /// Room for `len` numbers of this kind: `u32`, `i32` or `f32`.
    pub fn of(kind: Kind, len: u32) -> Self {
        Self(shared_array(atomic_type(kind, capabilities().shared_float_atomics), len), kind)
    }

    /// Word `index`.
    pub fn at(self, index: Val<u32>) -> Atomic {
        Atomic::at(self.1, self.0, index.leaf().native())
    }
}
