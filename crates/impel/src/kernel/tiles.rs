//! Items that a plane or a cube holds and sorts together.

use std::ops;

use impel_core::trace::{Index, Traced, Val, Value, cube_units, lit, raise, reject, sync_cube};
use impel_core::{Error, Fault, Shape};
use impel_kernels::cube::{Staged, Tile};
use impel_kernels::plane::Registers;
use impel_views::{Order, Port};

use super::bridge::{
    Fixed, Handle, OnDevice, cube_methods, expansion, handle, narrow, only_in_kernels, position,
};
use super::{Comparator, CubeValue, Input, Items, Output, Readable};

/// The most items in a [`PlaneTile`]. Its sorting network is unrolled over each lane's items.
const MAX_PLANE_ITEMS: usize = 1 << 10;
/// More items than any device's shared memory holds. The device's own limit is checked separately.
const MAX_CUBE_ITEMS: usize = 1 << 16;

/// A tile's length and capacity. A `capacity` above `limit` rejects the kernel. A `len` above the
/// capacity is clamped, and raises a fault.
fn checked_size(len: Index, capacity: usize, limit: usize) -> (Val<u32>, u32) {
    let checked = Error::check_limit("items in a tile", capacity as u64, limit as u64);
    let capacity = checked.map_err(reject).map_or(0, |()| capacity as u32);
    raise(Fault::OutOfBounds, Index::from(capacity).lt(len));
    (len.min(capacity).low(), capacity)
}

/// Whether two tiles have the same capacity, without which the kernel is rejected. Their lengths
/// are known only on the device, where a mismatch raises a fault.
fn check_same_size(
    (len, capacity): (Val<u32>, u32),
    (other_len, other_capacity): (Val<u32>, u32),
) -> bool {
    raise(Fault::OutOfBounds, len.ne(other_len));
    if capacity != other_capacity {
        reject(Error::InvalidArgument("tiles of keys and of values need the same capacity".into()));
    }
    capacity == other_capacity
}

/// Up to a fixed number of items in the registers of one plane, whatever its width.
///
/// Each lane holds [`rows`](Self::rows) consecutive items. Every unit of the plane must make the
/// same calls, with the same arguments, except for `get` and `set`.
pub struct PlaneTile<T>(OnDevice<T>);

/// Up to a fixed number of items in the shared memory of one cube.
///
/// Every unit of the cube must make the same calls, with the same arguments, except for indexing
/// and searching. Those calls synchronise the cube. After `tile[i] = x`, other units see the item
/// only after one of them or `sync_cube()`.
pub struct CubeTile<T>(OnDevice<T>);

handle!([T] PlaneTile<T> => Registers);
handle!([T] CubeTile<T> => (Staged, u32));

fn in_registers(items: &Port, capacity: usize) -> Registers {
    let (len, capacity) = checked_size(items.len, capacity, MAX_PLANE_ITEMS);
    let tile = Registers::new(&items.kinds, len, capacity);
    tile.load(items);
    tile
}

fn in_shared_memory(items: &Port, capacity: usize) -> (Staged, u32) {
    let (len, capacity) = checked_size(items.len, capacity, MAX_CUBE_ITEMS);
    let units = cube_units();
    let shape = Shape { units, items: capacity.div_ceil(units).max(1), residents: 1, ahead: 0 };
    // In a loop, other units may still be reading the previous iteration's items.
    sync_cube();
    (Staged::load(&Tile::new(lit(0), len.into(), shape), items), capacity)
}

fn port((tile, _): (Staged, u32)) -> Port {
    let sink = tile.clone();
    Port::new(tile.tile.live.into(), tile.kinds.clone())
        .reading(move |i| tile.get(i.low()))
        .writing(move |i, item| sink.set(i.low(), item))
}

macro_rules! constructors {
    ($($Tile:ident $make:ident),*) => {$(
        impl<T: CubeValue> $Tile<T> {
            /// `len` items that are zero. `capacity` is known when the kernel is built, and a `len`
            /// above it is cut, and an error.
            pub fn new(len: usize, capacity: usize) -> Self {
                let _ = (len, capacity);
                only_in_kernels()
            }

            /// A copy of `items`. `capacity` is as for [`Self::new`].
            pub fn load(items: impl Readable<T>, capacity: usize) -> Self {
                let _ = (items, capacity);
                only_in_kernels()
            }

            expansion!(__expand_new [] [] (len: usize, capacity: Fixed) -> Self {
                let zero = Value::zero(&T::LAYOUT.kinds());
                $make(&Port::new(position(len), zero.kinds()).reading(move |_| zero), capacity)
            });

            expansion!(__expand_load [] [] (items: Input<T>, capacity: Fixed) -> Self { $make(&items, capacity) });
        }
    )*};
}
constructors!(PlaneTile in_registers, CubeTile in_shared_memory);

cube_methods! {
    impl[T: CubeValue] PlaneTile<T> {
        /// How many items it has.
        fn len[](tile: &Self) -> usize {
            tile.len.cast()
        }

        /// How many items each lane has room for. `#[unroll]` can take it.
        fn rows[](tile: &Self) -> usize {
            lit(tile.height() as usize)
        }

        /// The position in the tile of this lane's item in `row`. It may be past the length.
        fn position[](tile: &Self, row: usize) -> usize {
            tile.position(narrow(row)).cast()
        }

        /// This lane's item in `row`.
        fn get[](tile: &Self, row: usize) -> T {
            Val::from_value(tile.get(narrow(row)))
        }

        /// Replaces this lane's item in `row`.
        fn set[](tile: &mut Self, row: usize, item: T) -> () {
            tile.set(narrow(row), item.value());
            lit(())
        }

        /// Writes the items to the start of `out`. Any that pass its end are an error.
        fn store[](tile: &Self, out: Output<T> as impl Writable<T>) -> () {
            tile.store(&out);
            lit(())
        }

        /// Sorts the items with a bitonic network. It is stable, and compares only real items.
        fn sort[](tile: &mut Self, order: Comparator<T> as impl Order<T>) -> () {
            tile.sort(&order, &[]);
            lit(())
        }

        /// [`Self::sort`] that moves each of `values` with its key. Both tiles must have the same
        /// length and capacity.
        fn sort_by_key[V: CubeValue](tile: &mut Self, values: PlaneTile<V> as &mut PlaneTile<V>, order: Comparator<T> as impl Order<T>) -> () {
            if check_same_size((tile.len, tile.capacity), (values.len, values.capacity)) {
                tile.sort(&order, &[&values]);
            }
            lit(())
        }
    }
}

cube_methods! {
    impl[T: CubeValue] CubeTile<T> {
        /// How many items it has.
        fn len[](tile: &Self) -> usize {
            tile.0.tile.live.cast()
        }

        /// The items from `start` to `end`, to search or to load. See [`Items::slice`].
        fn slice[](tile: &Self, start: usize, end: usize) -> Input<T> {
            port(tile).slice_checked(position(start), position(end))
        }

        /// Writes the items to the start of `out`. Any that pass its end are an error.
        fn store[](tile: &Self, out: Output<T> as impl Writable<T>) -> () {
            sync_cube();
            tile.0.store(&out.clone().writing(move |i, item| out.write_checked(i, item)));
            sync_cube();
            lit(())
        }

        /// Sorts the items with a bitonic network. It is stable, and compares only real items.
        fn sort[](tile: &mut Self, order: Comparator<T> as impl Order<T>) -> () {
            sync_cube();
            tile.0.sort(&order, &[]);
            lit(())
        }

        /// [`Self::sort`] that moves each of `values` with its key. Both tiles must have the same
        /// length and capacity.
        fn sort_by_key[V: CubeValue](tile: &mut Self, values: CubeTile<V> as &mut CubeTile<V>, order: Comparator<T> as impl Order<T>) -> () {
            if check_same_size((tile.0.tile.live, tile.1), (values.0.tile.live, values.1)) {
                sync_cube();
                tile.0.sort(&order, &[&values.0]);
            }
            lit(())
        }
    }
}

/// Where a tile can be stored: a `&mut` to an [`Output`] or an [`InOut`](super::InOut).
pub trait Writable<T> {}

impl<T, const R: bool> Writable<T> for &mut Items<T, R, true> {}

impl<T> ops::Index<usize> for CubeTile<T> {
    type Output = T;

    fn index(&self, _: usize) -> &T {
        self.0.never()
    }
}

impl<T> ops::IndexMut<usize> for CubeTile<T> {
    fn index_mut(&mut self, _: usize) -> &mut T {
        self.0.never()
    }
}

impl<T: CubeValue> Handle<CubeTile<T>> {
    expansion!(expand_index [] [&self,] (index: usize) -> T {
        Val::from_value(port(self.open()).read_checked(position(index)))
    });

    expansion!(expand_index_mut [] [&self,] (index: usize, item: T) -> () {
        port(self.open()).write_checked(position(index), item.value());
        lit(())
    });
}

impl<T: 'static> From<Handle<CubeTile<T>>> for Handle<Input<T>> {
    fn from(tile: Handle<CubeTile<T>>) -> Self {
        Self::lazy(move || port(tile.open()))
    }
}
