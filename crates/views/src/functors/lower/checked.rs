//! The `checked_` methods of integers. In generic code they are `num_traits`', which take a reference.

use impel_core::Integer;
use impel_core::trace::{Val, Var, lit, repeat, select};
use impel_macros::device_methods;

use super::Argument;

fn is_negative<T: Integer>(x: Val<T>) -> Val<bool> {
    x.lt(T::zero())
}

/// Whether `a` is the least number of a signed type, and `b` is -1.
fn is_least_and_minus_one<T: Integer>(a: Val<T>, b: Val<T>) -> Val<bool> {
    a.eq(T::min_value()) & b.eq(!T::zero()) & T::KIND.is_signed()
}

/// The wrapped product, and whether it is exact.
fn multiply<T: Integer>(a: Val<T>, b: Val<T>) -> (Val<T>, Val<bool>) {
    let product = a * b;
    let is_zero = a.eq(T::zero());
    let divides_back = (product / select(is_zero, lit(T::one()), a)).eq(b);
    (product, is_zero | (divides_back & !is_least_and_minus_one(b, a)))
}

fn subtract<T: Integer>(a: Val<T>, b: Val<T>) -> Val<Option<T>> {
    let difference = a - b;
    Val::some_if(difference.gt(a).eq(is_negative(b)), difference)
}

fn divide<T: Integer>(a: Val<T>, b: Val<T>, op: fn(Val<T>, Val<T>) -> Val<T>) -> Val<Option<T>> {
    let is_defined = b.ne(T::zero()) & !is_least_and_minus_one(a, b);
    Val::some_if(is_defined, op(a, select(is_defined, b, lit(T::one()))))
}

#[device_methods(CheckedMethods)]
impl<T: Integer> T {
    fn checked_add(this: Val<T>, other: impl Argument<T>) -> Val<Option<T>> {
        let other = other.value();
        let sum = this + other;
        Val::some_if(sum.lt(this).eq(is_negative(other)), sum)
    }

    fn checked_sub(this: Val<T>, other: impl Argument<T>) -> Val<Option<T>> {
        subtract(this, other.value())
    }

    fn checked_mul(this: Val<T>, other: impl Argument<T>) -> Val<Option<T>> {
        let (product, is_exact) = multiply(this, other.value());
        Val::some_if(is_exact, product)
    }

    fn checked_div(this: Val<T>, other: impl Argument<T>) -> Val<Option<T>> {
        divide(this, other.value(), |a, b| a / b)
    }

    fn checked_rem(this: Val<T>, other: impl Argument<T>) -> Val<Option<T>> {
        divide(this, other.value(), |a, b| a % b)
    }

    fn checked_div_euclid(this: Val<T>, other: Val<T>) -> Val<Option<T>> {
        divide(this, other, Val::div_euclid)
    }

    fn checked_rem_euclid(this: Val<T>, other: Val<T>) -> Val<Option<T>> {
        divide(this, other, Val::rem_euclid)
    }

    fn checked_neg(this: Val<T>) -> Val<Option<T>> {
        subtract(lit(T::zero()), this)
    }

    fn checked_abs(this: Val<T>) -> Val<Option<T>> {
        Val::some_if(this.ne(T::min_value()), this.abs())
    }

    fn checked_shl(this: Val<T>, by: Val<u32>) -> Val<Option<T>> {
        Val::some_if(by.lt(T::KIND.bits()), this.wrapping_shl(by))
    }

    fn checked_shr(this: Val<T>, by: Val<u32>) -> Val<Option<T>> {
        Val::some_if(by.lt(T::KIND.bits()), this.wrapping_shr(by))
    }

    fn checked_ilog2(this: Val<T>) -> Val<Option<u32>> {
        Val::some_if(this.gt(T::zero()), this.max(lit(T::one())).ilog2())
    }

    fn checked_pow(this: Val<T>, exponent: Val<u32>) -> Val<Option<T>> {
        let power = Var::new(lit(T::one()));
        let square = Var::new(this);
        let bits_left = Var::new(exponent);
        let is_exact = Var::new(lit(true));
        repeat(|exit| {
            let bits = bits_left.get();
            let factor = select((bits & 1).eq(1), square.get(), lit(T::one()));
            let (product, product_is_exact) = multiply(power.get(), factor);
            power.set(product);
            is_exact.set(is_exact.get() & product_is_exact);
            exit.leave_if(bits.le(1));
            let (next, next_is_exact) = multiply(square.get(), square.get());
            square.set(next);
            is_exact.set(is_exact.get() & next_is_exact);
            bits_left.set(bits >> 1);
        });
        Val::some_if(is_exact.get(), power.get())
    }
}
