//! What a `for` loop runs over.

use std::rc::Rc;

use impel_core::trace::{self, Index, Pack, Traced, Val, Var, lit};
use impel_core::{Element, Fault, Integer};

use super::SliceArgument;
use super::flow::{Exit, repeat_until_exit};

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

/// The items of an array or a slice.
pub struct Items<T> {
    len: Index,
    item: Rc<dyn Fn(Index) -> Val<T>>,
}

impl<T: Element> Items<T> {
    /// `list.iter()`.
    pub fn of(list: impl SliceArgument<T>) -> Self {
        let port = list.slice().0.0;
        Self { len: port.len, item: Rc::new(move |index| Val::from_value(port.read(index))) }
    }

    /// `.rev()`.
    pub fn rev(self) -> Self {
        Self { len: self.len, item: Rc::new(move |index| (self.item)(self.len - 1 - index)) }
    }

    /// `.enumerate()`.
    pub fn enumerate(self) -> Items<(usize, T)> {
        Items {
            len: self.len,
            item: Rc::new(move |index| (index.to_usize(), (self.item)(index)).pack()),
        }
    }

    /// `.zip(other)`.
    pub fn zip<U: Element>(self, other: Items<U>) -> Items<(T, U)> {
        let len = self.len.min(other.len);
        Items { len, item: Rc::new(move |index| ((self.item)(index), (other.item)(index)).pack()) }
    }

    /// Runs `body` for each item.
    pub fn for_each(self, body: impl FnOnce(Exit<()>, Val<T>) -> Val<()>) -> Val<()> {
        let next = Var::new(Index::from(0));
        repeat_until_exit(|exit| {
            let index = next.get();
            exit.leave_unless(index.lt(self.len));
            next.set(index + 1);
            body(exit, (self.item)(index))
        })
    }
}
