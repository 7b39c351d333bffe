//! Single instructions of CubeCL's IR.

use cubecl::ir::{
    BinaryOperator, ConstantValue, ElemType, FloatKind, IndexAssignOperator, IndexOperator,
    Instruction, IntKind, Operation, Operator, Type, UIntKind, UnaryOperator, Variable,
};

use super::tracer::{require, with};
use crate::Kind;

pub type Unary<Op> = fn(UnaryOperator) -> Op;
pub type Binary<Op> = fn(BinaryOperator) -> Op;

/// The IR type in which arithmetic on a leaf is done.
pub fn ty(kind: Kind) -> Type {
    match kind {
        // A device without `int64` keeps these in words, so only a bug in the emulation gets here.
        Kind::U64 | Kind::I64 => require(|device| device.int64, "64-bit integers"),
        Kind::F64 => require_f64(),
        _ => {}
    }
    native_type(kind)
}

/// Fails the kernel on a device that cannot calculate in `f64`.
pub fn require_f64() {
    require(|device| device.float64, "`f64` arithmetic");
}

/// [`ty`], whether or not the device has it.
pub fn native_type(kind: Kind) -> Type {
    Type::scalar(match kind {
        Kind::Bool => ElemType::Bool,
        Kind::U8 | Kind::U16 | Kind::U32 => ElemType::UInt(UIntKind::U32),
        Kind::U64 => ElemType::UInt(UIntKind::U64),
        Kind::I8 | Kind::I16 | Kind::I32 => ElemType::Int(IntKind::I32),
        Kind::I64 => ElemType::Int(IntKind::I64),
        Kind::F16 | Kind::BF16 | Kind::F32 => ElemType::Float(FloatKind::F32),
        Kind::F64 => ElemType::Float(FloatKind::F64),
    })
}

pub fn word(value: u32) -> Variable {
    ty(Kind::U32).constant(ConstantValue::UInt(value.into()))
}

pub fn flag(value: bool) -> Variable {
    ty(Kind::Bool).constant(ConstantValue::Bool(value))
}

/// The value of an unsigned or `bool` constant. No other constants are ever made.
pub fn constant(variable: Variable) -> Option<u64> {
    match variable.as_const()? {
        ConstantValue::UInt(value) => Some(value),
        ConstantValue::Bool(value) => Some(value.into()),
        _ => None,
    }
}

pub fn statement(operation: impl Into<Operation>) {
    register(Instruction::no_out(operation));
}

pub fn statement_on(target: Variable, operation: impl Into<Operation>) {
    register(Instruction::new(operation, target));
}

fn register(instruction: Instruction) {
    with(|tracer| {
        tracer.instructions += 1;
        tracer.scope().register(instruction);
    });
}

pub fn emit(ty: Type, operation: impl Into<Operation>) -> Variable {
    let out = with(|tracer| *tracer.scope().create_local(ty));
    statement_on(out, operation);
    out
}

/// A new variable of the current scope.
pub fn mutable(ty: Type) -> Variable {
    with(|tracer| {
        let variable = *tracer.scope().create_local_restricted(ty);
        tracer.scope().locals.push(variable);
        variable
    })
}

pub fn assign(variable: Variable, value: Variable) {
    statement_on(variable, Operation::Copy(value));
}

pub fn copy(value: Variable) -> Variable {
    emit(value.ty, Operation::Copy(value))
}

/// Hides a constant in a variable. WGSL rejects constant expressions that overflow or are not
/// finite, and CUDA cannot reinterpret a literal. The drivers fold it again.
pub fn opaque(value: Variable) -> Variable {
    if value.as_const().is_none() {
        return value;
    }
    let variable = mutable(value.ty);
    assign(variable, value);
    copy(variable)
}

pub fn unary<Op: Into<Operation>>(out: Kind, op: Unary<Op>, input: Variable) -> Variable {
    emit(ty(out), op(UnaryOperator { input: opaque(input) }))
}

pub fn binary<Op: Into<Operation>>(
    out: Kind,
    op: Binary<Op>,
    lhs: Variable,
    rhs: Variable,
) -> Variable {
    let lhs = if rhs.as_const().is_some() { opaque(lhs) } else { lhs };
    emit(ty(out), op(BinaryOperator { lhs, rhs }))
}

/// `list[index]`, of type `ty`. For an atomic, that is a pointer.
pub fn index(ty: Type, list: Variable, index: Variable) -> Variable {
    let operands = IndexOperator { list, index, vector_size: 0, unroll_factor: 1 };
    emit(ty, Operator::UncheckedIndex(operands))
}

pub fn index_assign(list: Variable, index: Variable, value: Variable) {
    let operands = IndexAssignOperator { index, value, vector_size: 0, unroll_factor: 1 };
    statement_on(list, Operator::UncheckedIndexAssign(operands));
}
