//! Rust's `as`.

use cubecl::ir::Operator;

use super::Leaf;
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

    pub(super) fn convert(self, kind: Kind) -> Self {
        Self::new(kind, ir::unary(kind, Operator::Cast, self.native()))
    }

    /// Between integers this goes by words, since CubeCL's WGSL loses the sign of `i32 as u64`.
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
        let (low, inside) = (self.less(self.float(least)), self.less(self.float(past_max)));
        let number = low.select(min, inside.select(self.whole_part(kind), max));
        self.is_nan().select(min.number(0), number)
    }
}
