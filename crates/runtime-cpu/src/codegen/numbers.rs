//! Single numbers: their types in registers and in memory, and their conversions.
//!
//! A `bool` is a byte that is 0 or 1. An `f16` or a `bf16` is an `f32` in a register, which is rounded after
//! each operation. Only `#[cube]` code has those, since traced code keeps them as bits.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I16, I32};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Opcode, Type, Value};
use cubecl::ir::{ConstantValue, ElemType, FloatKind, UIntKind};
use half::{bf16, f16};

use super::Lowering;
use super::library::half_conversions;

pub const U32: ElemType = ElemType::UInt(UIntKind::U32);
pub const U64: ElemType = ElemType::UInt(UIntKind::U64);

/// A number or a `bool` in a register.
#[derive(Clone, Copy)]
pub struct Number {
    pub value: Value,
    pub ty: ElemType,
}

/// The integer type that is as wide as `ty` is in memory.
pub fn bits_type(ty: ElemType) -> Type {
    Type::int_with_byte_size(ty.size() as u16).expect("a number has 1 to 8 bytes")
}

pub fn register_type(ty: ElemType) -> Type {
    match ty {
        ElemType::Float(FloatKind::F64) => F64,
        ElemType::Float(_) => F32,
        _ => bits_type(ty),
    }
}

/// The bits in memory of `constant`, as a `ty`.
pub fn constant_bits(constant: ConstantValue, ty: ElemType) -> u64 {
    let bits = match ty {
        ElemType::Float(FloatKind::F16) => f16::from_f64(constant.as_f64()).to_bits().into(),
        ElemType::Float(FloatKind::BF16) => bf16::from_f64(constant.as_f64()).to_bits().into(),
        ElemType::Float(FloatKind::F64) => constant.as_f64().to_bits(),
        ElemType::Float(_) => (constant.as_f64() as f32).to_bits().into(),
        ElemType::Int(_) => constant.as_i64() as u64,
        ElemType::UInt(_) => constant.as_u64(),
        ElemType::Bool => constant.as_bool().into(),
    };
    bits & u64::MAX >> (64 - 8 * ty.size())
}

impl Lowering<'_> {
    pub fn constant(&mut self, constant: impl Into<ConstantValue>, ty: ElemType) -> Number {
        let bits = constant_bits(constant.into(), ty);
        let bits = self.builder.ins().iconst(bits_type(ty), bits as i64);
        self.number_with_bits(bits, ty)
    }

    /// A number's bits in memory.
    pub fn bits_of(&mut self, Number { value, ty }: Number) -> Value {
        if let Some([narrow, _]) = half_conversions(ty) {
            let word = self.call(narrow, &[value], Some(I32))[0];
            return self.builder.ins().ireduce(I16, word);
        }
        self.bitcast(value, bits_type(ty))
    }

    /// The inverse of [`Self::bits_of`].
    pub fn number_with_bits(&mut self, bits: Value, ty: ElemType) -> Number {
        if let Some([_, widen]) = half_conversions(ty) {
            let word = self.builder.ins().uextend(I32, bits);
            return Number { value: self.call(widen, &[word], Some(F32))[0], ty };
        }
        Number { value: self.bitcast(bits, register_type(ty)), ty }
    }

    fn bitcast(&mut self, value: Value, to: Type) -> Value {
        if self.type_of(value) == to {
            return value;
        }
        // Cranelift would keep both moves of a float to an integer's register and back.
        let graph = &self.builder.func.dfg;
        if let Some(source) = graph.value_def(value).inst()
            && graph.insts[source].opcode() == Opcode::Bitcast
        {
            return graph.inst_args(source)[0];
        }
        self.builder.ins().bitcast(to, MemFlagsData::new(), value)
    }

    /// The `ty` that is nearest to `value`, which has its register type.
    pub fn rounded(&mut self, value: Value, ty: ElemType) -> Number {
        let number = Number { value, ty };
        if half_conversions(ty).is_none() {
            return number;
        }
        let bits = self.bits_of(number);
        self.number_with_bits(bits, ty)
    }

    /// An integer with more or fewer bits.
    pub fn resize(&mut self, value: Value, is_signed: bool, to: Type) -> Value {
        match self.type_of(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(to, value),
            std::cmp::Ordering::Less if is_signed => self.builder.ins().sextend(to, value),
            std::cmp::Ordering::Less => self.builder.ins().uextend(to, value),
        }
    }

    /// Rust's `as`, except that a float saturates to at least 32 bits. A number becomes `true` unless it is zero.
    pub fn convert(&mut self, number: Number, to: ElemType) -> Number {
        let Number { value, ty: from } = number;
        if from == to {
            return number;
        }
        let target = register_type(to);
        let at_least_a_word = |ty: ElemType| if ty.size() < 4 { I32 } else { bits_type(ty) };
        let converted = match (from.is_float(), to) {
            (is_float, ElemType::Bool) => {
                let zero = self.constant(0u64, from).value;
                match is_float {
                    true => self.builder.ins().fcmp(FloatCC::NotEqual, value, zero),
                    false => self.builder.ins().icmp(IntCC::NotEqual, value, zero),
                }
            }
            (false, ElemType::Float(_)) => {
                let wide = self.resize(value, from.is_signed_int(), at_least_a_word(from));
                match from.is_signed_int() {
                    true => self.builder.ins().fcvt_from_sint(target, wide),
                    false => self.builder.ins().fcvt_from_uint(target, wide),
                }
            }
            (false, _) => self.resize(value, from.is_signed_int(), target),
            (true, ElemType::Float(_)) if register_type(from) == target => value,
            (true, ElemType::Float(FloatKind::F64)) => self.builder.ins().fpromote(F64, value),
            (true, ElemType::Float(_)) => self.builder.ins().fdemote(F32, value),
            (true, _) => {
                let wide = match to.is_signed_int() {
                    true => self.builder.ins().fcvt_to_sint_sat(at_least_a_word(to), value),
                    false => self.builder.ins().fcvt_to_uint_sat(at_least_a_word(to), value),
                };
                self.resize(wide, false, target)
            }
        };
        self.rounded(converted, to)
    }
}
