//! Rust's `as`.

use cubecl::ir::Operator;

use super::small::round_off;
use super::{Leaf, is_native};
use crate::Kind;
use crate::trace::ir;

impl Leaf {
    /// `self as kind`. An integer becomes `true` unless it is zero.
    pub fn cast(self, kind: Kind) -> Self {
        match (self.kind.is_float(), kind.is_float()) {
            _ if kind == self.kind => self,
            _ if self.kind.is_small() => self.promoted().cast(kind),
            (_, true) if kind.is_small() => self.cast(Kind::F32).demote(kind),
            (false, false) if kind.is_small() => self.demote(kind),
            (false, false) => self.resize(kind),
            (true, false) => self.saturate(kind),
            _ if self.kind == Kind::Bool => self.resize(Kind::U32).convert(kind),
            _ => self.narrowed().unwrap_or(self).convert(kind),
        }
    }

    /// The device's own conversion. A conversion to a float is emulated on the bits if the device
    /// lacks either type.
    pub(super) fn convert(self, kind: Kind) -> Self {
        match self.kind {
            // SwiftShader rounds a `u32` of 2^31 or more twice. Each half converts exactly, as an `i32`.
            Kind::U32 if kind == Kind::F32 && cfg!(target_family = "wasm") => {
                let halves = [self >> Self::word(16), self & Self::word(0xffff)];
                let [high, low] = halves.map(|half| half.reinterpret(Kind::I32).convert(kind));
                high * Self::from_bits(kind, 65536f32.to_bits().into()) + low
            }
            _ if is_native(self.kind) && is_native(kind) => {
                Self::new(kind, ir::unary(kind, Operator::Cast, self.hidden().native()))
            }
            Kind::F32 => self.widen_float(),
            Kind::F64 => self.narrow_float(),
            _ => {
                let magnitude = self.abs().reinterpret(self.kind.unsigned()).cast(Kind::U64);
                let float = magnitude.nearest_float(kind, Self::word(0));
                self.is_negative().select(-float, float)
            }
        }
    }

    /// The float nearest to this `u64` times `2^scale`. `scale` is a word in two's complement. The
    /// result must be zero or normal.
    fn nearest_float(self, kind: Kind, scale: Self) -> Self {
        let zero = Self::from_bits(kind, 0);
        let zeros = self.leading_zeros();
        let normalised = self << zeros;
        // Rounding needs a spare top bit. The bit that is shifted out is kept as a sticky bit,
        // since it may break a tie.
        let halved = normalised >> Self::word(1) | normalised & self.number(1);
        let significand = round_off(halved, Self::word(62 - zero.fraction_bits()));
        let bias = if kind == Kind::F32 { 127 } else { 1023 };
        let exponent = Self::word(bias + 63) + scale - zeros;
        let float = zero.compose(significand.cast(kind.unsigned()), exponent);
        self.equals(self.number(0)).select(zero, float)
    }

    /// `f32 as f64`, by bits.
    fn widen_float(self) -> Self {
        let (significand, exponent) = self.decompose();
        let scale = exponent - Self::word(127 + self.fraction_bits());
        let wide = significand.cast(Kind::U64).nearest_float(Kind::F64, scale);
        self.converted(wide, self.is_infinite())
    }

    /// `f64 as f32`, by bits.
    fn narrow_float(self) -> Self {
        const REBIAS: u32 = 1023 - 127;
        let zero = Self::from_bits(Kind::F32, 0);
        let (significand, exponent) = self.decompose();
        // A subnormal result has the least exponent, and so keeps fewer bits.
        let raised = exponent.max(Self::word(REBIAS + 1));
        let dropped = raised - exponent + Self::word(self.fraction_bits() - zero.fraction_bits());
        let significand = round_off(significand, dropped.min(Self::word(63))).cast(Kind::U32);
        let narrow = zero.compose(significand, raised - Self::word(REBIAS));
        self.converted(narrow, Self::word(REBIAS + 254).less(exponent))
    }

    /// Finishes a conversion between float types: `magnitude` with the sign of `self`. The result
    /// is infinite if `overflows`, and a NaN if `self` is a NaN.
    fn converted(self, magnitude: Self, overflows: Self) -> Self {
        let magnitude = overflows.select(magnitude.float(f64::INFINITY), magnitude);
        self.is_nan().select(magnitude.float(f64::NAN), magnitude).copysign(self)
    }

    /// A cast between integers. It works on words, since CubeCL's WGSL loses the sign of
    /// `i32 as u64`.
    fn resize(self, kind: Kind) -> Self {
        if kind.words() == self.kind.words() && kind != Kind::Bool {
            return self.reinterpret(kind);
        }
        let mut words = self.words();
        if words.len() < kind.words() {
            words.push(self.is_negative().select(Self::word(u32::MAX), Self::word(0)));
        }
        Self::from_words(kind, &words)
    }

    /// Float to integer: out-of-range values saturate and NaN gives zero.
    fn saturate(self, kind: Kind) -> Self {
        let [min, max] = Self::limits(kind);
        let past_max = f64::from(kind.bits() - u32::from(kind.is_signed())).exp2();
        let least = if kind.is_signed() { -past_max } else { 0.0 };
        let low = self.less(self.float(least));
        let inside = self.less(self.float(past_max));
        let number = low.select(min, inside.select(self.whole_part(kind), max));
        self.is_nan().select(min.number(0), number)
    }
}
