//! *Foreign* code, which CubeCL's `#[cube]` macro makes, and its calls back into traced code.

mod guard;
mod memory;
mod operands;
mod retrace;

use std::borrow::Cow;
use std::mem::replace;

use cubecl::ir::{Branch, CubeFnSource, If, Instruction, Scope, SourceLoc, Variable};

use super::flow::inside_apart;
use super::index::Index;
use super::ir;
use super::tracer::{TRACER, Target, Tracer, with};
use super::val::{Val, lit};
use super::value::{Traced, Value};
use crate::{Capabilities, Kind};

/// Emits the code that `body` adds to a scope, made safe and fit for the device.
pub fn run_foreign(body: impl FnOnce(&mut Scope)) {
    let mut scope = with(|tracer| tracer.scope().child());
    with(|tracer| tracer.has_loops = true);
    body(&mut scope);
    // The allocator holds the variables that `#[cube]` code reuses, whose types may have to change.
    // They are sorted, so that the kernel's source is the same each time.
    let mut reused = scope.allocator.take_variables();
    reused.sort_by_key(Variable::index);
    scope.locals.extend(reused);
    guard::Guard::default().scope(&mut scope);
    ir::statement(Branch::If(Box::new(If { cond: ir::opaque(ir::flag(true)), scope })));
}

/// Runs traced code on behalf of foreign code, and emits the instructions into that code's `scope`.
pub fn in_foreign_scope<R>(scope: &mut Scope, body: impl FnOnce() -> R) -> R {
    let stand_in = scope.child();
    if TRACER.with_borrow(Option::is_none) {
        // CubeCL itself is building this kernel, and checks its types against its device.
        let capabilities =
            Capabilities { int64: true, float64: true, functions: false, ..Capabilities::BASELINE };
        let target = Target::new(capabilities, 1);
        TRACER.set(Some(Tracer::new(target, stand_in, true)));
        let _remove_tracer = RemoveTracer;
        return in_foreign_scope(scope, body);
    }
    let first = scope.instructions.len();
    let (filled, result) = inside_apart(replace(scope, stand_in), body);
    *scope = filled;
    if !with(|tracer| tracer.launched_by_cubecl) {
        scope.instructions[first..].iter_mut().for_each(|traced| traced.source_loc = Some(TRACED));
    }
    result
}

/// The source location that marks traced instructions among foreign ones. Traced code makes its own
/// checks, so the guard pass leaves it alone.
const TRACED: SourceLoc = SourceLoc {
    line: 0,
    column: 0,
    source: CubeFnSource {
        function_name: Cow::Borrowed("traced"),
        file: Cow::Borrowed(""),
        source_text: Cow::Borrowed(""),
        line: 0,
        column: 0,
    },
};

/// Removes the mark of traced code from `instruction`, and returns whether it had the mark.
fn unmark(instruction: &mut Instruction) -> bool {
    instruction.source_loc.take_if(|location| *location == TRACED).is_some()
}

/// Removes the temporary tracer of a kernel that CubeCL builds, even after a panic.
struct RemoveTracer;

impl Drop for RemoveTracer {
    fn drop(&mut self) {
        TRACER.set(None);
    }
}

impl Value {
    /// What a foreign number or `bool` of this kind holds now.
    pub fn from_foreign(kind: Kind, variable: Variable) -> Self {
        operands::read_as(kind, variable).value()
    }

    /// A single number or `bool`, for foreign code.
    pub fn to_foreign(self) -> Variable {
        operands::to_variable(Traced::from_value(self))
    }
}

/// Shared memory that foreign code has declared.
#[derive(Clone, Copy)]
pub struct ForeignArray(pub Variable);

impl ForeignArray {
    /// How many items it has.
    pub fn items(self) -> Val<u32> {
        lit(memory::static_len(self.0).expect("shared memory has a fixed length") as u32)
    }

    /// Item `index`, which is below the length.
    pub fn get(self, index: Index) -> Variable {
        let array = operands::stored(self.0);
        memory::note_shared(array);
        Variable { ty: self.0.ty, ..ir::index(array.ty, array, index.low().leaf().native()) }
    }
}
