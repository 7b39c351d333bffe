//! Float operations, exact wherever Rust's are.

use cubecl::ir::{Arithmetic as Op, FmaOperator};

use super::{Leaf, is_native};
use crate::trace::{Val, Var, capabilities, choose, ir, repeat};
use crate::{Arithmetic, Kind};

impl Leaf {
    /// A constant of this leaf's float type.
    pub fn float(self, value: f64) -> Self {
        let bits = match self.kind {
            Kind::F16 => half::f16::from_f64(value).to_bits().into(),
            Kind::BF16 => half::bf16::from_f64(value).to_bits().into(),
            Kind::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self::from_bits(self.kind, bits)
    }

    pub(super) fn calculate_float(self, op: Arithmetic, other: Self) -> Self {
        match op {
            Arithmetic::Add => self.binary(Op::Add, other),
            Arithmetic::Sub => self.binary(Op::Sub, other),
            Arithmetic::Mul => self.binary(Op::Mul, other),
            Arithmetic::Div if self.kind == Kind::F32 && !capabilities().ieee_floats => {
                self.rounded_quotient(other)
            }
            Arithmetic::Div => self.binary(Op::Div, other),
            Arithmetic::Rem => self.remainder(other),
        }
    }

    /// The top word of the magnitude, and the top word of infinity. A non-zero low word sets the
    /// first's lowest bit, so that the two words compare as the full bit patterns do.
    fn top_word_and_infinity(self) -> (Self, Self) {
        let words = self.abs().words();
        let top = match words[..] {
            [low, high] => high | low.cast(Kind::Bool).cast(Kind::U32),
            _ => words[0],
        };
        (top, self.float(f64::INFINITY).top_word())
    }

    /// Tests the bits, since shader compilers fold `x != x` to false.
    pub fn is_nan(self) -> Self {
        if !self.kind.is_float() {
            return Self::flag(false);
        }
        let (top, infinity) = self.top_word_and_infinity();
        infinity.less(top)
    }

    pub fn is_finite(self) -> Self {
        let (top, infinity) = self.top_word_and_infinity();
        top.less(infinity)
    }

    pub fn is_infinite(self) -> Self {
        let (top, infinity) = self.top_word_and_infinity();
        top.equals(infinity)
    }

    pub(super) fn is_zero(self) -> Self {
        self.top_word_and_infinity().0.equals(Self::word(0))
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.abs().map_top_word(|top| top | sign.top_word() & sign.sign_bit())
    }

    /// Lavapipe leaves an `f64` above 2^24 unrounded, so shaders round `f64` by its bits.
    fn rounds_by_bits(self) -> bool {
        self.kind == Kind::F64 && !(capabilities().ieee_floats && is_native(self.kind))
    }

    pub fn trunc(self) -> Self {
        if !self.rounds_by_bits() {
            return self.unary(Op::Trunc);
        }
        let bits = self.reinterpret(Kind::U64);
        let (_, exponent) = self.decompose();
        let fraction = Self::word(1023 + self.fraction_bits()).saturating_sub(exponent);
        let whole = (bits >> fraction << fraction).reinterpret(self.kind);
        exponent.less(Self::word(1023)).select(self.float(0.0).copysign(self), whole)
    }

    pub fn floor(self) -> Self {
        if !self.rounds_by_bits() {
            return self.unary(Op::Floor);
        }
        let whole = self.trunc();
        self.less(whole).select(whole - self.float(1.0), whole)
    }

    pub fn round_ties_even(self) -> Self {
        if !self.rounds_by_bits() {
            return self.unary(Op::Round);
        }
        let half = self.float(0.5);
        let whole = self.trunc();
        let is_even = (whole * half).trunc().equals(whole * half);
        ((self - whole).abs().equals(half) & is_even).select(whole, self.round())
    }

    /// Truncates a float that is within the range of the integer `kind`. NVIDIA's shader compiler
    /// saturates the low word of a 64-bit result, so shaders build such results from the bits.
    pub(super) fn whole_part(self, kind: Kind) -> Self {
        let has_both_types = is_native(self.kind) && is_native(kind);
        if has_both_types && (kind.words() == 1 || capabilities().ieee_floats) {
            return self.convert(kind);
        }
        let (significand, exponent) = self.decompose();
        let unit = Self::word(self.fraction_bits()) + self.float(1.0).decompose().1;
        let down = unit.saturating_sub(exponent).min(Self::word(63));
        let magnitude = significand.cast(Kind::U64) >> down << exponent.saturating_sub(unit);
        let magnitude = magnitude.cast(kind);
        self.is_negative().select(-magnitude, magnitude)
    }

    /// Rounds halves away from zero, where the backends' own `round` takes them to even.
    pub fn round(self) -> Self {
        let whole = self.trunc();
        let away = whole + self.float(1.0).copysign(self);
        (self - whole).abs().less(self.float(0.5)).select(whole, away)
    }

    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let [a, b, c] = [self, factor, term].map(|operand| operand.hidden().native());
        let operands = FmaOperator { a, b, c };
        Self::new(self.kind, ir::emit(ir::ty(self.kind), Op::Fma(operands)))
    }

    pub(super) fn fraction_bits(self) -> u32 {
        if self.kind == Kind::F32 { f32::MANTISSA_DIGITS - 1 } else { f64::MANTISSA_DIGITS - 1 }
    }

    /// The magnitude as an integer significand and a biased `u32` exponent, which is at least 1.
    pub(super) fn decompose(self) -> (Self, Self) {
        let bits = self.abs().reinterpret(self.kind.unsigned());
        let point = Self::word(self.fraction_bits());
        let exponent = (bits >> point).cast(Kind::U32).max(Self::word(1));
        (bits - ((exponent - Self::word(1)).cast(bits.kind) << point), exponent)
    }

    /// The inverse of [`Self::decompose`], as a float of `self`'s type. The significand's leading
    /// one, if it has one, carries into the exponent field.
    pub(super) fn compose(self, significand: Self, exponent: Self) -> Self {
        let field = (exponent - Self::word(1)).cast(significand.kind);
        ((field << Self::word(self.fraction_bits())) + significand).reinterpret(self.kind)
    }

    /// `f32` division, correctly rounded. Vulkan's division may be off by 2.5 units in the last
    /// place, which is enough to move a `floor` of it to the next integer. The exact remainder
    /// corrects that estimate.
    fn rounded_quotient(self, divisor: Self) -> Self {
        let word = Self::word;
        let (a, a_exponent) = self.decompose();
        let (b, b_exponent) = divisor.decompose();
        let doubled = a.less(b).cast(Kind::U32);
        let a = a << doubled;
        // `a / b` is in [1, 2), and `bits` is its first 25 bits: one more than an `f32` holds. The
        // estimate is lowered by more than its error, which leaves a small, positive remainder.
        let ratio = a.cast(Kind::F32).binary(Op::Div, b.cast(Kind::F32));
        let (estimate, scale) = ratio.decompose();
        let estimate = (estimate << (scale - word(126))) - word(32);
        let rest = (a << word(24)) - estimate * b;
        let bits = estimate + rest.divide_unchecked(b.max(word(1)));
        // No quotient of two `f32`s lies exactly between two normal ones, so there are no ties.
        let exponent = a_exponent + word(127) - b_exponent - doubled;
        let magnitude = self.compose((bits + word(1)) >> word(1), exponent);
        let sign = (self.top_word() ^ divisor.top_word()).reinterpret(Kind::F32);

        let in_range = |exponent: Self| (exponent - word(1)).less(word(254));
        let is_normal = |x: Self| in_range(x.abs().top_word() >> word(23));
        let all_normal = is_normal(self) & is_normal(divisor) & in_range(exponent);
        all_normal.select(magnitude, self.special_quotient(divisor)).copysign(sign)
    }

    /// The magnitude of a quotient in which an operand or the result is not a normal number. A
    /// device may multiply by a reciprocal that it has flushed to zero, so its own result is kept
    /// only for operands that are finite and not zero.
    fn special_quotient(self, divisor: Self) -> Self {
        let is_infinite = self.is_infinite() | divisor.is_zero();
        let is_zero = self.is_zero() | divisor.is_infinite();
        let is_nan = self.is_nan() | divisor.is_nan() | is_infinite & is_zero;
        let quotient = is_zero.select(self.float(0.0), self.binary(Op::Div, divisor));
        is_nan.select(self.float(f64::NAN), is_infinite.select(self.float(f64::INFINITY), quotient))
    }

    /// Rust's exact `%`, by long division of the significands. The backends' `%` goes through a
    /// rounded quotient.
    fn remainder(self, divisor: Self) -> Self {
        let valid = self.is_finite() & self.float(0.0).less(divisor.abs());
        let reduces = valid & !self.abs().less(divisor.abs());
        let unreduced = valid.select(self, self.float(f64::NAN));
        choose(Val::from_leaf(reduces), || self.reduce_by(divisor).copysign(self), || unreduced)
    }

    /// `|self| % |divisor|`, where `|self| >= |divisor| > 0` and both are finite.
    fn reduce_by(self, divisor: Self) -> Self {
        let (a, a_exponent) = self.decompose();
        let (b, exponent) = divisor.decompose();
        let modulo = |x: Self| x - x.divide_unchecked(b) * b;
        let spare_bits = Self::word(self.kind.bits() - self.fraction_bits() - 1);
        let [rest, gap] = [modulo(a), a_exponent - exponent].map(Var::new);
        repeat(|exit| {
            exit.leave_if(Val::from_leaf(gap.get().equals(Self::word(0))));
            let step = gap.get().min(spare_bits);
            rest.set(modulo(rest.get() << step));
            gap.set(gap.get() - step);
        });
        let rest = rest.get();
        let shift = (rest.leading_zeros() - spare_bits).min(exponent - Self::word(1));
        let magnitude = self.compose(rest << shift, exponent - shift);
        rest.equals(rest.number(0)).select(self.float(0.0), magnitude)
    }
}
