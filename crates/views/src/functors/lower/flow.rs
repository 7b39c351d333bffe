//! Branches, loops and jumps.

use impel_core::trace::{self, Index, Label, Place, Val, Var, choose, lit, select, when};
use impel_core::{Element, Fault};

use super::never;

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

/// A loop that is known to end.
pub(super) fn repeat_until_exit<T: Element>(body: impl FnOnce(Exit<T>) -> Val<()>) -> Val<T> {
    let value = Var::new(never());
    trace::repeat(|label| {
        body(Exit { label, value });
    });
    value.get()
}

/// `panic!()`, less the jump out of the function.
pub fn panic() {
    trace::raise(Fault::Panicked, lit(true));
}

/// Where the first branch of an `if` with several conditions leaves its value.
pub struct Taken<T> {
    is_taken: Var<Val<bool>>,
    value: Var<Val<T>>,
}

impl<T: Element> Taken<T> {
    /// Ends that branch with `value`.
    pub fn give(&self, value: Val<T>) {
        self.value.set(value);
        self.is_taken.set(lit(true));
    }
}

/// The value that `first` gives, or if it gives none, that of `otherwise`.
pub fn first_or<T: Element>(
    first: impl FnOnce(&Taken<T>),
    otherwise: impl FnOnce() -> Val<T>,
) -> Val<T> {
    let taken = Taken { is_taken: Var::new(lit(false)), value: Var::new(never()) };
    first(&taken);
    when(!taken.is_taken.get(), || taken.value.set(otherwise()));
    taken.value.get()
}

/// An arm of a long `match`, or a branch of a long chain of `else if`.
pub struct Arm<'a, T> {
    /// Whether it applies. The last arm's is not run.
    pub test: &'a dyn Fn() -> Val<bool>,
    /// Whether `test` may run even if an earlier arm applies.
    pub is_pure: bool,
    /// Its value.
    pub body: &'a dyn Fn() -> Val<T>,
}

/// The value of the first arm that applies. Nested branches would be too deep for a shader compiler, so
/// this finds the arm's number, and then goes to it by bisection. If the bodies `are_constants`, it looks
/// the value up in a table.
pub fn choose_among<T: Element>(arms: &[Arm<T>], are_constants: bool) -> Val<T> {
    let number = number_of_first(arms);
    if are_constants {
        let values: Vec<T> = arms.iter().map(|arm| (arm.body)().constant()).collect();
        return Place::constant_item(&values, Index::from(number)).get();
    }
    bisect(number, 0, arms)
}

/// The number of the first arm that applies.
fn number_of_first<T>(arms: &[Arm<T>]) -> Val<u32> {
    let last = arms.len() as u32 - 1;
    let candidates = (0..last).zip(arms);
    if arms.iter().all(|arm| arm.is_pure) {
        // An earlier arm overrides a later one, so no test waits for another.
        let overridden =
            |number, (candidate, arm): (u32, &Arm<T>)| select((arm.test)(), lit(candidate), number);
        return candidates.rfold(lit(last), overridden);
    }
    candidates.fold(lit(last), |number, (candidate, arm)| {
        let is_open = number.eq(last);
        let applies = match arm.is_pure {
            true => (arm.test)() & is_open,
            false => choose(is_open, arm.test, || lit(false)),
        };
        select(applies, lit(candidate), number)
    })
}

/// The value of the arm that has this `number`, among `arms` that are numbered from `first`.
fn bisect<T: Element>(number: Val<u32>, first: u32, arms: &[Arm<T>]) -> Val<T> {
    if let [only] = arms {
        return (only.body)();
    }
    let (low, high) = arms.split_at(arms.len() / 2);
    let middle = first + low.len() as u32;
    choose(number.lt(middle), || bisect(number, first, low), || bisect(number, middle, high))
}
