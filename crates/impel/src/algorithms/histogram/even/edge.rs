//! The exact comparison of a float with an edge of even bins.
//!
//! `x` has reached edge `k` of `n` when `x * n - low * (n - k) - high * k` is not negative. The
//! three terms are added as integers, from the least exponent up. Each partial sum is rounded down
//! to the next term's exponent, which does not change whether the total is negative.

use impel_macros::named_functor as functor;

/// `significand * factor * 2^exponent`, as `(exponent, significand, factor)`. Exponents are biased.
type Term = (u32, i64, u32);

#[functor]
fn term_f32(x: f32, factor: u32) -> Term {
    let magnitude = x.abs().to_bits();
    let exponent = (magnitude >> 23).max(1);
    let significand = (magnitude - ((exponent - 1) << 23)) as i64;
    (exponent, if x.is_sign_negative() { -significand } else { significand }, factor)
}

#[functor]
fn term_f64(x: f64, factor: u32) -> Term {
    let magnitude = x.abs().to_bits();
    let exponent = (magnitude >> 52).max(1);
    let significand = (magnitude - ((exponent - 1) << 52)) as i64;
    (exponent as u32, if x.is_sign_negative() { -significand } else { significand }, factor)
}

#[functor]
fn sorted_by_exponent(a: Term, b: Term, c: Term) -> (Term, Term, Term) {
    let (a, b) = if b.0 < a.0 { (b, a) } else { (a, b) };
    let (b, c) = if c.0 < b.0 { (c, b) } else { (b, c) };
    if b.0 < a.0 { (b, a, c) } else { (a, b, c) }
}

/// `(sum >> shift) + term`, for a term of an `f32`, which has at most 56 bits.
#[functor]
fn add_short(sum: i64, shift: u32, (_, significand, factor): Term) -> i64 {
    (sum >> shift.min(63)) + significand * factor as i64
}

/// A term of an `f64` has up to 85 bits, so a sum is a pair whose low part has this many.
const LOW_BITS: u32 = 27;
const LOW_MASK: i64 = (1 << LOW_BITS) - 1;

/// [`add_short`] for a sum that is a pair of its high part and its low part.
#[functor]
fn add_long((high, low): (i64, i64), shift: u32, (_, significand, factor): Term) -> (i64, i64) {
    let (high, low) = if shift < LOW_BITS {
        (high >> shift, ((high << (LOW_BITS - shift)) & LOW_MASK) | (low >> shift))
    } else {
        (0, high >> (shift - LOW_BITS).min(63))
    };
    let low = low + (significand & LOW_MASK) * factor as i64;
    (high + (significand >> LOW_BITS) * factor as i64 + (low >> LOW_BITS), low & LOW_MASK)
}

#[functor]
pub fn reaches_edge_f32(x: f32, low: f32, high: f32, edge: u32, count: u32) -> bool {
    let (a, b, c) =
        sorted_by_exponent(term_f32(x, count), term_f32(-low, count - edge), term_f32(-high, edge));
    add_short(add_short(add_short(0, 0, a), b.0 - a.0, b), c.0 - b.0, c) >= 0
}

#[functor]
pub fn reaches_edge_f64(x: f64, low: f64, high: f64, edge: u32, count: u32) -> bool {
    let (a, b, c) =
        sorted_by_exponent(term_f64(x, count), term_f64(-low, count - edge), term_f64(-high, edge));
    add_long(add_long(add_long((0, 0), 0, a), b.0 - a.0, b), c.0 - b.0, c).0 >= 0
}
