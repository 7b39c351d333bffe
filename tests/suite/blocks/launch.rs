//! Users' kernels and users' views.

use impel::Error;
use impel::kernel::prelude::*;
use impel::prelude::*;

use crate::common::*;

#[cube]
fn scale(
    x: &Input<f32>,
    y: &mut InOut<f32>,
    a: f32,
    f: Function<f32, f32>,
    order: Comparator<f32>,
    #[comptime] negate: bool,
) {
    for i in range_stepped(ABSOLUTE_POS, x.len(), CUBE_COUNT * CUBE_DIM as usize) {
        if order.is_before(x[i], y[i]) {
            y[i] = f.call(x[i]) * a;
        }
        if negate {
            y[i] = -y[i];
        }
    }
}

#[test]
fn every_sort_of_argument_arrives_and_only_comptime_values_compile() {
    let gpu = gpu();
    for (a, shift, negate, compiles) in
        [(2.0f32, 1.0f32, false, 1), (3.0, 5.0, false, 0), (3.0, 5.0, true, 1)]
    {
        let mut y = gpu.upload(&[500.0f32; 1_000]).unwrap();
        let (before, f) = (gpu.statistics().compiles, functor!([shift: f32] |x: f32| x + shift));
        gpu.launch(
            3,
            64,
            scale::expand,
            (counter(0.0f32, 1_000), (&mut y).rev(), a, f, Descending, negate),
        )
        .unwrap();
        assert_eq!(gpu.statistics().compiles - before, compiles);
        let expect = |x: u16| {
            (if x > 500 { (f32::from(x) + shift) * a } else { 500.0 })
                * if negate { -1.0 } else { 1.0 }
        };
        assert_same(&y.to_vec().unwrap(), &(0..1_000).rev().map(expect).collect::<Vec<_>>());
    }
}

#[cube]
fn reach(which: u32, at: usize, x: &mut InOut<u32>) {
    let (mut shared, mut local) = (SharedMemory::<u32>::new(4usize), Array::<u32>::new(4usize));
    if UNIT_POS == 0 {
        for i in 0..4usize {
            shared[i] = 7;
            local[i] = 7;
        }
        match which {
            0 => x[at] = 7,
            1 => x[3] = x[at] + 7,
            2 => shared[at] = 7,
            3 => x[3] = shared[at],
            4 => x[3] = local[at],
            _ => x[3] = x.slice(0usize, at).len() as u32 + 4,
        }
        x[0] = shared[0] + local[0] - 14;
    }
}

#[test]
fn no_subscript_leaves_its_memory() {
    let gpu = gpu();
    for which in 0..6u32 {
        for (at, outcome) in
            [(3usize, Ok(())), (5, Err(Error::OutOfBounds)), (1 << 30, Err(Error::OutOfBounds))]
        {
            let mut x = zeros::<u32>(&gpu, 6);
            gpu.launch(1, 32, reach::expand, (which, at, x.slice_mut(..4))).unwrap();
            assert_eq!(gpu.sync(), outcome, "access {which} at {at}");
            assert_eq!(x.to_vec().unwrap()[4..], [0, 0]);
        }
    }
    gpu.launch(1, 32, reach::expand, (0u32, 1usize << 32, &mut zeros::<u32>(&gpu, 4))).unwrap();
    assert_eq!(gpu.sync(), Err(Error::OutOfBounds));
}

#[cube]
fn hoard(x: &Input<u32>, out: &mut Output<u32>, #[comptime] words: usize) {
    let mut shared = SharedMemory::<u32>::new(words);
    shared[UNIT_POS as usize] = x[0];
    out[0] = shared[UNIT_POS as usize];
}

#[test]
fn a_launch_past_a_limit_is_an_error_and_no_cubes_is_no_work() {
    let (gpu, other) = (gpu(), gpu());
    let mut out = gpu.upload(&[9u32]).unwrap();
    let foreign = other.upload(&[1u32]).unwrap();
    assert_eq!(
        gpu.launch(1, 32, hoard::expand, (&foreign, &mut out, 32usize)),
        Err(Error::WrongDevice)
    );
    let mut launch = |cubes, units, len, words: usize| {
        gpu.launch(cubes, units, hoard::expand, (constant(1u32, len), &mut out, words))
    };
    let what = |result| match result {
        Err(Error::TooLarge { what, .. }) => what,
        other => panic!("{other:?}"),
    };
    assert_eq!(what(launch(1, 1 << 12, 1, 32)), "units in a cube");
    assert_eq!(what(launch(1 << 31, 32, 1, 32)), "cubes in one launch");
    assert_eq!(what(launch(1, 32, 1, 1 << 20)), "bytes of shared memory");
    assert_eq!(what(launch(1, 32, 1 << 32, 32)), "items for a kernel's 32-bit `usize`");
    assert_eq!(
        launch(1, 48, 1, 64).unwrap_err().to_string(),
        "a cube's units must be a positive multiple of 32, not 48"
    );
    assert_eq!((launch(0, 32, 1, 32), out.to_vec().unwrap()), (Ok(()), vec![9]));
}

#[derive(Clone, Copy, View)]
struct Transposed<'a, T: Element> {
    matrix: &'a DeviceVec<T>,
    rows: u32,
}

impl<T: Element> DefineView for Transposed<'_, T> {
    type Item = T;

    fn define(&self) -> impel::Result<impl View<Item = T>> {
        let (Self { matrix, rows }, len) = (*self, self.matrix.len());
        if !len.is_multiple_of(rows as usize) {
            return Err(Error::InvalidArgument("ragged".into()));
        }
        let columns = len as u32 / rows;
        let source = functor!([rows: u32, columns: u32] |i: u32| i % rows * columns + i / rows);
        Ok(matrix.permute(counter(0, len).transform(source)))
    }
}

#[test]
fn a_type_of_ones_own_is_a_view_like_any_other() {
    let gpu = gpu();
    let (matrix, mut out) = (gpu.upload(&[1u32, 2, 3, 4, 5, 6]).unwrap(), zeros::<u32>(&gpu, 1));
    let view = Transposed { matrix: &matrix, rows: 2 };
    assert_eq!(
        gpu.inclusive_scan(view.rev(), Plus).unwrap().to_vec().unwrap(),
        [6, 9, 14, 16, 20, 21]
    );
    assert_eq!(functor!([view: [u32]] |i: u32| view[i]).call(1), 4);
    gpu.launch(1, 32, hoard::expand, (view.slice(3..), &mut out, 32usize)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [5]);
    assert_eq!(gpu.collect(Transposed { rows: 4, ..view }).unwrap_err().to_string(), "ragged");
}
