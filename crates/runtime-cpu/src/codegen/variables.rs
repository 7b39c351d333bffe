//! Reading and writing variables, wherever they live.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::Variable as Local;
use cubecl::ir::{ElemType, Variable, VariableKind};

use super::Lowering;
use super::numbers::{Number, U32, U64, register_type};
use super::survey::{Home, is_pointer};

/// One component of a variable that is not in memory.
#[derive(Clone, Copy)]
pub enum Register {
    Value(Value),
    /// Cranelift turns its assignments into SSA form, which costs far more than a plain value.
    Mutable(Local),
}

/// The type and the number of a variable's components.
fn components(variable: Variable) -> (ElemType, usize) {
    if is_pointer(variable) { (U64, 1) } else { (variable.elem_type(), variable.ty.vector_size()) }
}

impl Lowering<'_> {
    pub fn add_offset(&mut self, address: Value, offset: usize) -> Value {
        let offset = self.builder.ins().iconst(I64, offset as i64);
        self.builder.ins().iadd(address, offset)
    }

    /// Loads what does not change during a cube. Cranelift may do that once, outside any loop.
    pub fn load_fixed(&mut self, ty: Type, address: Value, offset: usize) -> Value {
        let flags = MemFlagsData::trusted().with_readonly().with_can_move();
        self.builder.ins().load(ty, flags, address, offset as i32)
    }

    /// The address and the offset of a variable or an array that is in memory.
    pub fn place(&mut self, variable: Variable) -> Option<(Value, usize)> {
        match variable.kind {
            VariableKind::GlobalInputArray(binding) | VariableKind::GlobalOutputArray(binding) => {
                Some((self.load_fixed(I64, self.parameters.buffers, 8 * binding as usize), 0))
            }
            VariableKind::ConstantArray { .. } => {
                let table = self.survey.tables[&variable.kind].as_ptr();
                Some((self.builder.ins().iconst(I64, table as i64), 0))
            }
            _ => match *self.survey.homes.get(&variable.kind)? {
                Home::Frame(offset) => Some((self.frame(), offset)),
                Home::Shared(offset) => Some((self.parameters.shared, offset)),
                _ => None,
            },
        }
    }

    /// A variable's components.
    pub fn read(&mut self, variable: Variable) -> Vec<Number> {
        let variable = self.survey.resolve(variable);
        let (ty, count) = components(variable);
        match variable.kind {
            VariableKind::Constant(constant) => return vec![self.constant(constant, ty); count],
            VariableKind::Builtin(builtin) => {
                let number = self.builtin(builtin);
                return vec![self.convert(number, ty)];
            }
            VariableKind::GlobalScalar(position) => {
                let value = self.load_fixed(I32, self.parameters.words, 4 * position as usize);
                return vec![Number { value, ty: U32 }];
            }
            _ => {}
        }
        if let Some(place) = self.place(variable) {
            return self.load(place, ty, count);
        }
        let registers = self.registers_of(variable);
        let read = |register| match register {
            Register::Value(value) => Number { value, ty },
            Register::Mutable(local) => Number { value: self.builder.use_var(local), ty },
        };
        registers.into_iter().map(read).collect()
    }

    /// `count` components of type `ty`. A scalar stands for a vector of its copies.
    pub fn read_as(&mut self, variable: Variable, ty: ElemType, count: usize) -> Vec<Number> {
        let numbers = self.read(variable);
        self.fit(numbers, ty, count)
    }

    /// [`Self::read_as`] the type of `other`.
    pub fn read_like(&mut self, variable: Variable, other: Variable) -> Vec<Number> {
        let (ty, count) = components(other);
        self.read_as(variable, ty, count)
    }

    pub fn read_flag(&mut self, variable: Variable) -> Value {
        self.read_as(variable, ElemType::Bool, 1)[0].value
    }

    fn fit(&mut self, mut numbers: Vec<Number>, ty: ElemType, count: usize) -> Vec<Number> {
        numbers.iter_mut().for_each(|number| *number = self.convert(*number, ty));
        numbers.resize(count, numbers[0]);
        numbers
    }

    /// Assigns to a variable, with the conversions of [`Self::read_as`].
    pub fn write(&mut self, variable: Variable, numbers: Vec<Number>) {
        let (ty, count) = components(variable);
        let numbers = self.fit(numbers, ty, count);
        match self.survey.homes[&variable.kind] {
            Home::Alias(_) => {}
            Home::Value => {
                let values = numbers.iter().map(|number| Register::Value(number.value));
                self.registers.insert(variable.kind, values.collect());
            }
            Home::Mutable => {
                for (register, number) in self.registers_of(variable).into_iter().zip(numbers) {
                    let Register::Mutable(local) = register else { unreachable!("it is mutable") };
                    self.builder.def_var(local, number.value);
                }
            }
            Home::Frame(_) | Home::Shared(_) => {
                let place = self.place(variable).expect("it is in memory");
                self.store(place, &numbers);
            }
        }
    }

    /// The registers of a variable that is not in memory. One that has none yet is mutable.
    fn registers_of(&mut self, variable: Variable) -> Vec<Register> {
        let (ty, count) = components(variable);
        let declare = |_| Register::Mutable(self.builder.declare_var(register_type(ty)));
        let registers = self.registers.entry(variable.kind);
        registers.or_insert_with(|| (0..count).map(declare).collect()).clone()
    }

    pub fn copy(&mut self, out: Variable, input: Variable) {
        if !matches!(self.survey.homes[&out.kind], Home::Alias(_)) {
            let numbers = self.read(input);
            self.write(out, numbers);
        }
    }
}
