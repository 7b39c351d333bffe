//! One number or `bool` on the device, whose type is known when the kernel is built.

mod cast;
mod compare;
mod derived;
mod double;
mod emulated;
mod float;
mod integer;
mod library;
mod quadrant;
mod series;
mod small;

use std::ops::{Add, BitXor};

use cubecl::ir::{self as cube, Bitwise, ConstantValue, Operation, Operator, Variable};

pub use compare::Comparison;
pub use small::{BF16_ROUNDING, HALF_CONVERSIONS, marked_copy};

use super::topology::unknown_zero;
use super::{capabilities, ir};
use crate::{Arithmetic, Kind};

#[derive(Clone, Copy)]
pub struct Leaf {
    pub kind: Kind,
    form: Form,
}

/// A leaf stays in words until something calculates with it. So data that is only moved or
/// compared keeps its bits on drivers that flush or canonicalise floats, and needs no 64-bit types.
#[derive(Clone, Copy)]
enum Form {
    /// A variable of the leaf's own type. `u32` and `bool` always have this form, and small numbers
    /// never.
    Native(Variable),
    /// Its bits as `u32`s, low word first. A leaf of one word ignores the second.
    Words([Variable; 2]),
}

impl Leaf {
    /// The leaf that a variable of type `ir::ty(kind)` gives.
    pub fn new(kind: Kind, variable: Variable) -> Self {
        let leaf = Self { kind: kind.promoted(), form: Form::Native(variable) };
        let leaf = leaf.hidden();
        if kind.is_small() { leaf.demote(kind) } else { leaf }
    }

    /// The same number, hidden from the optimiser if it is a float on a device without IEEE floats.
    ///
    /// Every operand and result is hidden. A shader compiler would otherwise fuse and reorder
    /// operations, differently in two kernels that must agree on each key, and simplify `x * 0.0`
    /// as if there were no NaNs or infinities.
    pub fn hidden(self) -> Self {
        self.hidden_by(Add::add)
    }

    fn hidden_by(self, combine: fn(Self, Self) -> Self) -> Self {
        match self.kind.is_float() && !capabilities().ieee_floats {
            true => self.map_top_word(|top| combine(top, unknown_zero().leaf())),
            false => self,
        }
    }

    pub fn word(value: u32) -> Self {
        Self::new(Kind::U32, ir::word(value))
    }

    pub fn flag(value: bool) -> Self {
        Self::new(Kind::Bool, ir::flag(value))
    }

    /// The constant of type `kind` that has these bits.
    pub fn from_bits(kind: Kind, bits: u64) -> Self {
        Self::from_words(
            kind,
            &[bits as u32 & kind.word_mask(), (bits >> 32) as u32].map(Self::word),
        )
    }

    /// A small constant of this leaf's type.
    pub fn number(self, value: i32) -> Self {
        match self.kind.is_float() {
            true => self.float(value.into()),
            false => Self::from_bits(self.kind, i64::from(value) as u64),
        }
    }

    pub fn from_words(kind: Kind, words: &[Self]) -> Self {
        match kind {
            Kind::U32 => words[0],
            Kind::Bool => !words[0].equals(Self::word(0)),
            _ => {
                let form = Form::Words([words[0].native(), words[kind.words() - 1].native()]);
                Self { kind, form }
            }
        }
    }

    pub fn words(self) -> Vec<Self> {
        let words = match self.form {
            Form::Words(words) => words[..self.kind.words()].to_vec(),
            Form::Native(_) if self.kind == Kind::Bool => {
                return vec![self.select(Self::word(1), Self::word(0))];
            }
            Form::Native(variable) => {
                let bits = reinterpret(variable, self.kind.unsigned());
                if self.kind.words() == 1 {
                    vec![bits]
                } else {
                    let high = ir::binary(Kind::U64, Bitwise::ShiftRight, bits, ir::word(32));
                    [bits, high].map(|half| ir::unary(Kind::U32, Operator::Cast, half)).to_vec()
                }
            }
        };
        words.into_iter().map(|word| Self::new(Kind::U32, word)).collect()
    }

    /// The word that holds the sign.
    pub fn top_word(self) -> Self {
        self.words()[self.kind.words() - 1]
    }

    /// The mask of the sign bit within [`Self::top_word`].
    fn sign_bit(self) -> Self {
        Self::word(self.kind.word_mask() / 2 + 1)
    }

    pub fn native(self) -> Variable {
        let [low, high] = match self.form {
            _ if self.kind.is_small() => return self.promoted().native(),
            Form::Native(variable) => return variable,
            Form::Words(words) => words,
        };
        if self.kind.words() == 1 {
            return reinterpret(low, self.kind);
        }
        // An `f64` is made from a `u64`, but on a device that has neither the error must name
        // `f64`.
        if self.kind == Kind::F64 {
            ir::require_f64();
        }
        let widen = |word| ir::unary(Kind::U64, Operator::Cast, word);
        let bits = match (ir::constant(low), ir::constant(high)) {
            (Some(low), Some(0)) => ir::ty(Kind::U64).constant(ConstantValue::UInt(low)),
            (None, Some(0)) => widen(low),
            _ => {
                let high = ir::binary(Kind::U64, Bitwise::ShiftLeft, widen(high), ir::word(32));
                ir::binary(Kind::U64, Bitwise::BitwiseOr, high, widen(low))
            }
        };
        reinterpret(bits, self.kind)
    }

    /// The bits, if they are known while the kernel is built.
    pub fn constant(self) -> Option<u64> {
        match self.form {
            Form::Native(variable) => ir::constant(variable),
            Form::Words([low, _]) if self.kind.words() == 1 => ir::constant(low),
            Form::Words([low, high]) => Some(ir::constant(high)? << 32 | ir::constant(low)?),
        }
    }

    /// The same bits as another type of the same width.
    pub fn reinterpret(self, kind: Kind) -> Self {
        match self.form {
            _ if kind == self.kind => self,
            Form::Native(variable) if self.kind.words() == 2 => {
                Self { kind, form: Form::Native(reinterpret(variable, kind)) }
            }
            _ => Self::from_words(kind, &self.words()),
        }
    }

    /// A `u64` that is known to fit 32 bits, as a `u32`.
    pub fn narrowed(self) -> Option<Self> {
        match self.form {
            Form::Words([low, high]) if self.kind == Kind::U64 && ir::constant(high) == Some(0) => {
                Some(Self::new(Kind::U32, low))
            }
            _ => None,
        }
    }

    /// Applies `f` to each word of this leaf and of `other`.
    fn by_words(self, other: Self, f: impl Fn(Self, Self) -> Self) -> Self {
        let pairs = self.words().into_iter().zip(other.words());
        Self::from_words(self.kind, &pairs.map(|(a, b)| f(a, b)).collect::<Vec<_>>())
    }

    pub fn unary<Op: Into<Operation>>(self, op: ir::Unary<Op>) -> Self {
        Self::new(self.kind, ir::unary(self.kind, op, self.hidden().native()))
    }

    pub fn binary<Op: Into<Operation>>(self, op: ir::Binary<Op>, other: Self) -> Self {
        let left = self.hidden().native();
        // The right operand is hidden by a different operation, or `x - x` and `x / x` would still
        // be simplified.
        let right = other.hidden_by(BitXor::bitxor).native();
        Self::new(self.kind, ir::binary(self.kind, op, left, right))
    }

    /// `if self { yes } else { no }`, with both already computed.
    pub fn select(self, yes: Self, no: Self) -> Self {
        if let Some(known) = self.constant() {
            return if known != 0 { yes } else { no };
        }
        if yes.constant().is_some() && yes.constant() == no.constant() {
            return yes;
        }
        match (yes.form, no.form) {
            (Form::Native(then), Form::Native(or_else)) if !yes.kind.is_float() => {
                let operands = cube::Select { cond: self.native(), then, or_else };
                Self::new(yes.kind, ir::emit(then.ty, Operator::Select(operands)))
            }
            _ => yes.by_words(no, |yes, no| self.select(yes, no)),
        }
    }

    pub fn calculate(self, op: Arithmetic, other: Self) -> Self {
        match self.kind.is_float() {
            true => self.promoted().calculate_float(op, other.promoted()).cast(self.kind),
            false => self.calculate_integer(op, other),
        }
    }

    pub fn is_negative(self) -> Self {
        match self.kind.is_float() || self.kind.is_signed() {
            true => (self.sign_bit() - Self::word(1)).less(self.top_word()),
            false => Self::flag(false),
        }
    }

    pub fn abs(self) -> Self {
        match self.kind.is_float() {
            true => self.map_top_word(|top| top & !self.sign_bit()),
            // NVIDIA's shader compiler fails on a select by the sign here, beside one in `signum`.
            false if self.kind.is_signed() => self.max(-self),
            false => self,
        }
    }

    pub fn signum(self) -> Self {
        let one = self.is_negative().select(self.number(-1), self.number(1));
        let keep = if self.kind.is_float() { self.is_nan() } else { self.equals(self.number(0)) };
        keep.select(self, one)
    }

    pub fn rem_euclid(self, other: Self) -> Self {
        let rest = self % other;
        rest.less(self.number(0)).select(rest + other.abs(), rest)
    }

    pub fn div_euclid(self, other: Self) -> Self {
        let quotient = self / other;
        let quotient = if self.kind.is_float() { quotient.trunc() } else { quotient };
        (self % other).less(self.number(0)).select(quotient - other.signum(), quotient)
    }

    fn map_top_word(self, f: impl FnOnce(Self) -> Self) -> Self {
        let mut words = self.words();
        let top = words.len() - 1;
        words[top] = f(words[top]);
        Self::from_words(self.kind, &words)
    }
}

/// Whether `kind` is a 64-bit integer that the device must compare one word at a time.
pub fn is_compared_by_words(kind: Kind) -> bool {
    matches!(kind, Kind::U64 | Kind::I64) && !(is_native(kind) && capabilities().int64_comparisons)
}

/// Whether the device has a type to calculate `kind` in.
pub fn is_native(kind: Kind) -> bool {
    match kind {
        Kind::U64 | Kind::I64 => capabilities().int64,
        Kind::F64 => capabilities().float64,
        _ => true,
    }
}

fn reinterpret(variable: Variable, kind: Kind) -> Variable {
    match variable.ty == ir::ty(kind) {
        true => variable,
        false => ir::unary(kind, Operator::Reinterpret, variable),
    }
}

macro_rules! arithmetic {
    ($($Trait:ident $method:ident),*) => {$(
        impl std::ops::$Trait for Leaf {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.calculate(Arithmetic::$Trait, other)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div, Rem rem);

impl std::ops::Neg for Leaf {
    type Output = Self;

    fn neg(self) -> Self {
        match self.kind.is_float() {
            true => self.map_top_word(|top| top ^ self.sign_bit()),
            false => self.number(0) - self,
        }
    }
}
