//! Atomic operations, and the faults that are raised with them.

use cubecl::ir::{
    AtomicOp, BinaryOperator, CompareAndSwapOperator, StorageType, Type, UnaryOperator, Variable,
};

use super::flow::{Var, repeat, when};
use super::ir;
use super::leaf::Leaf;
use super::tracer::{Source, capabilities, with};
use super::val::{Val, lit};
use super::value::Traced;
use crate::{Element, Fault, Kind};

/// What memory with atomics of this kind is bound as. WGSL has none of floats, so there they are
/// updated by their bits.
fn stored_kind(kind: Kind) -> Kind {
    if kind == Kind::F32 && !capabilities().float_atomics { Kind::U32 } else { kind }
}

pub(super) fn atomic_type(kind: Kind) -> Type {
    Type::new(StorageType::Atomic(ir::ty(stored_kind(kind)).elem_type()))
}

/// Makes the next wait on the device return `fault`, if `condition` holds.
pub fn raise(fault: Fault, condition: Val<bool>) {
    when(condition & !with(|tracer| tracer.guest), || {
        let ty = atomic_type(Kind::U32);
        let faults = with(|tracer| tracer.binding(Source::Faults, ty, true));
        Atomic::at(Kind::U32, faults, ir::word(fault as u32)).store(lit(1));
    });
}

/// How an atomic operation combines what is in memory with its operand. Floats have only `Add`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is named after its method in `std::sync::atomic`")]
pub enum Update {
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// A `u32`, an `i32` or an `f32` that units may use at the same time. Its operations order no other
/// memory.
#[derive(Clone, Copy)]
pub struct Atomic {
    pointer: Variable,
    stored: Kind,
}

impl Atomic {
    pub(super) fn at(kind: Kind, array: Variable, index: Variable) -> Self {
        Self { pointer: ir::index(atomic_type(kind), array, index), stored: stored_kind(kind) }
    }

    fn run<T: Element>(self, op: AtomicOp) -> Val<T> {
        Val::from_leaf(Leaf::new(self.stored, ir::emit(ir::ty(self.stored), op)))
    }

    /// Reads it.
    pub fn read<T: Element>(self) -> Val<T> {
        self.run(AtomicOp::Load(UnaryOperator { input: self.pointer }))
    }

    /// Reads a `u32`.
    pub fn load(self) -> Val<u32> {
        self.read()
    }

    /// Overwrites a `u32`.
    pub fn store(self, value: Val<u32>) {
        ir::statement_on(
            self.pointer,
            AtomicOp::Store(UnaryOperator { input: value.leaf().native() }),
        );
    }

    /// Adds to a `u32`, and returns what it held.
    pub fn fetch_add(self, value: Val<u32>) -> Val<u32> {
        self.update(Update::Add, value)
    }

    /// Updates it, and returns what it held.
    pub fn update<T: Element>(self, update: Update, operand: Val<T>) -> Val<T> {
        if operand.leaf().kind != self.stored {
            return Val::from_value(self.add_by_bits(Val::from_value(operand.value())).value());
        }
        let op = match update {
            Update::Swap => AtomicOp::Swap,
            Update::Add => AtomicOp::Add,

            Update::Min => AtomicOp::Min,
            Update::Max => AtomicOp::Max,
            Update::And => AtomicOp::And,
            Update::Or => AtomicOp::Or,
            Update::Xor => AtomicOp::Xor,
        };
        self.run(op(BinaryOperator { lhs: self.pointer, rhs: operand.leaf().native() }))
    }

    /// Writes `new` if it holds `current`, and returns what it held.
    pub fn compare_and_swap<T: Element>(self, current: Val<T>, new: Val<T>) -> Val<T> {
        let (cmp, val) = (current.leaf().native(), new.leaf().native());
        self.run(AtomicOp::CompareAndSwap(CompareAndSwapOperator { input: self.pointer, cmp, val }))
    }

    fn add_by_bits(self, operand: Val<f32>) -> Val<f32> {
        let seen = Var::new(self.load());
        repeat(|exit| {
            let expected = seen.get();
            seen.set(
                self.compare_and_swap(
                    expected,
                    (Val::<f32>::from_bits(expected) + operand).to_bits(),
                ),
            );
            exit.leave_if(seen.get().eq(expected));
        });
        Val::from_bits(seen.get())
    }
}
