//! The interpolated empirical distribution of numbers in ascending order.

use impel_core::trace::{Index, Traced, Val, Value, capabilities, choose, lit, raise, select};
use impel_core::{Arithmetic, Fault, Float, Kind};

use super::SortedKeys;

fn float<F: Float>(number: Value) -> Val<F> {
    Val::from_value(number.cast(F::KIND))
}

fn constant<F: Float>(value: f32) -> Val<F> {
    lit(F::from(value).expect("an `f32` fits any float"))
}

/// Where `x` lies from `low` to `high`, as a number from 0 to 1. `x` is below `high`.
fn fraction<F: Float>(low: Value, x: Value, high: Value) -> Val<F> {
    let kind = x.kinds()[0];
    if !kind.is_float() {
        let span = |to: Value| float::<F>(to.calculate(Arithmetic::Sub, low).cast(kind.unsigned()));
        return span(x) / span(high);
    }
    let [low, x, high] = [low, x, high].map(float::<F>);
    // Where the difference overflows, halved operands do not. Next to an infinity or a NaN, the
    // result is the limit.
    let scale = select((high - low).is_finite(), constant(1.0), constant(0.5));
    let ratio = (x * scale - low * scale) / (high * scale - low * scale);
    let limit = (x.ne(low) & low.is_infinite()).cast::<F>();
    select(low.is_finite() & high.is_finite() & ratio.is_finite(), ratio, limit)
}

/// NumPy's interpolation, which is exact at both ends.
fn interpolate<F: Float>(low: Value, high: Value, fraction: Value) -> Value {
    let [low, high, t] = [low, high, fraction].map(float::<F>);
    let span = high - low;
    let rest = constant::<F>(1.0) - t;
    let near = select(t.lt(constant(0.5)), low + span * t, high - span * rest);
    let far = select(span.is_finite(), near, low * rest + high * t);
    select(t.eq(constant(0.0)), low, far).value()
}

/// The whole and the fractional part of `p * last`.
fn locate<F: Float>(p: Value, last: Index) -> (Index, Value) {
    let p = float::<F>(p);
    let one = constant::<F>(1.0);
    let place = p * float::<F>(last.value());
    // Converting `last` to a float may round it down, so `p == 1` is handled apart.
    let whole = select(p.eq(one), last, Index::from_value(place.value()).min(last));
    (whole, place.fract().value())
}

impl SortedKeys {
    fn works_in_f64(&self, result: Kind) -> bool {
        [result, self.keys.kinds[0]].contains(&Kind::F64)
    }

    /// Runs `compute` unless there are no keys, which is a fault.
    fn unless_empty(&self, result: Kind, compute: impl FnOnce() -> Value) -> Value {
        raise(Fault::OutOfDomain, self.count().eq(0));
        choose(self.count().eq(0), || Value::zero(&[result]), || compute().cast(result))
    }

    /// The distribution function at `x`, as a float of kind `result`.
    pub fn cdf(&self, x: Value, result: Kind) -> Value {
        self.unless_empty(result, || match self.works_in_f64(result) {
            true => self.cdf_in::<f64>(x).value(),
            false => self.cdf_in::<f32>(x).value(),
        })
    }

    fn cdf_in<F: Float>(&self, x: Value) -> Val<F> {
        let above = self.upper_bound(x);
        let len = self.count();
        let between = || {
            let part = fraction::<F>(self.keys.read(above - 1), x, self.keys.read(above));
            (float::<F>((above - 1).value()) + part) / float::<F>((len - 1).value())
        };
        choose(!above.eq(0) & above.lt(len), between, || above.eq(len).cast())
    }

    /// The quantile `p`, as a float like `p`. Outside 0 to 1 it is zero, and a fault.
    pub fn quantile(&self, p: Value) -> Value {
        let result = p.kinds()[0];
        let valid = match result {
            Kind::F64 => is_probability::<f64>(p),
            _ => is_probability::<f32>(p),
        };
        raise(Fault::OutOfDomain, !valid);
        let zero = || Value::zero(&[result]);
        choose(valid, || self.unless_empty(result, || self.valid_quantile(p, result)), zero)
    }

    fn valid_quantile(&self, p: Value, result: Kind) -> Value {
        let last = self.count() - 1;
        let locate = if capabilities().float64 { locate::<f64> } else { locate::<f32> };
        let (rank, fraction) = locate(p, last);
        let [low, high, top] = [rank, (rank + 1).min(last), last].map(|rank| self.keys.read(rank));
        let interpolate =
            if self.works_in_f64(result) { interpolate::<f64> } else { interpolate::<f32> };
        let between = interpolate(low, high, fraction).cast(result);
        let top = top.cast(result);
        // As in NumPy, one NaN among the keys makes every quantile NaN.
        select(top.compare(impel_core::trace::Comparison::Ne, top), top, between)
    }
}

fn is_probability<F: Float>(p: Value) -> Val<bool> {
    float::<F>(p).ge(F::zero()) & float::<F>(p).le(F::one())
}
