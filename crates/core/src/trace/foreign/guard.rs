//! The pass that makes foreign (`#[cube]`) code safe. Kernels are compiled with no checks, so this
//! pass adds them, and refuses each instruction that it does not know to be safe.
//!
//! The matches that admit instructions have no wildcard, so a new operation of CubeCL's does not
//! compile until it is judged here.

use std::mem::{replace, take};
use std::ops::{Div, Rem};

use cubecl::ir::{
    Arithmetic, BinaryOperator, Branch, Comparison, If, IfElse, IndexAssignOperator, IndexOperator,
    Instruction, Loop, Marker, Metadata, NonSemantic, Operation, OperationReflect, Operator,
    RangeLoop, Scope, Switch, Synchronization, Variable,
};

use super::memory::{WordTable, check_subscript, static_len};
use super::operands::{self, is_emulated, is_special_constant, operand, read, stored, write};
use super::retrace::{checked_division, compares_by_words, emulate, floored_remainder};
use super::unmark;
use crate::trace::flow::{check_loops_ran, inside};
use crate::trace::leaf::Leaf;
use crate::trace::tracer::with;
use crate::trace::{capabilities, ir, reject};
use crate::{Error, Kind};

/// The state of the pass.
#[derive(Default)]
pub struct Guard {
    tables: Vec<WordTable>,
}

fn refuse(what: &str) {
    let why = format!("a kernel cannot use {what}, whose accesses to memory cannot be checked");
    reject(Error::InvalidArgument(why));
}

/// CubeCL gives a comparison of vectors the type `bool`, though it has a flag for each component.
fn check_condition(condition: Variable) {
    if condition.ty.vector_size() > 1 {
        let why = "a kernel cannot branch on a comparison of vectors; compare their components";
        reject(Error::InvalidArgument(why.into()));
    }
}

fn keep(instruction: Instruction) {
    with(|tracer| tracer.scope().instructions.push(instruction));
}

impl Guard {
    /// Replaces the instructions of `scope`, and of the scopes within it.
    pub fn scope(&mut self, scope: &mut Scope) {
        let instructions = take(&mut scope.instructions);
        scope.locals.iter_mut().for_each(|local| *local = stored(*local));
        self.tables.extend(scope.const_arrays.iter_mut().filter_map(WordTable::replace));
        let stand_in = scope.child();
        (*scope, ()) = inside(replace(scope, stand_in), || {
            instructions.into_iter().for_each(|instruction| self.instruction(instruction));
        });
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        if unmark(&mut instruction) {
            return keep(instruction);
        }
        let out = instruction.out;
        let is_integer = out.is_some_and(|out| !out.ty.is_semantic() && out.ty.is_int());
        match instruction.operation {
            Operation::Branch(branch) => self.branch(branch),
            Operation::Operator(_) => self.operator(instruction),
            Operation::Arithmetic(Arithmetic::Div(ref operands)) if is_integer => {
                checked_division(instruction.out(), operands, Div::div);
            }
            Operation::Arithmetic(Arithmetic::Modulo(ref operands)) if is_integer => {
                checked_division(instruction.out(), operands, Rem::rem);
            }
            Operation::Arithmetic(Arithmetic::Remainder(ref operands)) if is_integer => {
                checked_division(instruction.out(), operands, floored_remainder);
            }
            // An atomic operation's pointer comes from a subscript that is already bounds-checked.
            Operation::Copy(_)
            | Operation::Arithmetic(_)
            | Operation::Comparison(_)
            | Operation::Bitwise(_)
            | Operation::Plane(_)
            | Operation::Atomic(_) => calculation(instruction),
            Operation::Metadata(Metadata::Length { var } | Metadata::BufferLength { var }) => {
                match static_len(var) {
                    Some(len) => write(instruction.out(), &[Leaf::word(len as u32)]),
                    None => refuse("CubeCL's own buffers"),
                }
            }
            Operation::Metadata(
                Metadata::Rank { .. } | Metadata::Stride { .. } | Metadata::Shape { .. },
            ) => refuse("tensors"),
            Operation::Synchronization(
                Synchronization::SyncCube
                | Synchronization::SyncPlane
                | Synchronization::SyncStorage,
            )
            | Operation::NonSemantic(
                NonSemantic::EnterDebugScope
                | NonSemantic::ExitDebugScope
                | NonSemantic::Comment { .. },
            ) => keep(instruction),
            Operation::NonSemantic(NonSemantic::Print { ref mut args, .. }) => {
                args.iter_mut().for_each(|arg| *arg = operand(*arg));
                keep(instruction);
            }
            // Every shared array keeps its own memory for the whole kernel.
            Operation::Marker(Marker::Free(_)) => {}
            Operation::CoopMma(_) => refuse("cooperative matrices"),
            Operation::Barrier(_)
            | Operation::Tma(_)
            | Operation::Synchronization(Synchronization::SyncAsyncProxyShared) => {
                refuse("barrier objects or asynchronous copies");
            }
        }
    }

    fn operator(&self, instruction: Instruction) {
        let Operation::Operator(operator) = &instruction.operation else { return };
        let out = instruction.out();
        match operator {
            // Safe code reaches the unchecked forms too, through a slice whose range nothing checks.
            Operator::Index(access) | Operator::UncheckedIndex(access) => {
                self.load(out, access.clone())
            }
            Operator::IndexAssign(access) | Operator::UncheckedIndexAssign(access) => {
                store(out, access.clone());
            }
            Operator::CopyMemory(copy) => self.copy(copy.input, copy.in_index, out, copy.out_index),
            Operator::CopyMemoryBulk(copy) => {
                let first_read = read(copy.offset_input) + read(copy.in_index);
                let first_written = read(copy.offset_out) + read(copy.out_index);
                for n in (0..copy.len as u32).map(Leaf::word) {
                    self.copy(
                        copy.input,
                        (first_read + n).native(),
                        out,
                        (first_written + n).native(),
                    );
                }
            }
            Operator::InitVector(_)
            | Operator::And(_)
            | Operator::Or(_)
            | Operator::Not(_)
            | Operator::Cast(_)
            | Operator::Reinterpret(_)
            | Operator::Select(_) => calculation(instruction),
        }
    }

    fn load(&self, out: Variable, access: IndexOperator) {
        let index = check_subscript(access.list, access.vector_size, access.index);
        if let Some(table) = self.tables.iter().find(|table| table.array == access.list) {
            return write(out, &[table.get(index).hidden()]);
        }
        if is_emulated(access.list) && !access.list.is_array() {
            return write(out, &[read(access.list)]);
        }
        let vector_size = if is_emulated(out) { 0 } else { access.vector_size };
        let access = IndexOperator { list: operand(access.list), index, vector_size, ..access };
        ir::statement_on(stored(out), Operator::Index(access));
    }

    fn copy(&self, from: Variable, from_index: Variable, to: Variable, to_index: Variable) {
        let value = with(|tracer| *tracer.scope().create_local(from.ty));
        self.load(
            value,
            IndexOperator { list: from, index: from_index, vector_size: 0, unroll_factor: 1 },
        );
        store(to, IndexAssignOperator { index: to_index, value, vector_size: 0, unroll_factor: 1 });
    }

    fn branch(&mut self, mut branch: Branch) {
        match &mut branch {
            Branch::RangeLoop(range) if is_emulated(range.i) => return self.emulated_range(range),
            Branch::Switch(switch) if is_emulated(switch.value) => {
                return self.emulated_switch(switch);
            }
            Branch::If(branch) => {
                check_condition(branch.cond);
                self.scope(&mut branch.scope);
            }
            Branch::Loop(branch) => self.scope(&mut branch.scope),
            Branch::RangeLoop(branch) => self.scope(&mut branch.scope),
            Branch::IfElse(branch) => {
                check_condition(branch.cond);
                self.scope(&mut branch.scope_if);
                self.scope(&mut branch.scope_else);
            }
            Branch::Switch(branch) => {
                self.scope(&mut branch.scope_default);
                branch.cases.iter_mut().for_each(|case| self.scope(&mut case.1));
            }
            // `terminate!()` skips the check at the kernel's end.
            Branch::Return if capabilities().max_loop_turns.is_some() => check_loops_ran(),
            Branch::Return | Branch::Break | Branch::Unreachable => {}
        }
        ir::statement(branch);
    }

    /// A `for` over emulated integers, as a `loop`.
    fn emulated_range(&mut self, range: &mut RangeLoop) {
        let counter = range.i;
        let local = stored(counter);
        with(|tracer| tracer.scope().locals.push(local));
        write(counter, &[read(range.start)]);

        let mut body = range.scope.clone();
        let done = *body.create_local(ir::ty(Kind::Bool));
        let is_done = if range.inclusive { Comparison::Greater } else { Comparison::GreaterEqual };
        let test = Instruction::new(is_done(BinaryOperator { lhs: counter, rhs: range.end }), done);
        let mut exit = body.child();
        exit.register(Branch::Break);
        let exit = Branch::If(Box::new(If { cond: done, scope: exit }));
        body.instructions.splice(..0, [test, exit.into()]);
        let step = range.step.unwrap_or(counter.ty.constant(1u64.into()));
        body.register(Instruction::new(
            Arithmetic::Add(BinaryOperator { lhs: counter, rhs: step }),
            counter,
        ));
        self.branch(Branch::Loop(Box::new(Loop { scope: body })));
    }

    /// A `match` on an emulated integer, as a chain of `if`s.
    fn emulated_switch(&mut self, switch: &mut Switch) {
        let value = read(switch.value);
        let mut rest = switch.scope_default.clone();
        for (label, scope_if) in take(&mut switch.cases).into_iter().rev() {
            let cond = ir::opaque(value.equals(operands::read_as(value.kind, label)).native());
            let mut chain = switch.scope_default.child();
            chain.register(Branch::IfElse(Box::new(IfElse { cond, scope_if, scope_else: rest })));
            rest = chain;
        }
        self.branch(Branch::If(Box::new(If { cond: ir::opaque(ir::flag(true)), scope: rest })));
    }
}

fn store(list: Variable, access: IndexAssignOperator) {
    let index = check_subscript(list, access.vector_size, access.index);
    if is_emulated(list) && !list.is_array() {
        return write(list, &[read(access.value)]);
    }
    let vector_size = if is_emulated(list) { 0 } else { access.vector_size };
    let access = IndexAssignOperator { index, value: operand(access.value), vector_size, ..access };
    ir::statement_on(stored(list), Operator::IndexAssign(access));
}

/// An instruction that has no subscript and no divisor.
fn calculation(mut instruction: Instruction) {
    let args = instruction.operation.args().unwrap_or_default();
    let variables = || args.iter().copied().chain(instruction.out);
    let is_scalar = variables().all(|variable| variable.ty.vector_size() == 1);
    if variables().any(is_emulated) || is_scalar && compares_by_words(&instruction.operation, &args)
    {
        let result = is_scalar.then(|| emulate(&instruction.operation, instruction.out()));
        return match result.flatten() {
            Some(result) => write(instruction.out(), &[result]),
            None if variables().any(|variable| operands::kind(variable.ty) == Kind::F64) => {
                ir::require_f64();
            }
            None => {
                let operation = instruction.operation.op_code();
                reject(Error::Unsupported(format!("`{operation:?}` of this 64-bit type")));
            }
        };
    }
    if args.iter().copied().any(is_special_constant) {
        let args: Vec<Variable> = args.into_iter().map(operand).collect();
        let rebuilt = Operation::from_code_and_args(instruction.operation.op_code(), &args);
        instruction.operation = rebuilt.expect("an operation is rebuilt from its own operands");
    }
    keep(instruction);
}
