//! Variables, branches and loops on the device.

use std::marker::PhantomData;
use std::ops::Range;

use cubecl::ir::{Branch, If, IfElse, Loop, NonSemantic, Scope, Variable};

use super::atomic::raise;
use super::ir;
use super::leaf::Leaf;
use super::private::Words;
use super::topology::unknown_zero;
use super::tracer::{capabilities, with};
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::{Fault, Kind};

/// A variable on the device, valid in the block of device code that made it.
#[derive(Clone, Copy)]
pub struct Var<V>(Value, PhantomData<V>);

/// Whether a variable holds a leaf as its own type, and not as words. On a CPU, floats have registers of their own,
/// and a move from an integer's would lengthen each turn of a loop.
fn is_held_whole(kind: Kind) -> bool {
    with(|tracer| {
        let device = &tracer.target.capabilities;
        // Without IEEE floats a leaf is a hidden copy of its variable, and so could not be assigned to.
        let holds_floats = device.serial_cubes && device.ieee_floats;
        match kind {
            Kind::Bool => true,
            Kind::F32 => holds_floats,
            Kind::F64 => holds_floats && device.float64 && device.int64,
            _ => false,
        }
    })
}

/// The IR variables that hold a leaf.
fn cells(leaf: Leaf) -> Vec<Leaf> {
    if is_held_whole(leaf.kind) { vec![leaf] } else { leaf.words() }
}

/// A leaf of `like`'s type, made of `f` of each of `like`'s cells.
fn map_cells(like: Leaf, f: impl Fn(Variable) -> Variable) -> Leaf {
    let cells = cells(like).into_iter().map(|cell| Leaf::new(cell.kind, f(cell.native())));
    let cells: Vec<Leaf> = cells.collect();
    if is_held_whole(like.kind) { cells[0] } else { Leaf::from_words(like.kind, &cells) }
}

impl<V: Traced> Var<V> {
    fn unset(kinds: &[Kind]) -> Self {
        let leaves = Value::zero(kinds).leaves().into_iter();
        Self(
            Value::new(leaves.map(|zero| map_cells(zero, |cell| ir::mutable(cell.ty)))),
            PhantomData,
        )
    }

    /// A variable that starts as `value`.
    pub fn new(value: V) -> Self {
        let variable = Self::unset(&value.value().kinds());
        variable.set(value);
        variable
    }

    /// The current value. Later assignments do not change the result.
    pub fn get(self) -> V {
        V::from_value(Value::new(self.0.leaves().into_iter().map(|leaf| map_cells(leaf, ir::copy))))
    }

    /// Assigns to the variable.
    pub fn set(self, value: V) {
        self.0.zip(value.value(), |to, from| {
            for (to, from) in cells(to).into_iter().zip(cells(from)) {
                ir::assign(to.native(), from.native());
            }
            to
        });
    }
}

impl Var<Value> {
    /// The variable of some consecutive leaves.
    pub(super) fn range(self, leaves: Range<usize>) -> Self {
        Self(self.0.range(leaves), PhantomData)
    }
}

/// What is known of an open scope, besides its code.
#[derive(Default)]
pub(super) struct ScopeNotes {
    /// How many leaves had been made when it was entered.
    first_leaf: usize,
    /// Whether its code must keep out of the scopes around it.
    is_apart: bool,
    /// The values that have been copied to arrays in it.
    copies: Vec<(Range<usize>, Words)>,
}

/// Runs `body`, and emits its instructions into `scope`.
pub(super) fn inside<R>(scope: Scope, body: impl FnOnce() -> R) -> (Scope, R) {
    with(|tracer| {
        tracer.scopes.push(scope);
        tracer.notes.push(ScopeNotes { first_leaf: tracer.leaves.len(), ..ScopeNotes::default() });
    });
    let result = body();
    with(|tracer| tracer.notes.pop());
    (with(|tracer| tracer.scopes.pop()).expect("it was pushed above"), result)
}

/// [`inside`] for a scope that need not directly follow the code of the scope around it.
pub(super) fn inside_apart<R>(scope: Scope, body: impl FnOnce() -> R) -> (Scope, R) {
    inside(scope, || {
        with(|tracer| tracer.notes.last_mut().expect("it was just entered").is_apart = true);
        body()
    })
}

/// Has `copy` copy `value` to an array, in the outermost scope in which `value` is valid, unless that
/// has been done. The branches and loops that are being built come after it.
pub(super) fn in_scope_of(value: Value, copy: impl FnOnce() -> Words) -> Words {
    let identity = value.identity();
    let (depth, known) = with(|tracer| {
        let has_value = |notes: &ScopeNotes| notes.is_apart || notes.first_leaf <= identity.start;
        let depth = tracer.notes.iter().rposition(has_value).expect("the root has every value");
        (depth, tracer.notes[depth].copies.iter().find(|it| it.0 == identity).map(|it| it.1))
    });
    known.unwrap_or_else(|| {
        let inner = with(|tracer| tracer.scopes.split_off(depth + 1));
        let words = copy();
        with(|tracer| {
            tracer.scopes.extend(inner);
            tracer.notes[depth].copies.push((identity, words));
        });
        words
    })
}

fn nested<R>(body: impl FnOnce() -> R) -> (Scope, R) {
    inside(with(|tracer| tracer.scope().child()), body)
}

fn emit_if(cond: Variable, then: impl FnOnce()) {
    let (scope, ()) = nested(then);
    ir::statement(Branch::If(Box::new(If { cond, scope })));
}

/// `if condition { then() }`.
pub fn when(condition: Val<bool>, then: impl FnOnce()) {
    match condition.leaf().constant() {
        Some(0) => {}
        Some(_) => then(),
        None => emit_if(condition.leaf().native(), then),
    }
}

/// `if condition { yes() } else { no() }`, as a statement.
pub fn when_else(condition: Val<bool>, yes: impl FnOnce(), no: impl FnOnce()) {
    choose(condition, yes, no);
}

/// `if condition { yes() } else { no() }`, as an expression.
pub fn choose<V: Traced>(
    condition: Val<bool>,
    yes: impl FnOnce() -> V,
    no: impl FnOnce() -> V,
) -> V {
    if let Some(known) = condition.leaf().constant() {
        return if known != 0 { yes() } else { no() };
    }
    let (scope_if, value) = nested(yes);
    let result = Var::unset(&value.value().kinds());
    let (scope_if, ()) = inside(scope_if, || result.set(value));
    let (scope_else, ()) = nested(|| result.set(no()));
    let cond = condition.leaf().native();
    ir::statement(Branch::IfElse(Box::new(IfElse { cond, scope_if, scope_else })));
    result.get()
}

/// One of two values that are both computed already.
pub fn select<V: Traced>(condition: Val<bool>, yes: V, no: V) -> V {
    V::from_value(yes.value().zip(no.value(), |yes, no| condition.leaf().select(yes, no)))
}

/// A loop that is being built.
pub(super) struct Frame {
    /// The outer loops that code inside this loop breaks out of.
    escapes: Vec<Label>,
}

/// The way out of a [`repeat`] or a [`block`].
///
/// The IR can break only the innermost loop. To leave an outer one, a unit raises that loop's flag
/// and breaks, and each loop on the way out is followed by a test of the flag.
#[derive(Clone, Copy)]
pub struct Label {
    depth: usize,
    leaving: Var<Val<bool>>,
}

impl Label {
    /// Continues after the labelled loop if `condition` holds.
    pub fn leave_if(self, condition: Val<bool>) {
        let from_inner_loop = with(|tracer| {
            let Some(inner) = tracer.frames[self.depth + 1..].last_mut() else { return false };
            inner.escapes.retain(|label| label.depth != self.depth);
            inner.escapes.push(self);
            true
        });
        // CubeCL's CUDA compiler panics on a break that it can see is unconditional.
        emit_if(ir::opaque(condition.leaf().native()), || {
            if from_inner_loop {
                self.leaving.set(lit(true));
            }
            ir::statement(Branch::Break);
        });
    }

    /// Continues after the labelled loop.
    pub fn leave(self) {
        self.leave_if(lit(true));
    }
}

/// CubeCL's IR cannot forbid unrolling. A backend that can, does so for the loop after this IR comment.
pub const ROLLED: &str = "rolled";

/// `loop { body(exit) }`.
pub fn repeat(body: impl FnOnce(Label)) {
    emit_loop(false, |exit| {
        // If a loop's only exit is in its middle, lavapipe 22 goes on computing the values that leave by
        // it, for units that have left while others have not. A second exit makes it keep them.
        if capabilities().is_lavapipe() {
            exit.leave_if(unknown_zero().ne(0));
        }
        body(exit);
    });
}

fn emit_loop(is_rolled: bool, body: impl FnOnce(Label)) {
    let label = Label { depth: with(|tracer| tracer.frames.len()), leaving: Var::new(lit(false)) };
    with(|tracer| {
        tracer.has_loops = true;
        tracer.frames.push(Frame { escapes: Vec::new() });
    });
    let (scope, ()) = nested(|| body(label));
    if is_rolled {
        ir::statement(NonSemantic::Comment { content: ROLLED.into() });
    }
    ir::statement(Branch::Loop(Box::new(Loop { scope })));
    let frame = with(|tracer| tracer.frames.pop()).expect("it was pushed above");
    for outer in frame.escapes {
        outer.leave_if(outer.leaving.get());
    }
}

/// `'exit: { body(exit) }`.
pub fn block(body: impl FnOnce(Label)) {
    emit_loop(false, |exit| {
        body(exit);
        exit.leave();
    });
}

/// `for i in (start..end).step_by(step) { body(i) }`, where `end + step` does not wrap.
pub fn for_range(start: Val<u32>, end: Val<u32>, step: u32, body: impl FnOnce(Val<u32>)) {
    emit_range(false, [start, end], step, body);
}

/// [`for_range`] for a loop of so few turns that unrolling it would only add to its cost.
pub fn for_short_range(start: Val<u32>, end: Val<u32>, step: u32, body: impl FnOnce(Val<u32>)) {
    emit_range(true, [start, end], step, body);
}

fn emit_range(
    is_rolled: bool,
    [start, end]: [Val<u32>; 2],
    step: u32,
    body: impl FnOnce(Val<u32>),
) {
    let next = Var::new(start);
    emit_loop(is_rolled, |exit| {
        let i = next.get();
        exit.leave_if(i.ge(end));
        body(i);
        next.set(i + step);
    });
}

/// Lavapipe limits the loop iterations of a unit, and after the limit silently leaves every loop at
/// once. This emits a final loop with a known result, and raises a fault if that loop was cut
/// short.
pub(super) fn check_loops_ran() {
    let power = Var::new(lit(1u32));
    for_range(lit(0), unknown_zero() + 2, 1, |_| power.set(power.get() * 3));
    raise(Fault::LoopLimit, power.get().ne(9));
}
