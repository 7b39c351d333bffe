//! Subscripts and atomics. Nothing here checks a position: the tracer has.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value};
use cubecl::ir::{
    Arithmetic, AtomicOp, BinaryOperator, ElemType, IndexAssignOperator, IndexOperator,
    OperationReflect, UIntKind, Variable,
};

use super::Lowering;
use super::library::half_conversions;
use super::numbers::{Number, U32, U64, bits_type, register_type};
use super::survey::is_pointer;

/// An address, and a constant offset from it.
pub type Place = (Value, usize);

const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

impl Lowering<'_> {
    /// Loads `count` consecutive numbers.
    pub fn load(&mut self, (address, offset): Place, ty: ElemType, count: usize) -> Vec<Number> {
        let is_half = half_conversions(ty).is_some();
        let stored = if is_half { bits_type(ty) } else { register_type(ty) };
        let load = |n: usize| {
            let value =
                self.builder.ins().load(stored, FLAGS, address, (offset + n * ty.size()) as i32);
            if is_half { self.number_with_bits(value, ty) } else { Number { value, ty } }
        };
        (0..count).map(load).collect()
    }

    pub fn store(&mut self, (address, offset): Place, numbers: &[Number]) {
        for (n, &number) in numbers.iter().enumerate() {
            let is_half = half_conversions(number.ty).is_some();
            let value = if is_half { self.bits_of(number) } else { number.value };
            self.builder.ins().store(FLAGS, value, address, (offset + n * number.ty.size()) as i32);
        }
    }

    /// Where an item of an array is, and the type and the number of its components. `width` is that
    /// number, or zero for the array's own.
    fn item(&mut self, array: Variable, width: usize, index: Variable) -> (Place, ElemType, usize) {
        let ty = match self.cast_bytes.take() {
            Some(1) => ElemType::UInt(UIntKind::U8),
            Some(2) => ElemType::UInt(UIntKind::U16),
            _ => array.elem_type(),
        };
        let count = if width == 0 { array.ty.vector_size() } else { width };
        let (start, offset) = self.place(array).expect("an array is in memory");
        let index = self.read_as(index, U64, 1)[0].value;
        let item_bytes = self.builder.ins().iconst(I64, (count * ty.size()) as i64);
        let distance = self.builder.ins().imul(index, item_bytes);
        ((self.builder.ins().iadd(start, distance), offset), ty, count)
    }

    /// Whether `index` is each position below `count`.
    fn which_component(&mut self, index: Variable, count: usize) -> Vec<Value> {
        let index = self.read_as(index, U32, 1)[0].value;
        let is_at = |position: usize| {
            let position = self.constant(position as u64, U32).value;
            self.builder.ins().icmp(IntCC::Equal, index, position)
        };
        (0..count).map(is_at).collect()
    }

    /// `out = list[index]`, where `list` is an array or a vector.
    pub fn index(&mut self, out: Variable, access: &IndexOperator) {
        if !access.list.is_array() {
            let components = self.read(access.list);
            let mut chosen = components[0];
            let flags = self.which_component(access.index, components.len());
            for (component, is_chosen) in components.into_iter().zip(flags).skip(1) {
                chosen.value = self.builder.ins().select(is_chosen, component.value, chosen.value);
            }
            return self.write(out, vec![chosen]);
        }
        let (place, ty, count) = self.item(access.list, access.vector_size, access.index);
        let numbers = match is_pointer(out) {
            true => vec![Number { value: self.add_offset(place.0, place.1), ty: U64 }],
            false => self.load(place, ty, count),
        };
        self.write(out, numbers);
    }

    /// `list[index] = value`, where `list` is an array or a vector.
    pub fn index_assign(&mut self, list: Variable, access: &IndexAssignOperator) {
        if !list.is_array() {
            let mut components = self.read(list);
            let new = self.read_as(access.value, list.elem_type(), 1)[0].value;
            let flags = self.which_component(access.index, components.len());
            for (component, is_chosen) in components.iter_mut().zip(flags) {
                component.value = self.builder.ins().select(is_chosen, new, component.value);
            }
            return self.write(list, components);
        }
        let (place, ty, count) = self.item(list, access.vector_size, access.index);
        let numbers = self.read_as(access.value, ty, count);
        self.store(place, &numbers);
    }

    /// An atomic operation. It needs an atomic instruction only in a buffer, since one thread runs a cube.
    pub fn atomic(&mut self, out: Variable, op: &AtomicOp) {
        let mut operands = op.args().expect("an atomic operation has operands");
        let pointer = if let AtomicOp::Store(_) = op { out } else { operands.remove(0) };
        let ty = pointer.elem_type();
        let count = pointer.ty.vector_size();
        let place = match is_pointer(pointer) {
            true => (self.read(pointer)[0].value, 0),
            false => self.place(pointer).expect("an atomic is in memory"),
        };
        let operands: Vec<Vec<Number>> =
            operands.into_iter().map(|operand| self.read_as(operand, ty, count)).collect();
        if let AtomicOp::Store(_) = op {
            // An aligned store is atomic. Cranelift's atomic store would also be a fence.
            return self.store(place, &operands[0]);
        }
        if self.survey.global_atomics.contains(&pointer.kind) {
            let operands: Vec<Value> = operands.iter().map(|operand| operand[0].value).collect();
            let value = self.atomic_instruction(op, ty, place.0, &operands);
            return self.write(out, vec![Number { value, ty }]);
        }
        let old = self.load(place, ty, count);
        if !operands.is_empty() {
            let update = |n: usize| {
                let operands: Vec<Number> = operands.iter().map(|operand| operand[n]).collect();
                self.updated(op, old[n], &operands)
            };
            let new: Vec<Number> = (0..count).map(update).collect();
            self.store(place, &new);
        }
        self.write(out, old);
    }

    /// Does `op` to the integer at `address`, and gives what was there.
    fn atomic_instruction(
        &mut self,
        op: &AtomicOp,
        ty: ElemType,
        address: Value,
        operands: &[Value],
    ) -> Value {
        let flags = MemFlagsData::trusted();
        let instruction = self.builder.ins();
        let update = match op {
            AtomicOp::Load(_) => return instruction.atomic_load(bits_type(ty), flags, address),
            AtomicOp::CompareAndSwap(_) => {
                return instruction.atomic_cas(flags, address, operands[0], operands[1]);
            }
            AtomicOp::Swap(_) | AtomicOp::Store(_) => AtomicRmwOp::Xchg,
            AtomicOp::Add(_) => AtomicRmwOp::Add,
            AtomicOp::Sub(_) => AtomicRmwOp::Sub,
            AtomicOp::And(_) => AtomicRmwOp::And,
            AtomicOp::Or(_) => AtomicRmwOp::Or,
            AtomicOp::Xor(_) => AtomicRmwOp::Xor,
            AtomicOp::Min(_) if ty.is_signed_int() => AtomicRmwOp::Smin,
            AtomicOp::Min(_) => AtomicRmwOp::Umin,
            AtomicOp::Max(_) if ty.is_signed_int() => AtomicRmwOp::Smax,
            AtomicOp::Max(_) => AtomicRmwOp::Umax,
        };
        instruction.atomic_rmw(bits_type(ty), flags, update, address, operands[0])
    }

    /// What `op` leaves in the place of `old`.
    fn updated(&mut self, op: &AtomicOp, old: Number, operands: &[Number]) -> Number {
        let operand = operands[0];
        let mut calculate = |op: fn(BinaryOperator) -> Arithmetic, variables: &BinaryOperator| {
            self.calculate(&op(variables.clone()), &[old, operand]).value
        };
        let value = match op {
            AtomicOp::Load(_) => old.value,
            AtomicOp::Swap(_) | AtomicOp::Store(_) => operand.value,
            AtomicOp::Add(variables) => calculate(Arithmetic::Add, variables),
            AtomicOp::Sub(variables) => calculate(Arithmetic::Sub, variables),
            AtomicOp::Min(variables) => calculate(Arithmetic::Min, variables),
            AtomicOp::Max(variables) => calculate(Arithmetic::Max, variables),
            AtomicOp::And(_) => self.builder.ins().band(old.value, operand.value),
            AtomicOp::Or(_) => self.builder.ins().bor(old.value, operand.value),
            AtomicOp::Xor(_) => self.builder.ins().bxor(old.value, operand.value),
            AtomicOp::CompareAndSwap(_) => {
                let [found, expected] = [old, operand].map(|number| self.bits_of(number));
                let is_expected = self.builder.ins().icmp(IntCC::Equal, found, expected);
                self.builder.ins().select(is_expected, operands[1].value, old.value)
            }
        };
        Number { value, ty: old.ty }
    }
}
