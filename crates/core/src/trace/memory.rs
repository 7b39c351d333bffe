//! Global and shared memory. All of it is 32-bit words, whatever the element. Nothing here checks
//! a position: the views and kernels above do.

use cubecl::ir::{
    AtomicOp, BinaryOperator, Operator, StorageType, Type, UnaryOperator, Variable,
    VectorInitOperator,
};

use super::flow::when;
use super::index::Index;
use super::ir;
use super::leaf::Leaf;
use super::tracer::{Source, capabilities, with};
use super::val::{Val, lit};
use super::value::Value;
use crate::{Fault, Kind, Slot};

fn word_type() -> Type {
    ir::ty(Kind::U32)
}

fn atomic_type() -> Type {
    Type::new(StorageType::Atomic(word_type().elem_type()))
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
    let fits = capabilities().max_buffer_bytes <= 4 << 32;
    if fits { index.low().leaf().native() } else { index.leaf().native() }
}

impl Slot {
    fn array(self, ty: Type, written: bool) -> Variable {
        with(|tracer| tracer.binding(Source::Argument(self), ty, written))
    }

    /// Reads element `index` of a buffer of elements with these leaves.
    pub fn load(self, kinds: &[Kind], index: Index) -> Value {
        let (ty, parts) = accesses(Kind::total_words(kinds));
        let words = (0..parts).flat_map(|part| {
            let at = address(index * parts + part);
            let loaded = ir::index(ty, self.array(ty, false), at);
            (0..ty.vector_size() as u32).map(move |lane| match ty.vector_size() {
                1 => word(loaded),
                _ => word(ir::index(word_type(), loaded, ir::word(lane))),
            })
        });
        Value::from_words(kinds, words)
    }

    /// Writes element `index` of a buffer of elements like `value`.
    pub fn store(self, index: Index, value: Value) {
        let words: Vec<Variable> = value.words().iter().map(|word| word.leaf().native()).collect();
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

    /// Word `index` of a buffer that this kernel uses only through atomics.
    pub fn atomic(self, index: Index) -> Atomic {
        Atomic::at(self.array(atomic_type(), true), address(index))
    }
}

/// Makes the next wait on the device return `fault`, if `condition` holds.
pub fn raise(fault: Fault, condition: Val<bool>) {
    when(condition & !with(|tracer| tracer.guest), || {
        let ty = atomic_type();
        let faults = with(|tracer| tracer.binding(Source::Faults, ty, true));
        Atomic::at(faults, ir::word(fault as u32)).store(lit(1));
    });
}

/// A word that units may use at the same time. Its operations order no other memory.
#[derive(Clone, Copy)]
pub struct Atomic(Variable);

impl Atomic {
    fn at(array: Variable, index: Variable) -> Self {
        Self(ir::index(atomic_type(), array, index))
    }

    /// Reads the word.
    pub fn load(self) -> Val<u32> {
        word(ir::emit(word_type(), AtomicOp::Load(UnaryOperator { input: self.0 })))
    }

    /// Overwrites the word.
    pub fn store(self, value: Val<u32>) {
        ir::statement_on(self.0, AtomicOp::Store(UnaryOperator { input: value.leaf().native() }));
    }

    /// Adds to the word, and returns what it held.
    pub fn fetch_add(self, value: Val<u32>) -> Val<u32> {
        let operands = BinaryOperator { lhs: self.0, rhs: value.leaf().native() };
        word(ir::emit(word_type(), AtomicOp::Add(operands)))
    }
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
}

impl SharedItems {
    /// Room for `len` elements of up to `words` words.
    pub fn new(len: u32, words: usize) -> Self {
        Self { array: shared_array(word_type(), len * words as u32), len }
    }

    fn position(self, index: Val<u32>, row: u32) -> Variable {
        (index + row * self.len).leaf().native()
    }

    /// Reads element `index`.
    pub fn get(self, kinds: &[Kind], index: Val<u32>) -> Value {
        let words = (0..).map(|row| ir::index(word_type(), self.array, self.position(index, row)));
        Value::from_words(kinds, words.map(word))
    }

    /// Reads element `index`, where elements are single words.
    pub fn word(self, index: Val<u32>) -> Val<u32> {
        self.get(&[Kind::U32], index).words()[0]
    }

    /// Writes element `index`.
    pub fn set(self, index: Val<u32>, value: impl super::Traced) {
        for (row, word) in (0..).zip(value.value().words()) {
            ir::index_assign(self.array, self.position(index, row), word.leaf().native());
        }
    }
}

/// Atomic words in shared memory, which starts undefined.
#[derive(Clone, Copy)]
pub struct SharedAtomics(Variable);

impl SharedAtomics {
    /// Room for `len` words.
    pub fn new(len: u32) -> Self {
        Self(shared_array(atomic_type(), len))
    }

    /// Word `index`.
    pub fn at(self, index: Val<u32>) -> Atomic {
        Atomic::at(self.0, index.leaf().native())
    }
}
