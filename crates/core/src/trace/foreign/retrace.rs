//! The operations of foreign code that are traced again: integer division, which must be checked,
//! and operations on a 64-bit type that the device lacks or must compare by words.

use cubecl::ir::{
    Arithmetic, BinaryOperator, Bitwise, Comparison, Operation, OperationReflect, Operator, Plane,
    Variable,
};

use super::operands::{kind, read, read_component, write};
use crate::Kind;
use crate::trace::ir;
use crate::trace::leaf::{Leaf, is_compared_by_words};

/// Emits `out = divide(lhs, rhs)` for each component. As in a functor, a zero divisor is a fault,
/// and `MIN / -1` wraps.
pub fn checked_division(out: Variable, operands: &BinaryOperator, divide: fn(Leaf, Leaf) -> Leaf) {
    let component = |n| divide(read_component(operands.lhs, n), read_component(operands.rhs, n));
    write(out, &(0..out.ty.vector_size()).map(component).collect::<Vec<_>>());
}

/// The remainder that has the divisor's sign, which CubeCL calls `Remainder`.
pub fn floored_remainder(dividend: Leaf, divisor: Leaf) -> Leaf {
    let rest = dividend % divisor;
    let signs_differ = rest.is_negative() ^ divisor.is_negative();
    (signs_differ & !rest.equals(rest.number(0))).select(rest + divisor, rest)
}

/// Whether `operation` compares `operands` that the device must compare one word at a time.
pub fn compares_by_words(operation: &Operation, operands: &[Variable]) -> bool {
    use Arithmetic::{Clamp, Max, Min, SaturatingAdd, SaturatingSub};
    let compares = matches!(
        operation,
        Operation::Comparison(_)
            | Operation::Arithmetic(
                Min(_) | Max(_) | Clamp(_) | SaturatingAdd(_) | SaturatingSub(_)
            )
    );
    compares && is_compared_by_words(kind(operands[0].ty))
}

/// The value for `out` of an operation on 64-bit types, if it can be emulated.
pub fn emulate(operation: &Operation, out: Variable) -> Option<Leaf> {
    let operands: Vec<Leaf> = operation.args()?.into_iter().map(read).collect();
    let result = match (operation, &operands[..]) {
        (Operation::Copy(_), &[x]) => x,
        (Operation::Operator(Operator::Cast(_)), &[x]) if kind(out.ty) == Kind::Bool => {
            !x.equals(x.number(0))
        }
        (Operation::Operator(Operator::Cast(_)), &[x]) => x,
        (Operation::Operator(Operator::Reinterpret(_)), &[x]) => x.reinterpret(kind(out.ty)),
        (Operation::Operator(Operator::Select(_)), &[condition, yes, no]) => {
            condition.select(yes, no)
        }
        (Operation::Arithmetic(op), _) => arithmetic(op, &operands)?,
        (Operation::Bitwise(op), _) => bitwise(op, &operands)?,
        (Operation::Comparison(op), &[a, b]) => compare(op, a, b)?,
        (Operation::Comparison(Comparison::IsNan(_)), &[x]) => x.is_nan(),
        (Operation::Comparison(Comparison::IsInf(_)), &[x]) => x.is_infinite(),
        (Operation::Plane(op), _) => across_plane(op, &operands)?,
        _ => return None,
    };
    Some(result.cast(kind(out.ty)))
}

fn arithmetic(op: &Arithmetic, operands: &[Leaf]) -> Option<Leaf> {
    Some(match (op, operands) {
        (Arithmetic::Add(_), &[a, b]) => a + b,
        (Arithmetic::Sub(_), &[a, b]) => a - b,
        (Arithmetic::Mul(_) | Arithmetic::Dot(_), &[a, b]) => a * b,
        (Arithmetic::SaturatingAdd(_), &[a, b]) => a.saturating_add(b),
        (Arithmetic::SaturatingSub(_), &[a, b]) => a.saturating_sub(b),
        (Arithmetic::Min(_), &[a, b]) => a.min(b),
        (Arithmetic::Max(_), &[a, b]) => a.max(b),
        (Arithmetic::Clamp(_), &[x, low, high]) => x.max(low).min(high),
        (Arithmetic::Fma(_), &[a, b, c]) => a * b + c,
        (Arithmetic::Abs(_), &[x]) => x.abs(),
        (Arithmetic::Neg(_), &[x]) => -x,
        (Arithmetic::VectorSum(_), &[x]) => x,
        _ => return None,
    })
}

fn bitwise(op: &Bitwise, operands: &[Leaf]) -> Option<Leaf> {
    Some(match (op, operands) {
        (Bitwise::BitwiseAnd(_), &[a, b]) => a & b,
        (Bitwise::BitwiseOr(_), &[a, b]) => a | b,
        (Bitwise::BitwiseXor(_), &[a, b]) => a ^ b,
        (Bitwise::ShiftLeft(_), &[x, by]) => x << by,
        (Bitwise::ShiftRight(_), &[x, by]) => x >> by,
        (Bitwise::BitwiseNot(_), &[x]) => !x,
        (Bitwise::CountOnes(_), &[x]) => x.count_ones(),
        (Bitwise::ReverseBits(_), &[x]) => x.reverse_bits(),
        (Bitwise::LeadingZeros(_), &[x]) => x.leading_zeros(),
        (Bitwise::TrailingZeros(_), &[x]) => x.trailing_zeros(),
        (Bitwise::FindFirstSet(_), &[x]) => {
            x.equals(x.number(0)).select(Leaf::word(0), x.trailing_zeros() + Leaf::word(1))
        }
        _ => return None,
    })
}

fn compare(op: &Comparison, a: Leaf, b: Leaf) -> Option<Leaf> {
    Some(match op {
        Comparison::Equal(_) => a.equals(b),
        Comparison::NotEqual(_) => !a.equals(b),
        Comparison::Lower(_) => a.less(b),
        Comparison::LowerEqual(_) => a.less(b) | a.equals(b),
        Comparison::Greater(_) => b.less(a),
        Comparison::GreaterEqual(_) => b.less(a) | a.equals(b),
        Comparison::IsNan(_) | Comparison::IsInf(_) => return None,
    })
}

/// A plane operation on a 64-bit number, made of the same operation on words.
fn across_plane(op: &Plane, operands: &[Leaf]) -> Option<Leaf> {
    let (value, lane) = operands.split_first()?;
    let on_word = |word: Leaf| {
        let lane = lane.iter().map(|lane| lane.native());
        let args: Vec<Variable> = [ir::opaque(word.native())].into_iter().chain(lane).collect();
        let op = Plane::from_code_and_args(op.op_code(), &args)?;
        Some(Leaf::new(Kind::U32, ir::emit(ir::ty(Kind::U32), op)))
    };
    let join = |low, high| Leaf::from_words(value.kind, &[low, high]);
    let [low, high] = value.words()[..] else { return None };
    match op {
        Plane::Broadcast(_)
        | Plane::Shuffle(_)
        | Plane::ShuffleXor(_)
        | Plane::ShuffleUp(_)
        | Plane::ShuffleDown(_) => Some(join(on_word(low)?, on_word(high)?)),
        _ if value.kind.is_float() => None,
        Plane::Sum(_) | Plane::InclusiveSum(_) | Plane::ExclusiveSum(_) => {
            // The low word is summed in 16-bit halves, so that no carry is lost.
            let middle = on_word(low >> Leaf::word(16))?.cast(value.kind) << Leaf::word(16);
            Some(join(on_word(low & Leaf::word(0xffff))?, on_word(high)?) + middle)
        }
        Plane::Min(_) | Plane::Max(_) => {
            let sign = Leaf::word(u32::from(value.kind.is_signed()) << 31);
            let best_high = on_word(high ^ sign)? ^ sign;
            let identity = Leaf::word(if matches!(op, Plane::Min(_)) { u32::MAX } else { 0 });
            Some(join(on_word(high.equals(best_high).select(low, identity))?, best_high))
        }
        _ => None,
    }
}
