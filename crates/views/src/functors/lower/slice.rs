//! Slices on the device, and the methods of slices and arrays.

use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

use impel_core::Element;
use impel_core::trace::{Index, Place, Traced, Val, choose, lit};
use impel_macros::device_methods;

use super::{Argument, Receiver, swap};
use crate::{Port, TracedView};

/// A `&[T]` or a `&mut [T]`: some items of a captured view, of an array or of a constant. Unlike a captured
/// view it takes only `usize` subscripts, so that rustc infers their types as it does on the host.
#[derive(Clone)]
pub struct Slice<T>(pub(super) TracedView<T>);

impl<T> Deref for Slice<T> {
    type Target = TracedView<T>;

    fn deref(&self) -> &TracedView<T> {
        &self.0
    }
}

impl<T: Element> Slice<T> {
    /// The slice of `len` items, each at `place(index)`.
    fn of_places(len: usize, place: impl Fn(Index) -> Place<T> + Clone + 'static) -> Self {
        let written = place.clone();
        let port = Port::new(Index::from(len as u32), T::LAYOUT.kinds())
            .reading(move |index| Traced::value(place(index).get()))
            .writing(move |index, item| written(index).set(Val::from_value(item)));
        Self(TracedView(port, PhantomData))
    }

    /// The slice of these constant `items`.
    pub fn constant(items: &[T]) -> Self {
        let items: Rc<[T]> = items.into();
        Self::of_places(items.len(), move |index| Place::constant_item(&items, index))
    }

    /// `self[index]`.
    pub fn at(&self, index: Val<usize>) -> Place<T> {
        self.0.at(index)
    }

    /// `self[start..end]`.
    pub fn part(&self, start: Val<usize>, end: Val<usize>) -> Self {
        Self(self.0.part(start, end))
    }
}

impl<T: Element> Receiver for Slice<T> {
    type Witness = Self;

    fn witness(&self) -> Self {
        self.clone()
    }
}

/// What coerces to a slice.
#[diagnostic::on_unimplemented(message = "a functor needs an array or a slice here")]
pub trait SliceArgument<T> {
    /// `&self[..]`.
    fn slice(self) -> Slice<T>;
}

impl<T> SliceArgument<T> for Slice<T> {
    fn slice(self) -> Self {
        self
    }
}

impl<T> SliceArgument<T> for TracedView<T> {
    fn slice(self) -> Slice<T> {
        Slice(self)
    }
}

impl<T: Element, const N: usize> SliceArgument<T> for Place<[T; N]> {
    fn slice(self) -> Slice<T> {
        Slice::of_places(N, move |index| self.item_unchecked(index))
    }
}

impl<T: Element, const N: usize> SliceArgument<T> for Val<[T; N]> {
    fn slice(self) -> Slice<T> {
        Place::fixed(self).slice()
    }
}

fn get<T: Element>(slice: &Slice<T>, index: Index) -> Val<Option<T>> {
    let port = &slice.0.0;
    choose(
        index.lt(port.len),
        || Val::some_if(lit(true), Val::from_value(port.read(index))),
        || lit(None),
    )
}

/// Defines the methods that slices and arrays share, with `$own` beside them.
macro_rules! list_methods {
    ($(#[$attribute:meta])* [$($header:tt)*] $This:ty, |$this:ident| $shared:expr, $exclusive:expr; $($own:tt)*) => {
        $(#[$attribute])*
        $($header)* {
            fn len($this: $This) -> Val<usize> {
                $shared.length()
            }

            fn is_empty($this: $This) -> Val<bool> {
                $shared.0.0.len.eq(0)
            }

            fn get($this: $This, index: Val<usize>) -> Val<Option<T>> {
                get(&$shared, Index::saturating_from(Traced::value(index)))
            }

            fn first($this: $This) -> Val<Option<T>> {
                get(&$shared, Index::from(0))
            }

            fn last($this: $This) -> Val<Option<T>> {
                let slice = $shared;
                get(&slice, slice.0.0.len - 1)
            }

            fn swap($this: $This, a: Val<usize>, b: Val<usize>) -> Val<()> {
                let slice = $exclusive;
                swap(slice.at(a), slice.at(b))
            }

            $($own)*
        }
    };
}

list_methods! {
    #[device_methods]
    [impl<T: Element> Slice<T>] Self, |slice| slice, slice;
}

list_methods! {
    #[device_methods(ArrayMethods)]
    [impl<T: Element, const N: usize> [T; N]] impl Argument<[T; N]>,
    |array| array.shared().slice(), array.exclusive().slice();

    fn map<U: Element>(this: Val<[T; N]>, f: impl Fn(Val<T>) -> Val<U>) -> Val<[U; N]> {
        Val::array(this.items().map(f))
    }
}
