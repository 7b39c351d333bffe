//! The types that can live on a device.

use std::marker::PhantomData;
use std::mem::offset_of;

use crate::trace::Equals;
use crate::{Arithmetic, ComponentArithmetic, Field, Layout, Numeric, decode};

/// A value that can live on a device: a number, a `bool`, a tuple of up to eight elements, a small
/// array of elements, an `Option` of one, or a struct or an enum of elements with `#[derive(Element)]`.
///
/// # Safety
///
/// Derive it. `LAYOUT` must name every number and `bool` in the type, and the type must hold
/// nothing else.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live on a device",
    note = "elements are numbers, `bool`, tuples, arrays, `Option`s, and structs and enums with `#[derive(Element)]`"
)]
pub unsafe trait Element: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const LAYOUT: Layout;

    /// `OneColumn<Self>`, except that a tuple gives a tuple of its fields' columns.
    #[doc(hidden)]
    type Columns: ColumnTree;

    /// The type's `==` on the device, if that is written by hand.
    #[doc(hidden)]
    const EQUALS: Option<Equals> = None;

    /// The value whose leaves are all zero. An enum has its first variant.
    #[doc(hidden)]
    fn zeroed() -> Self {
        if const { Self::LAYOUT.has_enum() } {
            return decode(&vec![0; Self::LAYOUT.words()]);
        }
        // SAFETY: the type holds only numbers and `bool`s, for which zero is a value.
        unsafe { std::mem::zeroed() }
    }
}

/// A container for any element type, and a source of such containers.
pub trait Family {
    /// The container for `T`.
    type Of<T: Element>;
    /// Makes the container for the next column.
    fn next<T: Element>(&mut self) -> Self::Of<T>;
}

/// How an element divides into columns. It is a type apart from the element, so that a bound such as
/// `Number` can fix it for every [`Family`] at once.
pub trait ColumnTree {
    /// The tree with a container of `F` for each column.
    type Of<F: Family>;
    /// Makes each container, in order.
    fn build<F: Family>(family: &mut F) -> Self::Of<F>;
}

/// The [`ColumnTree`] of an element that is not a tuple.
pub struct OneColumn<T>(PhantomData<T>);

impl<T: Element> ColumnTree for OneColumn<T> {
    type Of<F: Family> = F::Of<T>;

    fn build<F: Family>(family: &mut F) -> F::Of<T> {
        family.next()
    }
}

impl ColumnTree for () {
    type Of<F: Family> = ();
    fn build<F: Family>(_: &mut F) {}
}

// SAFETY: it holds nothing.
unsafe impl Element for () {
    const LAYOUT: Layout = Layout::Tuple(&[]);
    type Columns = ();
}

/// Calls `$apply!` for each length of tuple that Impel knows, with `Type index` for each field.
#[macro_export]
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!(A 0);
        $apply!(A 0, B 1);
        $apply!(A 0, B 1, C 2);
        $apply!(A 0, B 1, C 2, D 3);
        $apply!(A 0, B 1, C 2, D 3, E 4);
        $apply!(A 0, B 1, C 2, D 3, E 4, G 5);
        $apply!(A 0, B 1, C 2, D 3, E 4, G 5, H 6);
        $apply!(A 0, B 1, C 2, D 3, E 4, G 5, H 6, I 7);
    };
}

macro_rules! tuple {
    ($($T:ident $n:tt),*) => {
        // SAFETY: the layout lists every field, each of them an element.
        unsafe impl<$($T: Element),*> Element for ($($T,)*) {
            const LAYOUT: Layout = Layout::Tuple(&[$(Field::of::<$T>(offset_of!(Self, $n))),*]);
            type Columns = ($($T::Columns,)*);
        }

        impl<$($T: ColumnTree),*> ColumnTree for ($($T,)*) {
            type Of<F: Family> = ($($T::Of<F>,)*);

            fn build<F: Family>(family: &mut F) -> Self::Of<F> {
                ($($T::build(family),)*)
            }
        }

        impl<$($T: Numeric),*> Numeric for ($($T,)*) {}

        impl<$($T: ComponentArithmetic),*> ComponentArithmetic for ($($T,)*) {
            fn calculate(self, op: Arithmetic, other: Self) -> Self {
                ($(self.$n.calculate(op, other.$n),)*)
            }

            fn negated(self) -> Self {
                ($(self.$n.negated(),)*)
            }
        }
    };
}
for_each_tuple!(tuple);

// SAFETY: the layout lists every item, each of them an element.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const LAYOUT: Layout =
        Layout::Array { item: &Field::of::<T>(0), len: N, stride: size_of::<T>() };
    type Columns = OneColumn<Self>;
}

impl<T: Numeric, const N: usize> Numeric for [T; N] {}

impl<T: ComponentArithmetic, const N: usize> ComponentArithmetic for [T; N] {
    fn calculate(self, op: Arithmetic, other: Self) -> Self {
        std::array::from_fn(|n| self[n].calculate(op, other[n]))
    }

    fn negated(self) -> Self {
        self.map(T::negated)
    }
}
