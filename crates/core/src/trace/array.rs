//! Arrays on the device. They lie in registers, so a subscript that is not constant selects among
//! all items.

use super::{Index, Traced, Val, Value, lit, raise, select};
use crate::{Element, Fault};

impl<T: Element, const N: usize> Val<[T; N]> {
    /// `[a, b, c]`.
    pub fn array(items: [Val<T>; N]) -> Self {
        Self::from_value(Value::join(items.map(Val::value)))
    }

    /// `self.len()`.
    pub fn length(self) -> Val<usize> {
        lit(N)
    }

    /// `self.map(f)`.
    pub fn map<U: Element>(self, f: impl Fn(Val<T>) -> Val<U>) -> Val<[U; N]> {
        let results: Vec<Value> =
            self.items().into_iter().map(|item| f(Val::from_value(item)).value()).collect();
        Val::from_value(Value::join(results))
    }

    fn items(self) -> Vec<Value> {
        if N == 0 { Vec::new() } else { self.value().parts(N) }
    }

    /// Each item, and whether it is at `index`. An `index` past the end raises a fault.
    fn candidates(self, index: Val<usize>) -> impl Iterator<Item = (Val<bool>, Value)> {
        let index = Index::saturating_from(index.value());
        raise(Fault::OutOfBounds, !index.lt(N as u32));
        (0u32..).map(move |n| index.eq(n)).zip(self.items())
    }

    /// `self[index]`, or zero past the end.
    pub fn at(self, index: Val<usize>) -> Val<T> {
        let pick = |rest, (wanted, item)| select(wanted, Val::from_value(item), rest);
        self.candidates(index).fold(lit(T::zeroed()), pick)
    }

    /// A copy in which `self[index]` is `item`.
    pub fn with_at(self, index: Val<usize>, item: Val<T>) -> Self {
        let items = self.candidates(index).map(|(wanted, old)| select(wanted, item.value(), old));
        Self::from_value(Value::join(items))
    }
}
