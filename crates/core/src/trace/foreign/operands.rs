//! Foreign variables as leaves, and leaves as foreign variables.
//!
//! Where the device lacks a 64-bit type, a foreign variable of that type keeps its name and is
//! stored as a vector of two words. An array of them is an array of such vectors.

use cubecl::ir::{
    ConstantValue, ElemType, FloatKind, Operator, Type, UnaryOperator, Variable, VectorInitOperator,
};

use crate::trace::leaf::{Leaf, is_native};
use crate::trace::{ir, reject};
use crate::{Error, Kind};

/// The kind that holds a number of type `ty`, or one component of a vector.
pub fn kind(ty: Type) -> Kind {
    let element = ty.elem_type();
    match (element, element.size() == 8) {
        (ElemType::Bool, _) => Kind::Bool,
        (ElemType::UInt(_), false) => Kind::U32,
        (ElemType::UInt(_), true) => Kind::U64,
        (ElemType::Int(_), false) => Kind::I32,
        (ElemType::Int(_), true) => Kind::I64,
        (ElemType::Float(FloatKind::F64), _) => Kind::F64,
        (ElemType::Float(_), _) => Kind::F32,
    }
}

/// Whether `variable` has a 64-bit type that the device lacks.
pub fn is_emulated(variable: Variable) -> bool {
    !variable.ty.is_semantic() && !is_native(kind(variable.ty))
}

/// `variable`, with the type that it has on the device.
pub fn stored(variable: Variable) -> Variable {
    if !is_emulated(variable) {
        return variable;
    }
    if variable.ty.vector_size() > 1 || variable.ty.is_atomic() {
        reject(Error::Unsupported("vectors and atomics of `u64`, `i64` and `f64`".into()));
    }
    Variable { ty: ir::ty(Kind::U32).with_vector_size(2), ..variable }
}

/// Whether `variable` is an infinity or a NaN, for which WGSL has no literal.
pub fn is_special_constant(variable: Variable) -> bool {
    matches!(variable.as_const(), Some(ConstantValue::Float(value)) if !value.is_finite())
}

/// `variable` as an operand that the device can take.
pub fn operand(variable: Variable) -> Variable {
    if is_emulated(variable) && variable.as_const().is_some() {
        stored(to_variable(read(variable)))
    } else if is_special_constant(variable) {
        cast(read(variable).hidden().native(), variable.ty)
    } else {
        stored(variable)
    }
}

fn cast(input: Variable, ty: Type) -> Variable {
    match input.ty == ty {
        true => input,
        false => ir::emit(ty, Operator::Cast(UnaryOperator { input: ir::opaque(input) })),
    }
}

/// What a scalar or a constant holds now.
pub fn read(variable: Variable) -> Leaf {
    read_as(kind(variable.ty), variable)
}

/// [`read`], converted to `kind`.
pub fn read_as(kind: Kind, variable: Variable) -> Leaf {
    match variable.as_const() {
        Some(value) if kind.is_float() => Leaf::from_bits(kind, 0).float(value.as_f64()),
        Some(value) => Leaf::from_bits(kind, value.as_u64()),
        None if is_emulated(variable) => {
            let word = |n| ir::index(ir::ty(Kind::U32), stored(variable), ir::word(n));
            Leaf::from_words(kind, &[0, 1].map(|n| Leaf::new(Kind::U32, word(n))))
        }
        None => Leaf::new(kind, cast(ir::copy(variable), ir::ty(kind))),
    }
}

/// Component `n` of a vector. A scalar stands for a vector of its copies.
pub fn read_component(variable: Variable, n: usize) -> Leaf {
    if variable.ty.vector_size() == 1 || variable.as_const().is_some() {
        return read(variable);
    }
    read(ir::index(Type::new(variable.storage_type()), variable, ir::word(n as u32)))
}

/// A foreign variable that holds `leaf`.
pub fn to_variable(leaf: Leaf) -> Variable {
    if is_native(leaf.kind) {
        return leaf.native();
    }
    let inputs = leaf.words().into_iter().map(Leaf::native).collect();
    let pair = ir::ty(Kind::U32).with_vector_size(2);
    let words = ir::emit(pair, Operator::InitVector(VectorInitOperator { inputs }));
    Variable { ty: ir::native_type(leaf.kind), ..words }
}

/// Assigns a leaf to each component of `out`.
pub fn write(out: Variable, components: &[Leaf]) {
    let scalar = Type::new(out.storage_type());
    let convert = |leaf: &Leaf| match is_emulated(out) {
        true => stored(to_variable(*leaf)),
        false => cast(ir::opaque(leaf.native()), scalar),
    };
    let inputs: Vec<Variable> = components.iter().map(convert).collect();
    match inputs[..] {
        [only] => ir::assign(stored(out), only),
        _ => ir::assign(
            stored(out),
            ir::emit(out.ty, Operator::InitVector(VectorInitOperator { inputs })),
        ),
    }
}
