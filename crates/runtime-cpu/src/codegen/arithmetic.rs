//! Calculations. None traps: as on a GPU, a unit may divide by zero if it drops the result.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, Value, types};
use cubecl::ir::{
    Arithmetic, BinaryOperator, Bitwise, Comparison, ElemType, OperationReflect, Operator, Variable,
};
use impel_core::Result;

use super::library::float_function;
use super::numbers::{Number, register_type};
use super::{Lowering, unsupported};

#[derive(Clone, Copy)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
}

fn operands(op: &impl OperationReflect) -> Vec<Variable> {
    op.args().expect("a calculation has operands")
}

impl Lowering<'_> {
    /// `f` of each of `count` components of the `operands`, which are read as `ty`.
    fn each_component(
        &mut self,
        operands: &[Variable],
        ty: ElemType,
        count: usize,
        f: impl Fn(&mut Self, &[Number]) -> Number,
    ) -> Vec<Number> {
        let vectors: Vec<Vec<Number>> =
            operands.iter().map(|&it| self.read_as(it, ty, count)).collect();
        let component = |n: usize| vectors.iter().map(|vector| vector[n]).collect::<Vec<_>>();
        (0..count).map(|n| f(self, &component(n))).collect()
    }

    /// Writes [`Self::each_component`] to `out`.
    fn map(
        &mut self,
        out: Variable,
        operands: &[Variable],
        ty: ElemType,
        f: impl Fn(&mut Self, &[Number]) -> Number,
    ) {
        let results = self.each_component(operands, ty, out.ty.vector_size(), f);
        self.write(out, results);
    }

    pub fn arithmetic(&mut self, out: Variable, op: &Arithmetic) {
        let ty = out.elem_type();
        let results = match op {
            Arithmetic::Dot(it) => vec![self.dot([it.lhs, it.rhs], ty)],
            Arithmetic::VectorSum(it) => {
                let one = it.input.ty.constant(1u64.into());
                vec![self.dot([it.input, one], ty)]
            }
            Arithmetic::Magnitude(it) => vec![self.magnitude(it.input, ty)],
            Arithmetic::Normalize(it) => {
                let magnitude = self.magnitude(it.input, ty).value;
                self.each_component(&[it.input], ty, out.ty.vector_size(), |this, x| {
                    let quotient = this.builder.ins().fdiv(x[0].value, magnitude);
                    this.rounded(quotient, ty)
                })
            }
            _ => return self.map(out, &operands(op), ty, |this, x| this.calculate(op, x)),
        };
        self.write(out, results);
    }

    fn dot(&mut self, vectors: [Variable; 2], ty: ElemType) -> Number {
        let [lhs, rhs] = vectors;
        let [multiply, add] =
            [Arithmetic::Mul, Arithmetic::Add].map(|op| op(BinaryOperator { lhs, rhs }));
        let count = lhs.ty.vector_size().max(rhs.ty.vector_size());
        let products =
            self.each_component(&vectors, ty, count, |this, x| this.calculate(&multiply, x));
        let sum = products.into_iter().reduce(|sum, product| self.calculate(&add, &[sum, product]));
        sum.expect("a vector has a component")
    }

    fn magnitude(&mut self, vector: Variable, ty: ElemType) -> Number {
        let square = self.dot([vector, vector], ty).value;
        let root = self.builder.ins().sqrt(square);
        self.rounded(root, ty)
    }

    /// `op` of numbers of one type. The variables that `op` names are not read.
    pub fn calculate(&mut self, op: &Arithmetic, operands: &[Number]) -> Number {
        let ty = operands[0].ty;
        let values: Vec<Value> = operands.iter().map(|operand| operand.value).collect();
        let value = match (op, operands) {
            (Arithmetic::Min(_), &[a, b]) => self.extreme(a, b, false).value,
            (Arithmetic::Max(_), &[a, b]) => self.extreme(a, b, true).value,
            (Arithmetic::Clamp(_), &[x, low, high]) => {
                let raised = self.extreme(x, low, true);
                self.extreme(raised, high, false).value
            }
            _ if ty.is_float() => self.calculate_float(op, ty, &values),
            _ => self.calculate_integer(op, ty, &values),
        };
        self.rounded(value, ty)
    }

    /// `std`'s `max` or `min`, which ignore a NaN.
    fn extreme(&mut self, a: Number, b: Number, is_max: bool) -> Number {
        let (low, high) = if is_max { (a, b) } else { (b, a) };
        let mut takes_b = self.compare(Relation::Less, low, high);
        if a.ty.is_float() {
            let a_is_nan = self.compare(Relation::Unequal, a, a);
            takes_b = self.builder.ins().bor(takes_b, a_is_nan);
        }
        Number { value: self.builder.ins().select(takes_b, b.value, a.value), ty: a.ty }
    }

    fn calculate_float(&mut self, op: &Arithmetic, ty: ElemType, x: &[Value]) -> Value {
        if let Some(function) = float_function(op, ty) {
            return self.call(function, x, Some(register_type(ty)))[0];
        }
        if let Arithmetic::Recip(_) = op {
            let one = self.constant(1u64, ty).value;
            return self.builder.ins().fdiv(one, x[0]);
        }
        let instruction = self.builder.ins();
        match op {
            Arithmetic::Add(_) => instruction.fadd(x[0], x[1]),
            Arithmetic::Sub(_) => instruction.fsub(x[0], x[1]),
            Arithmetic::Mul(_) => instruction.fmul(x[0], x[1]),
            Arithmetic::Div(_) => instruction.fdiv(x[0], x[1]),
            Arithmetic::Fma(_) => instruction.fma(x[0], x[1], x[2]),
            Arithmetic::Abs(_) => instruction.fabs(x[0]),
            Arithmetic::Neg(_) => instruction.fneg(x[0]),
            Arithmetic::Sqrt(_) => instruction.sqrt(x[0]),
            Arithmetic::Round(_) => instruction.nearest(x[0]),
            Arithmetic::Floor(_) => instruction.floor(x[0]),
            Arithmetic::Ceil(_) => instruction.ceil(x[0]),
            Arithmetic::Trunc(_) => instruction.trunc(x[0]),
            _ => unreachable!("CubeCL has no `{op}` of floats"),
        }
    }

    /// The tracer has turned each `%` of integers into a division.
    fn calculate_integer(&mut self, op: &Arithmetic, ty: ElemType, x: &[Value]) -> Value {
        let is_signed = ty.is_signed_int();
        match op {
            Arithmetic::Add(_) => self.builder.ins().iadd(x[0], x[1]),
            Arithmetic::Sub(_) => self.builder.ins().isub(x[0], x[1]),
            Arithmetic::Mul(_) => self.builder.ins().imul(x[0], x[1]),
            Arithmetic::Div(_) => self.divide(ty, x[0], x[1]),
            Arithmetic::Fma(_) => {
                let product = self.builder.ins().imul(x[0], x[1]);
                self.builder.ins().iadd(product, x[2])
            }
            Arithmetic::MulHi(_) if is_signed => self.builder.ins().smulhi(x[0], x[1]),
            Arithmetic::MulHi(_) => self.builder.ins().umulhi(x[0], x[1]),
            Arithmetic::Abs(_) if is_signed => self.builder.ins().iabs(x[0]),
            Arithmetic::Abs(_) => x[0],
            Arithmetic::Neg(_) => self.builder.ins().ineg(x[0]),
            Arithmetic::SaturatingAdd(_) => self.saturate(ty, x[0], x[1], true),
            Arithmetic::SaturatingSub(_) => self.saturate(ty, x[0], x[1], false),
            _ => unreachable!("CubeCL has no `{op}` of integers"),
        }
    }

    /// A zero divisor counts as one, and `MIN / -1` wraps.
    fn divide(&mut self, ty: ElemType, dividend: Value, divisor: Value) -> Value {
        let [zero, one, minus_one] = [0i64, 1, -1].map(|n| self.constant(n, ty).value);
        let is_zero = self.builder.ins().icmp(IntCC::Equal, divisor, zero);
        let nonzero = self.builder.ins().select(is_zero, one, divisor);
        if !ty.is_signed_int() {
            return self.builder.ins().udiv(dividend, nonzero);
        }
        let negates = self.builder.ins().icmp(IntCC::Equal, divisor, minus_one);
        let harmless = self.builder.ins().select(negates, one, nonzero);
        let quotient = self.builder.ins().sdiv(dividend, harmless);
        let negated = self.builder.ins().ineg(dividend);
        self.builder.ins().select(negates, negated, quotient)
    }

    fn saturate(&mut self, ty: ElemType, a: Value, b: Value, is_sum: bool) -> Value {
        let instruction = self.builder.ins();
        let (wrapped, overflows) = match (ty.is_signed_int(), is_sum) {
            (false, true) => instruction.uadd_overflow(a, b),
            (false, false) => instruction.usub_overflow(a, b),
            (true, true) => instruction.sadd_overflow(a, b),
            (true, false) => instruction.ssub_overflow(a, b),
        };
        let [min, max] = [ty.min_variable(), ty.max_variable()].map(|it| self.read(it)[0].value);
        let limit = if ty.is_signed_int() {
            let zero = self.constant(0i64, ty).value;
            let is_negative = self.builder.ins().icmp(IntCC::SignedLessThan, a, zero);
            self.builder.ins().select(is_negative, min, max)
        } else if is_sum {
            max
        } else {
            min
        };
        self.builder.ins().select(overflows, limit, wrapped)
    }

    pub fn compare(&mut self, relation: Relation, a: Number, b: Number) -> Value {
        let (of_floats, of_signed) = match relation {
            Relation::Less => (FloatCC::LessThan, IntCC::SignedLessThan),
            Relation::AtMost => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            Relation::Equal => (FloatCC::Equal, IntCC::Equal),
            Relation::Unequal => (FloatCC::NotEqual, IntCC::NotEqual),
        };
        match a.ty {
            ElemType::Float(_) => self.builder.ins().fcmp(of_floats, a.value, b.value),
            ElemType::Int(_) => self.builder.ins().icmp(of_signed, a.value, b.value),
            _ => self.builder.ins().icmp(of_signed.unsigned(), a.value, b.value),
        }
    }

    pub fn comparison(&mut self, out: Variable, op: &Comparison) {
        let operands = operands(op);
        let typed = operands.iter().find(|it| it.as_const().is_none()).unwrap_or(&operands[0]);
        let ty = typed.elem_type();
        self.map(out, &operands, ty, |this, x| {
            let value = match op {
                Comparison::Lower(_) => this.compare(Relation::Less, x[0], x[1]),
                Comparison::LowerEqual(_) => this.compare(Relation::AtMost, x[0], x[1]),
                Comparison::Greater(_) => this.compare(Relation::Less, x[1], x[0]),
                Comparison::GreaterEqual(_) => this.compare(Relation::AtMost, x[1], x[0]),
                Comparison::Equal(_) => this.compare(Relation::Equal, x[0], x[1]),
                Comparison::NotEqual(_) => this.compare(Relation::Unequal, x[0], x[1]),
                Comparison::IsNan(_) => this.compare(Relation::Unequal, x[0], x[0]),
                Comparison::IsInf(_) => {
                    let magnitude = Number { value: this.builder.ins().fabs(x[0].value), ty };
                    let infinity = this.constant(f64::INFINITY, ty);
                    this.compare(Relation::Equal, magnitude, infinity)
                }
            };
            Number { value, ty: ElemType::Bool }
        });
    }

    pub fn bitwise(&mut self, out: Variable, op: &Bitwise) {
        let operands = operands(op);
        // A count of bits has another type than its operand.
        let ty = if let [only] = operands[..] { only.elem_type() } else { out.elem_type() };
        self.map(out, &operands, ty, |this, x| {
            let a = x[0].value;
            let instruction = this.builder.ins();
            let value = match op {
                Bitwise::BitwiseAnd(_) => instruction.band(a, x[1].value),
                Bitwise::BitwiseOr(_) => instruction.bor(a, x[1].value),
                Bitwise::BitwiseXor(_) => instruction.bxor(a, x[1].value),
                Bitwise::ShiftLeft(_) => instruction.ishl(a, x[1].value),
                Bitwise::ShiftRight(_) if ty.is_signed_int() => instruction.sshr(a, x[1].value),
                Bitwise::ShiftRight(_) => instruction.ushr(a, x[1].value),
                Bitwise::BitwiseNot(_) if ty.is_bool() => return this.negation(x[0]),
                Bitwise::BitwiseNot(_) => instruction.bnot(a),
                Bitwise::CountOnes(_) => instruction.popcnt(a),
                Bitwise::ReverseBits(_) => instruction.bitrev(a),
                Bitwise::LeadingZeros(_) => instruction.clz(a),
                Bitwise::TrailingZeros(_) => instruction.ctz(a),
                Bitwise::FindFirstSet(_) => {
                    let zeros = instruction.ctz(a);
                    let one = this.constant(1u64, ty).value;
                    let ordinal = this.builder.ins().iadd(zeros, one);
                    this.builder.ins().select(a, ordinal, a)
                }
            };
            Number { value, ty }
        });
    }

    fn negation(&mut self, flag: Number) -> Number {
        let no = self.constant(false, ElemType::Bool);
        Number { value: self.compare(Relation::Equal, flag, no), ty: ElemType::Bool }
    }

    /// An operator that is not a subscript.
    pub fn operator(&mut self, out: Variable, op: &Operator) -> Result<()> {
        let flag = |value| Number { value, ty: ElemType::Bool };
        match op {
            Operator::And(it) => self.map(out, &[it.lhs, it.rhs], ElemType::Bool, |this, x| {
                flag(this.builder.ins().band(x[0].value, x[1].value))
            }),
            Operator::Or(it) => self.map(out, &[it.lhs, it.rhs], ElemType::Bool, |this, x| {
                flag(this.builder.ins().bor(x[0].value, x[1].value))
            }),
            Operator::Not(it) => {
                self.map(out, &[it.input], ElemType::Bool, |this, x| this.negation(x[0]));
            }
            Operator::Cast(it) => self.copy(out, it.input),
            Operator::Reinterpret(it) => self.reinterpret(out, it.input),
            Operator::InitVector(it) => {
                let components = it.inputs.iter().flat_map(|&input| self.read(input)).collect();
                self.write(out, components);
            }
            Operator::Select(it) => {
                let flags = self.read_as(it.cond, ElemType::Bool, out.ty.vector_size());
                let [mut chosen, others] =
                    [it.then, it.or_else].map(|arm| self.read_like(arm, out));
                for ((yes, no), flag) in chosen.iter_mut().zip(others).zip(flags) {
                    yes.value = self.builder.ins().select(flag.value, yes.value, no.value);
                }
                self.write(out, chosen);
            }
            other => return Err(unsupported(other)),
        }
        Ok(())
    }

    fn reinterpret(&mut self, out: Variable, input: Variable) {
        let ty = out.elem_type();
        let mut numbers = self.read(input);
        if ty.size() == input.elem_type().size() {
            for number in &mut numbers {
                let bits = self.bits_of(*number);
                *number = self.number_with_bits(bits, ty);
            }
        } else {
            let bytes = out.ty.size().max(input.ty.size()) as u32;
            let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 3);
            let slot = self.builder.create_sized_stack_slot(slot);
            let place = (self.builder.ins().stack_addr(types::I64, slot, 0), 0);
            self.store(place, &numbers);
            numbers = self.load(place, ty, out.ty.vector_size());
        }
        self.write(out, numbers);
    }
}
