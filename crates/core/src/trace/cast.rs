//! Accessing one array at several widths, which CubeCL's IR cannot say.

use cubecl::ir::{NonSemantic, Variable};

use super::ir;
use super::memory::word_type;

/// A backend casts the array in the access that follows one of these IR comments, to items of this many
/// bytes. An item of under four bytes is loaded to, and stored from, the low end of a word.
pub const CASTS: [(usize, &str); 5] = [
    (1, "as bytes"),
    (2, "as half words"),
    (4, "as words"),
    (8, "as pairs of words"),
    (16, "as fours of words"),
];

/// `array`, with items of this many `bytes`. The next instruction must index it.
pub(super) fn cast(array: Variable, bytes: usize) -> Variable {
    let (_, comment) = CASTS.iter().find(|cast| cast.0 == bytes).expect("it is an access's width");
    ir::statement(NonSemantic::Comment { content: (*comment).into() });
    Variable::new(array.kind, word_type().with_vector_size(bytes.div_ceil(4)))
}
