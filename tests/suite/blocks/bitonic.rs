use std::cmp::Ordering;
use std::fmt::Debug;

use impel::Error;
use impel::kernel::prelude::*;
use impel::prelude::*;

use crate::common::*;

/// Each plane sorts one segment.
#[cube]
fn sort_in_planes<K: CubeValue>(
    keys: &mut InOut<K>,
    values: &mut InOut<u32>,
    offsets: &Input<usize>,
    order: Comparator<K>,
    #[comptime] capacity: usize,
) {
    let last = offsets.len() - 1;
    let segment = (CUBE_POS * CUBE_DIM as usize + unit_position()) / plane_width();
    let (start, end) = (offsets[segment.min(last)], offsets[(segment + 1).min(last)]);
    let mut key_tile = PlaneTile::<K>::load(&keys.slice(start, end), capacity);
    let mut value_tile = PlaneTile::<u32>::load(&values.slice(start, end), capacity);
    key_tile.sort_by_key::<u32>(&mut value_tile, order);
    key_tile.store(&mut keys.slice(start, end));
    value_tile.store(&mut values.slice(start, end));
}

/// Each cube sorts every third segment, so its shared memory is used again and again.
#[cube]
fn sort_in_cubes<K: CubeValue>(
    keys: &mut InOut<K>,
    values: &mut InOut<u32>,
    offsets: &Input<usize>,
    order: Comparator<K>,
    #[comptime] capacity: usize,
) {
    for segment in range_stepped(CUBE_POS, offsets.len() - 1, CUBE_COUNT) {
        let (start, end) = (offsets[segment], offsets[segment + 1]);
        let mut key_tile = CubeTile::<K>::load(&keys.slice(start, end), capacity);
        let mut value_tile = CubeTile::<u32>::load(&values.slice(start, end), capacity);
        key_tile.sort_by_key::<u32>(&mut value_tile, order);
        key_tile.store(&mut keys.slice(start, end));
        value_tile.store(&mut values.slice(start, end));
    }
}

#[derive(Clone, Copy)]
enum Across {
    Planes,
    Cubes(u32),
}

/// Sorts a segment of every length up to `capacity`, and compares with `std`'s stable sort.
fn check<K: CubeValue, V: PartialEq + Debug>(
    gpu: &Device,
    (across, capacity): (Across, usize),
    make: impl Fn(u64) -> K,
    order: impl Order<K>,
    compare: impl Fn(&K, &K) -> Ordering,
    view: impl Fn(K) -> V,
) {
    let offsets: Vec<usize> = (0..capacity + 2).map(|n| n * n.saturating_sub(1) / 2).collect();
    let data = random(offsets[capacity + 1], 1, make);
    let mut expected: Vec<u32> = (0..data.len() as u32).collect();
    for ends in offsets.windows(2) {
        expected[ends[0]..ends[1]].sort_by(|&a, &b| compare(&data[a as usize], &data[b as usize]));
    }
    let (mut keys, mut values) =
        (gpu.upload(&data).unwrap(), gpu.collect(counter(0u32, data.len())).unwrap());
    let arguments = (&mut keys, &mut values, &gpu.upload(&offsets).unwrap(), order, capacity);
    match across {
        Across::Planes => gpu.launch(capacity / 2 + 1, 64, sort_in_planes::expand::<K>, arguments),
        Across::Cubes(units) => gpu.launch(3, units, sort_in_cubes::expand::<K>, arguments),
    }
    .unwrap();
    assert_same(&values.to_vec().unwrap(), &expected);
    let found: Vec<V> = keys.to_vec().unwrap().into_iter().map(&view).collect();
    assert_same(&found, &expected.iter().map(|&i| view(data[i as usize])).collect::<Vec<_>>());
}

fn floats(a: &f32, b: &f32) -> Ordering {
    float_order((*a).into(), (*b).into())
}

#[test]
fn planes_of_every_width_sort_every_count() {
    for gpu in gpus_of_every_plane_width() {
        // With no planes, one unit runs the whole network.
        let capacity = if gpu.capabilities().plane_width.is_some() { 64 } else { 16 };
        check(&gpu, (Across::Planes, capacity), awkward_f32, Ascending, floats, f32::to_bits);
        check(&gpu, (Across::Planes, 11), |x| u32::MAX - x as u32 % 3, Ascending, u32::cmp, |x| x);
    }
}

#[test]
fn cubes_sort_every_count_at_every_plane_width() {
    for gpu in gpus_of_every_plane_width() {
        check(
            &gpu,
            (Across::Cubes(96), 270),
            awkward_f32,
            Descending,
            |a, b| floats(b, a),
            f32::to_bits,
        );
    }
    check(&gpu(), (Across::Cubes(128), 70), |_| u32::MAX, Ascending, u32::cmp, |x| x);
}

#[test]
fn a_key_functor_sees_only_real_items() {
    let gpu = gpu();
    let table = gpu.upload(&[5i64, -1, 5, 1 << 40]).unwrap();
    let order = Descending.on(functor!([table: [i64]] |i: u32, flag: bool| (flag, table[i - 1])));
    let key = |&(i, flag): &(u32, bool)| (flag, [5i64, -1, 5, 1 << 40][i as usize - 1]);
    for shape in [(Across::Planes, 40), (Across::Cubes(32), 100)] {
        check(
            &gpu,
            shape,
            |x| (x as u32 % 4 + 1, x & 8 == 0),
            order,
            |a, b| key(b).cmp(&key(a)),
            |x| x,
        );
    }
}

#[cube]
fn fill_and_sort(from_plane: &mut Output<u32>, from_cube: &mut Output<u32>) {
    let mut plane = PlaneTile::<u32>::new(10usize, 12usize);
    #[unroll]
    for row in 0..plane.rows() {
        plane.set(row, plane.get(row) + plane.position(row) as u32 * 7 % 10);
    }
    plane.sort(Descending);
    if unit_position() < plane_width() {
        plane.store(from_plane);
    }
    let mut cube = CubeTile::<u32>::new(plane.len(), 12usize);
    if unit_position() < cube.len() {
        cube[unit_position()] = cube[unit_position()] + unit_position() as u32 * 3 % 10;
    }
    cube.sort(Ascending);
    cube.store(from_cube);
}

#[test]
fn tiles_can_be_filled_by_hand() {
    for gpu in gpus_of_every_plane_width() {
        let (mut a, mut b) = (zeros::<u32>(&gpu, 10), zeros::<u32>(&gpu, 10));
        gpu.launch(1, 32, fill_and_sort::expand, (&mut a, (&mut b).rev())).unwrap();
        let expected: Vec<u32> = (0..10).rev().collect();
        assert_eq!((a.to_vec().unwrap(), b.to_vec().unwrap()), (expected.clone(), expected));
    }
}

#[test]
fn more_items_than_the_capacity_is_an_error_and_none_is_lost() {
    let gpu = gpu();
    let offsets = gpu.upload(&[0usize, 4]).unwrap();
    for kernel in 0..2 {
        let (mut keys, mut values) = (gpu.upload(&[3u32, 2, 1, 0]).unwrap(), zeros::<u32>(&gpu, 4));
        let mut sort = |capacity: usize| {
            let arguments = (&mut keys, &mut values, &offsets, Ascending, capacity);
            match kernel {
                0 => gpu.launch(1, 32, sort_in_planes::expand::<u32>, arguments),
                _ => gpu.launch(1, 32, sort_in_cubes::expand::<u32>, arguments),
            }
        };
        assert!(matches!(sort(60_000), Err(Error::TooLarge { .. })));
        assert_eq!(sort(3).and_then(|()| gpu.sync()), Err(Error::OutOfBounds));
        assert_eq!(keys.to_vec().unwrap(), [1, 2, 3, 0]);
    }
}
