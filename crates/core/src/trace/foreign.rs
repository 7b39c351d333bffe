//! Code that CubeCL's `#[cube]` macro has made, and calls from it back into traced code.

use std::mem::{replace, take};

use cubecl::ir::{Branch, If, Operation, Operator, Scope, Variable, VariableKind};

use super::atomic::raise;
use super::flow::{inside, select};
use super::index::Index;
use super::ir;
use super::leaf::Leaf;
use super::memory::word;
use super::tracer::{TRACER, Target, Tracer, with};
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::{Capabilities, Fault, Kind};

/// Emits the code that `body` adds to a scope, and keeps its subscripts within their arrays.
pub fn run_foreign(body: impl FnOnce(&mut Scope)) {
    let mut scope = with(|tracer| tracer.scope().child());
    with(|tracer| tracer.has_loops = true);
    body(&mut scope);
    guard(&mut scope);
    ir::statement(Branch::If(Box::new(If { cond: ir::opaque(ir::flag(true)), scope })));
}

/// Runs traced code on behalf of foreign code, with that code's `scope` taking the instructions.
pub fn in_foreign_scope<R>(scope: &mut Scope, body: impl FnOnce() -> R) -> R {
    let stand_in = scope.child();
    if TRACER.with_borrow(Option::is_none) {
        // CubeCL itself is building this kernel, and checks its types against its device.
        let capabilities = Capabilities { int64: true, float64: true, ..Capabilities::BASELINE };
        let target = Target::new(capabilities, 1);
        TRACER.set(Some(Tracer::new(target, stand_in, true)));
        let _guest = Guest;
        return in_foreign_scope(scope, body);
    }
    let (filled, result) = inside(replace(scope, stand_in), body);
    *scope = filled;
    result
}

/// Removes a guest's tracer, after a panic too.
struct Guest;

impl Drop for Guest {
    fn drop(&mut self) {
        TRACER.set(None);
    }
}

/// CubeCL checks no subscript of a shared or local array.
fn guard(scope: &mut Scope) {
    for mut instruction in take(&mut scope.instructions) {
        match &mut instruction.operation {
            Operation::Branch(Branch::If(branch)) => guard(&mut branch.scope),
            Operation::Branch(Branch::Loop(branch)) => guard(&mut branch.scope),
            Operation::Branch(Branch::RangeLoop(branch)) => guard(&mut branch.scope),
            Operation::Branch(Branch::IfElse(branch)) => {
                guard(&mut branch.scope_if);
                guard(&mut branch.scope_else);
            }
            Operation::Branch(Branch::Switch(branch)) => {
                guard(&mut branch.scope_default);
                branch.cases.iter_mut().for_each(|case| guard(&mut case.1));
            }
            Operation::Operator(Operator::Index(read)) => {
                confine(scope, read.list, read.vector_size, &mut read.index);
            }
            Operation::Operator(Operator::IndexAssign(write)) => {
                let list = instruction.out.expect("an assignment has a target");
                confine(scope, list, write.vector_size, &mut write.index);
            }
            Operation::Operator(Operator::UncheckedIndex(read)) => note_shared(read.list),
            Operation::Operator(Operator::UncheckedIndexAssign(_)) => {
                instruction.out.into_iter().for_each(note_shared);
            }
            _ => {}
        }
        scope.instructions.push(instruction);
    }
}

/// Makes a subscript past the end of `list` a fault, and moves it to the start. It counts vectors
/// of `width` numbers, or the list's own items if that is zero.
fn confine(scope: &mut Scope, list: Variable, width: usize, index: &mut Variable) {
    note_shared(list);
    let Some(len) = static_len(list) else { return };
    let len = (len * list.ty.vector_size()).checked_div(width).unwrap_or(len);
    *index = in_foreign_scope(scope, || {
        let position = word(ir::unary(Kind::U32, Operator::Cast, *index));
        let outside = position.ge(len as u32);
        raise(Fault::OutOfBounds, outside);
        select(outside, lit(0), position).leaf().native()
    });
}

fn static_len(list: Variable) -> Option<usize> {
    use VariableKind::{ConstantArray, LocalArray, SharedArray};
    match list.kind {
        SharedArray { length, .. } | LocalArray { length, .. } | ConstantArray { length, .. } => {
            Some(length)
        }
        _ => None,
    }
}

/// Counts a shared array against the device's limit, and keeps it apart from the others.
fn note_shared(list: Variable) {
    with(|tracer| {
        if matches!(list.kind, VariableKind::SharedArray { .. }) && !tracer.shared.contains(&list) {
            tracer.shared.push(list);
        }
    });
}

impl Value {
    /// What a foreign number or `bool` of this kind holds now.
    pub fn from_foreign(kind: Kind, variable: Variable) -> Self {
        let is_plain = matches!(kind, Kind::U32 | Kind::Bool) && variable.as_const().is_some();
        Leaf::new(kind, if is_plain { variable } else { ir::copy(ir::opaque(variable)) }).value()
    }

    /// A single number or `bool`, for foreign code.
    pub fn to_foreign(self) -> Variable {
        Leaf::from_value(self).native()
    }
}

/// Shared memory that foreign code has declared.
#[derive(Clone, Copy)]
pub struct ForeignArray(pub Variable);

impl ForeignArray {
    /// How many items it has.
    pub fn items(self) -> Val<u32> {
        lit(static_len(self.0).expect("shared memory has a fixed length") as u32)
    }

    /// Item `index`, which is below the length.
    pub fn get(self, index: Index) -> Variable {
        ir::index(self.0.ty, self.0, index.low().leaf().native())
    }
}
