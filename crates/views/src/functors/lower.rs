//! What the macros put in place of Rust's expressions in a functor's device body. Each expression
//! becomes a `Val` of the type that it has on the host, so rustc infers the same types for both.

use impel_core::trace::{self, Label};
pub use impel_core::trace::{Pack, Traced, Val, Var, choose, lit};
use impel_core::{Bits, Element, Fault, Integer, Key, Number, Primitive};

pub use crate::OrderPlan;

macro_rules! operators {
    ($Bound:ident -> $Output:ty: $($name:ident $path:path),*) => {$(
        #[doc = concat!("Rust's `", stringify!($name), "`, for two operands of one type.")]
        pub fn $name<T: $Bound>(a: Val<T>, b: Val<T>) -> Val<$Output> {
            $path(a, b)
        }
    )*};
}
operators!(Number -> T: add std::ops::Add::add, sub std::ops::Sub::sub, mul std::ops::Mul::mul);
operators!(Number -> T: div std::ops::Div::div, rem std::ops::Rem::rem);
operators!(Bits -> T: bitand std::ops::BitAnd::bitand, bitor std::ops::BitOr::bitor);
operators!(Bits -> T: bitxor std::ops::BitXor::bitxor);
operators!(Key -> bool: eq Val::eq, ne Val::ne, lt Val::lt, le Val::le, gt Val::gt, ge Val::ge);

/// `x << by`.
pub fn shl<T: Integer>(x: Val<T>, by: Val<impl Integer>) -> Val<T> {
    x.wrapping_shl(by.cast())
}

/// `x >> by`.
pub fn shr<T: Integer>(x: Val<T>, by: Val<impl Integer>) -> Val<T> {
    x.wrapping_shr(by.cast())
}

/// `T::from(x)`. The `From` bound lets rustc infer the type of an unsuffixed literal `x`, as it
/// does on the host.
pub fn from<T: Primitive + From<S>, S: Primitive>(x: Val<S>) -> Val<T> {
    x.cast()
}

/// `-x`.
pub fn neg<T: Number>(x: Val<T>) -> Val<T> {
    -x
}

/// `!x`.
pub fn not<T: Bits>(x: Val<T>) -> Val<T> {
    !x
}

/// The value of an expression that never finishes.
pub fn never<T: Element>() -> Val<T> {
    lit(T::zeroed())
}

/// A struct whose fields are yet to be set. `_like` only gives its type.
pub fn blank<T: Element>(_like: impl FnOnce() -> T) -> Val<T> {
    never()
}

/// A host value of a `Val`'s type, for the closure that [`blank`] takes.
pub fn witness<T: Element>(_: Val<T>) -> T {
    T::zeroed()
}

/// Where `break`, `continue` or `return` goes, with a value of type `T`.
#[derive(Clone, Copy)]
pub struct Exit<T> {
    label: Label,
    value: Var<Val<T>>,
}

impl<T: Element> Exit<T> {
    /// Jumps to the exit with `value`. The result is never used, so it has any type.
    pub fn leave<N: Element>(self, value: Val<T>) -> Val<N> {
        self.value.set(value);
        self.label.leave();
        never()
    }
}

impl Exit<()> {
    /// Ends a `while` loop unless its condition holds.
    pub fn leave_unless(self, condition: Val<bool>) {
        self.label.leave_if(!condition);
    }
}

/// A block that may be left early.
pub fn block<T: Element>(body: impl FnOnce(Exit<T>) -> Val<T>) -> Val<T> {
    let value = Var::new(never());
    trace::block(|label| value.set(body(Exit { label, value })));
    value.get()
}

/// `loop`, which may never end.
pub fn repeat<T: Element>(body: impl FnOnce(Exit<T>) -> Val<()>) -> Val<T> {
    trace::note_open_loop();
    repeat_until_exit(body)
}

fn repeat_until_exit<T: Element>(body: impl FnOnce(Exit<T>) -> Val<()>) -> Val<T> {
    let value = Var::new(never());
    trace::repeat(|label| {
        body(Exit { label, value });
    });
    value.get()
}

/// The range of a `for` loop.
pub struct Steps<T> {
    first: Val<T>,
    last: Val<T>,
    /// The distance from each number to the next, as the bits of an unsigned number.
    stride: Val<T>,
    empty: Val<bool>,
    reversed: bool,
}

impl<T: Integer> Steps<T> {
    /// `start..end`.
    pub fn exclusive(start: Val<T>, end: Val<T>) -> Self {
        Self { empty: start.ge(end), ..Self::inclusive(start, end - T::one()) }
    }

    /// `first..=last`.
    pub fn inclusive(first: Val<T>, last: Val<T>) -> Self {
        Self { first, last, stride: lit(T::one()), empty: first.gt(last), reversed: false }
    }

    /// `.rev()`.
    pub fn rev(self) -> Self {
        Self { first: self.last, last: self.first, reversed: !self.reversed, ..self }
    }

    /// `.step_by(step)`. A step of zero raises a fault, and gives no numbers.
    pub fn step_by(self, step: Val<usize>) -> Self {
        trace::raise(Fault::OutOfDomain, step.eq(0));
        let old_steps = self.first.abs_diff(self.last) / self.stride.cast::<T::Unsigned>();
        // Unless the first number is the only one, the step fits the type.
        let has_second = step.ne(0) & step.le(old_steps.cast::<usize>());
        let factor = trace::select(has_second, step.cast(), lit(1u32).cast());
        let steps = trace::select(has_second, old_steps / factor, lit(0u32).cast());
        let stride = self.stride * factor.cast::<T>();
        let distance = stride * steps.cast::<T>();
        let last = if self.reversed { self.first - distance } else { self.first + distance };
        Self { last, stride, empty: self.empty | step.eq(0), ..self }
    }

    /// Runs `body` for each number.
    pub fn for_each(self, body: impl FnOnce(Exit<()>, Val<T>) -> Val<()>) -> Val<()> {
        let next = Var::new(self.first);
        let done = Var::new(self.empty);
        repeat_until_exit(|exit| {
            exit.leave_unless(!done.get());
            let now = next.get();
            done.set(now.eq(self.last));
            next.set(if self.reversed { now - self.stride } else { now + self.stride });
            body(exit, now)
        })
    }
}

/// `for item in array`.
pub struct Items<T, const N: usize>(pub Val<[T; N]>);

impl<T: Element, const N: usize> Items<T, N> {
    /// Runs `body` for each item.
    pub fn for_each(self, body: impl FnOnce(Exit<()>, Val<T>) -> Val<()>) -> Val<()> {
        Steps::exclusive(lit(0), lit(N as u32)).for_each(|exit, n| body(exit, self.0.at(n.cast())))
    }
}
