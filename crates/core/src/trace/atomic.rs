//! Atomic operations, and the faults that are raised with them.

use cubecl::ir::{
    AtomicOp, BinaryOperator, CompareAndSwapOperator, NonSemantic, StorageType, Type,
    UnaryOperator, Variable,
};

use super::flow::{Var, repeat, when};
use super::ir;
use super::leaf::Leaf;
use super::topology::{unit, unknown_zero};
use super::tracer::{BindingSource, capabilities, launch_word, require, with};
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::{Element, Fault, Kind};

/// The type of an array of atomics of this kind. Numbers of 64 bits are stored as `u64` bits, and so are
/// `f32`s as `u32` bits, unless the memory `has_floats`.
pub(super) fn atomic_type(kind: Kind, has_floats: bool) -> Type {
    Type::new(StorageType::Atomic(ir::native_type(stored_kind(kind, has_floats)).elem_type()))
}

fn stored_kind(kind: Kind, has_floats: bool) -> Kind {
    if kind.words() == 2 || (kind == Kind::F32 && !has_floats) { kind.unsigned() } else { kind }
}

/// CubeCL's IR has no fence. A backend with `fences` puts one in place of this IR comment.
pub const FENCE: &str = "fence";

/// Orders this unit's reads and writes of the buffers that the kernel writes, as all other units see
/// them: none moves across the fence. All those accesses become atomic, so that no cache hides them.
pub fn fence() {
    require(|device| device.fences, "a fence, by which one unit publishes data to another");
    with(|tracer| tracer.has_fence = true);
    // Lavapipe takes a memory barrier for one that all units reach. Its atomics are sequentially consistent.
    match capabilities().is_lavapipe() {
        true => _ = fault_word(Fault::Interrupted).fetch_add(unknown_zero()),
        false => ir::statement(NonSemantic::Comment { content: FENCE.into() }),
    }
}

/// The word of the call's fault record that stands for `fault`.
fn fault_word(fault: Fault) -> Atomic {
    let ty = atomic_type(Kind::U32, false);
    let page = with(|tracer| tracer.binding(BindingSource::Faults, ty, true));
    let record = launch_word(with(|tracer| tracer.target.fault_record_word()));
    Atomic::at(Kind::U32, page, (record + fault as u32).leaf().native())
}

/// Makes a later wait on the device return `fault`, if `condition` holds.
pub fn raise(fault: Fault, condition: Val<bool>) {
    when(condition & !with(|tracer| tracer.launched_by_cubecl), || fault_word(fault).store(lit(1)));
}

/// Counts this cube as run, on a device that may drop work silently. Only the first call in a
/// kernel emits code. The tracer makes a call at the end of every kernel, so a kernel that may
/// return early must make its own at its start.
pub fn count_cube() {
    let is_counted = with(|tracer| std::mem::replace(&mut tracer.counts_cubes, true));
    if !is_counted && !capabilities().reports_dropped_work {
        when(unit().eq(0), || _ = fault_word(Fault::Interrupted).fetch_add(lit(1)));
    }
}

/// Counts as run this many `cubes`, which the host has allowed for and the device will not launch.
pub fn count_skipped_cubes(cubes: Val<u32>) {
    if !capabilities().reports_dropped_work {
        fault_word(Fault::Interrupted).fetch_add(cubes);
    }
}

/// How an atomic operation combines what is in memory with its operand. For floats, `Min` and `Max` are
/// `std`'s, which ignore a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// A number of 32 or 64 bits that units may use at the same time. Its operations order no other
/// memory.
#[derive(Clone, Copy)]
pub struct Atomic {
    pointer: Variable,
    stored: Kind,
}

impl Atomic {
    pub(super) fn at(kind: Kind, array: Variable, index: Variable) -> Self {
        if kind.words() == 2 {
            require(|device| device.int64_atomics, "atomic operations on 64 bits");
        }
        let stored = stored_kind(kind, array.ty == atomic_type(kind, true));
        Self { pointer: ir::index(array.ty, array, index), stored }
    }

    fn run<T: Element>(self, op: AtomicOp) -> Val<T> {
        Val::from_leaf(Leaf::new(self.stored, ir::emit(ir::ty(self.stored), op)))
    }

    /// An atomic load of the kind that is stored.
    fn read<T: Element>(self) -> Val<T> {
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

    /// Reads a number of the kind that the atomic was made with.
    pub fn get(self, kind: Kind) -> Value {
        self.load().leaf().reinterpret(kind).value()
    }

    /// Overwrites a number of the kind that the atomic was made with.
    pub fn set(self, value: Value) {
        self.store(Val::from_value(Value::from_words(&[self.stored], value.words())));
    }

    /// [`Self::update`] with an operand of the kind that the atomic was made with, and no result.
    pub fn fold(self, update: Update, operand: Value) {
        self.update(update, Val::<u32>::from_value(operand));
    }

    /// Adds to a `u32`, and returns the old value.
    pub fn fetch_add(self, value: Val<u32>) -> Val<u32> {
        self.update(Update::Add, value)
    }

    /// An atomic read-modify-write, which returns the old value.
    pub fn update<T: Element>(self, update: Update, operand: Val<T>) -> Val<T> {
        let operand = operand.leaf();
        // The other operations do the same to a number's bits as to the number.
        let needs_loop = match update {
            Update::Add => operand.kind.is_float() && operand.kind != self.stored,
            Update::Min | Update::Max => operand.kind != self.stored,
            _ => false,
        };
        if needs_loop {
            return Val::from_leaf(self.update_by_swaps(update, operand));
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
        let rhs = operand.reinterpret(self.stored).native();
        let old = self.run::<T>(op(BinaryOperator { lhs: self.pointer, rhs }));
        Val::from_leaf(old.leaf().reinterpret(operand.kind))
    }

    /// Writes `new` if the atomic holds `current`, and returns the old value.
    pub fn compare_and_swap<T: Element>(self, current: Val<T>, new: Val<T>) -> Val<T> {
        require(|device| device.compare_and_swap, "a compare-and-swap that reports its outcome");
        self.exchange_if(current, new)
    }

    /// A weak compare-and-swap: on some devices it may fail spuriously.
    pub fn try_replace(self, current: Val<u32>, new: Val<u32>) {
        self.exchange_if(current, new);
    }

    fn exchange_if<T: Element>(self, current: Val<T>, new: Val<T>) -> Val<T> {
        let [cmp, val] = [current, new].map(|it| it.leaf().reinterpret(self.stored).native());
        let operands = CompareAndSwapOperator { input: self.pointer, cmp, val };
        let old = self.run::<T>(AtomicOp::CompareAndSwap(operands));
        Val::from_leaf(old.leaf().reinterpret(current.leaf().kind))
    }

    /// An `Add`, a `Min` or a `Max`, as a loop of compare-and-swap on the number's bits.
    fn update_by_swaps(self, update: Update, operand: Leaf) -> Leaf {
        let seen = Var::new(self.load().leaf());
        repeat(|exit| {
            let expected = seen.get();
            let old = expected.reinterpret(operand.kind);
            let new = match update {
                Update::Min => old.min(operand),
                Update::Max => old.max(operand),
                _ => old + operand,
            };
            let new = new.reinterpret(self.stored);
            if update != Update::Add {
                exit.leave_if(Val::from_leaf(new.equals(expected)));
            }
            let [current, new] = [expected, new].map(Val::<u32>::from_leaf);
            seen.set(self.compare_and_swap(current, new).leaf());
            exit.leave_if(Val::from_leaf(seen.get().equals(expected)));
        });
        seen.get().reinterpret(operand.kind)
    }
}
