//! Views as a kernel's parameters.

use std::ops;

use cubecl::prelude::{CubePrimitive, NativeExpand, SharedMemory};
use impel_core::Primitive;
use impel_core::trace::{ForeignArray, Index, Traced, Val, Value, lit};
use impel_views::Port;

use super::CubeValue;
use super::bridge::{Handle, OnDevice, cube_methods, expansion, handle, position};

/// A view in a kernel: an [`Input`], an [`Output`] or an [`InOut`].
///
/// `items[i]` reads and `items[i] = x` writes. An index past the end reads zero or drops the write,
/// and the next wait returns [`Error::OutOfBounds`](crate::Error::OutOfBounds).
///
/// An `Input` cannot be written, and an `Output` cannot be read:
///
/// ```compile_fail
/// use impel::kernel::prelude::*;
///
/// #[cube]
/// fn write_to_input(input: &mut Input<u32>) {
///     input[0] = 1;
/// }
/// # fn main() {}
/// ```
///
/// ```compile_fail,E0599
/// use impel::kernel::prelude::*;
///
/// #[cube]
/// fn read_from_output(out: &mut Output<u32>) {
///     out[0] = out[1];
/// }
/// # fn main() {}
/// ```
pub struct Items<T, const READS: bool, const WRITES: bool>(pub(super) OnDevice<T>);

/// The parameter for a [`View`](trait@crate::View).
pub type Input<T> = Items<T, true, false>;
/// The parameter for a [`Sink`](crate::Sink).
pub type Output<T> = Items<T, false, true>;
/// The parameter for a [`ViewMut`](crate::ViewMut).
pub type InOut<T> = Items<T, true, true>;

handle!([T, const R: bool, const W: bool] Items<T, R, W> => Port);

cube_methods! {
    impl[T, const R: bool, const W: bool] Items<T, R, W> {
        /// How many items it has.
        fn len[](port: &Self) -> usize {
            port.len.min(u32::MAX).low().cast()
        }

        /// The items from `start` to `end`. A range that is not within it is cut, and an error.
        fn slice[](port: &Self, start: usize, end: usize) -> Items<T, R, W> {
            port.slice_checked(position(start), position(end))
        }
    }
}

impl<T, const R: bool, const W: bool> ops::Index<usize> for Items<T, R, W> {
    type Output = T;

    fn index(&self, _: usize) -> &T {
        self.0.never()
    }
}

impl<T, const R: bool> ops::IndexMut<usize> for Items<T, R, true> {
    fn index_mut(&mut self, _: usize) -> &mut T {
        self.0.never()
    }
}

impl<T: CubeValue, const W: bool> Handle<Items<T, true, W>> {
    expansion!(expand_index [] [&self,] (index: usize) -> T {
        Val::from_value(self.open().read_checked(position(index)))
    });
}

impl<T: CubeValue, const R: bool> Handle<Items<T, R, true>> {
    expansion!(expand_index_mut [] [&self,] (index: usize, item: T) -> () {
        self.open().write_checked(position(index), item.value());
        lit(())
    });
}

impl<T: 'static> From<Handle<InOut<T>>> for Handle<Input<T>> {
    fn from(items: Handle<InOut<T>>) -> Self {
        Self::lazy(move || items.open())
    }
}

impl<T: 'static> From<Handle<InOut<T>>> for Handle<Output<T>> {
    fn from(items: Handle<InOut<T>>) -> Self {
        Self::lazy(move || items.open())
    }
}

impl<T: CubePrimitive + CubeValue + Primitive> From<NativeExpand<SharedMemory<T>>>
    for Handle<Input<T>>
{
    fn from(shared: NativeExpand<SharedMemory<T>>) -> Self {
        let array = ForeignArray(shared.into_variable());
        let read = move |index: Index| -> Value {
            let item =
                NativeExpand::<T>::from(cubecl::ir::ManagedVariable::Plain(array.get(index)));
            T::enter(item)
        };
        Self::lazy(move || Port::new(array.items().into(), vec![T::KIND]).reading(read))
    }
}
