//! Bounds checks for foreign code. CubeCL checks no subscript of a shared array, a local array or a
//! vector.

use cubecl::ir::{ConstantValue, Variable, VariableKind};

use super::operands::{self, is_emulated, is_special_constant, read_as};
use crate::trace::leaf::Leaf;
use crate::trace::tracer::with;
use crate::trace::{Val, ir, raise, reject};
use crate::{Error, Fault, Kind};

/// The length of an array that a kernel declares.
pub fn static_len(list: Variable) -> Option<usize> {
    use VariableKind::{ConstantArray, LocalArray, SharedArray};
    match list.kind {
        SharedArray { length, .. } | LocalArray { length, .. } | ConstantArray { length, .. } => {
            Some(length)
        }
        _ => None,
    }
}

/// Registers a shared array, so that it counts against the device's limit and overlaps no other.
pub fn note_shared(list: Variable) {
    with(|tracer| {
        if matches!(list.kind, VariableKind::SharedArray { .. }) && !tracer.shared.contains(&list) {
            tracer.shared.push(list);
        }
    });
}

/// Bounds-checks a subscript of `list`: an `index` past the end raises a fault, and becomes zero.
/// In an array, `index` counts vectors of `width` numbers, or the array's own items if `width` is
/// zero.
pub fn check_subscript(list: Variable, width: usize, index: Variable) -> Variable {
    note_shared(operands::stored(list));
    let len = match static_len(list) {
        Some(len) => (len * list.ty.vector_size()).checked_div(width).unwrap_or(len),
        None if list.is_array() => 0,
        None => list.ty.vector_size(),
    };
    if len == 0 {
        let why = "a kernel can subscript only its parameters, and its own arrays that have items";
        reject(Error::InvalidArgument(why.into()));
    }
    let position = operands::read(index).cast(Kind::U32);
    let inside = position.less(Leaf::word(len as u32));
    raise(Fault::OutOfBounds, Val::from_leaf(!inside));
    inside.select(position, Leaf::word(0)).native()
}

/// A constant array whose items have no literals on the device, kept as an array of their words.
#[derive(Clone, Copy)]
pub struct WordTable {
    /// The array as foreign code names it.
    pub array: Variable,
    words: Variable,
}

impl WordTable {
    /// Rewrites the declaration of a constant array, if it has to be a table of words.
    pub fn replace((array, items): &mut (Variable, Vec<Variable>)) -> Option<Self> {
        let has_literals = !is_emulated(*array) && !items.iter().copied().any(is_special_constant);
        if has_literals || array.ty.vector_size() > 1 {
            return None;
        }
        let kind = operands::kind(array.ty);
        let words = items.iter().flat_map(|&item| read_as(kind, item).words());
        let literal = |word: Leaf| word.constant().map(ConstantValue::UInt);
        *items = words.filter_map(literal).map(|word| ir::ty(Kind::U32).constant(word)).collect();
        let id = array.index()?;
        let storage = VariableKind::ConstantArray { id, length: items.len(), unroll_factor: 1 };
        let table = Self { array: *array, words: Variable::new(storage, ir::ty(Kind::U32)) };
        *array = table.words;
        Some(table)
    }

    /// Item `index`, which is below the length.
    pub fn get(self, index: Variable) -> Leaf {
        let kind = operands::kind(self.array.ty);
        let first = operands::read(index) * Leaf::word(kind.words() as u32);
        let word = |n| ir::index(self.words.ty, self.words, (first + Leaf::word(n)).native());
        let words = (0..kind.words() as u32).map(|n| Leaf::new(Kind::U32, word(n)));
        Leaf::from_words(kind, &words.collect::<Vec<_>>())
    }
}
