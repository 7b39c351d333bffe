//! Atomics of 64 bits, which naga's WGSL has and CubeCL's compiler does not.

use cubecl::ir::{
    AtomicOp, Branch, ElemType, Operation, Operator, Scope, StorageType, Type, UIntKind, Variable,
};
use cubecl::prelude::KernelDefinition;

/// Gives each atomic of 64 bits the type of one of 32, since CubeCL's compiler knows no others. Only the
/// declarations of the buffers show that type, and this returns those buffers' numbers.
pub fn disguise_wide_atomics(kernel: &mut KernelDefinition) -> Vec<u32> {
    let [wide, narrow] = [UIntKind::U64, UIntKind::U32]
        .map(|kind| Type::new(StorageType::Atomic(ElemType::UInt(kind))));
    let mut numbers = Vec::new();
    for buffer in kernel.buffers.iter_mut().filter(|buffer| buffer.ty == wide) {
        buffer.ty = narrow;
        numbers.push(buffer.id);
    }
    if !numbers.is_empty() {
        retype(&mut kernel.body, wide, narrow);
    }
    numbers
}

/// Changes the type of each array of atomics in `scope`, and of each pointer into one, that is `from`.
fn retype(scope: &mut Scope, from: Type, to: Type) {
    let change =
        |variable: &mut Variable| variable.ty = if variable.ty == from { to } else { variable.ty };
    for instruction in &mut scope.instructions {
        instruction.out.iter_mut().for_each(change);
        match &mut instruction.operation {
            Operation::Operator(Operator::UncheckedIndex(it)) => change(&mut it.list),
            Operation::Atomic(AtomicOp::Load(it)) => change(&mut it.input),
            Operation::Atomic(AtomicOp::CompareAndSwap(it)) => change(&mut it.input),
            Operation::Atomic(
                AtomicOp::Swap(it)
                | AtomicOp::Add(it)
                | AtomicOp::Min(it)
                | AtomicOp::Max(it)
                | AtomicOp::And(it)
                | AtomicOp::Or(it)
                | AtomicOp::Xor(it),
            ) => change(&mut it.lhs),
            Operation::Branch(Branch::If(it)) => retype(&mut it.scope, from, to),
            Operation::Branch(Branch::Loop(it)) => retype(&mut it.scope, from, to),
            Operation::Branch(Branch::IfElse(it)) => {
                retype(&mut it.scope_if, from, to);
                retype(&mut it.scope_else, from, to);
            }
            _ => {}
        }
    }
}

/// Declares a buffer's atomics with 64 bits, if its number is among `wide`.
pub fn wide_atomics_declaration(line: &str, wide: &[u32]) -> Option<String> {
    let number: u32 = line
        .strip_prefix("var<storage, read_write> buffer_")?
        .split_once("_global: ")?
        .0
        .parse()
        .ok()?;
    wide.contains(&number).then(|| line.replace("atomic<u32>", "atomic<u64>"))
}
