use impel::kernel::prelude::*;
use impel::prelude::*;

use crate::common::*;

/// A reduction and both scans, across the plane and then across the cube.
type Results = (Affine, Affine, Affine, Affine, Affine, Affine);

/// Takes every count of units in turn.
#[cube]
fn fold_across(
    values: &Input<Affine>,
    init: Affine,
    op: Function<(Affine, Affine), Affine>,
    out: &mut Output<Results>,
) {
    let (unit, units) = (unit_position(), CUBE_DIM as usize);
    for count in 0..units + 2 {
        let (x, lanes) = (values[unit], count % (plane_width() + 2));
        out[count * units + unit] = (
            plane_reduce::<Affine>(x, lanes, init, op),
            plane_inclusive_scan::<Affine>(x, lanes, op),
            plane_exclusive_scan::<Affine>(x, lanes, init, op),
            cube_reduce::<Affine>(x, count, init, op),
            cube_inclusive_scan::<Affine>(x, count, compose),
            cube_exclusive_scan::<Affine>(x, count, init, op),
        );
    }
}

/// What unit `unit` of those with `values` should get.
fn expect(values: &[Affine], unit: usize, count: usize, init: Affine) -> [Affine; 3] {
    let fold = |first: Affine, rest: &[Affine]| rest.iter().copied().fold(first, *compose);
    let total = fold(init, &values[..count.min(values.len())]);
    match unit < count {
        true => [total, fold(values[0], &values[1..=unit]), fold(init, &values[..unit])],
        false => [total, values[unit], init],
    }
}

#[test]
fn any_count_of_units_folds_in_order_at_every_plane_width() {
    let (units, init) = (96, affine(77 << 40));
    let values = random(units, 1, affine);
    for gpu in gpus_of_every_plane_width() {
        let width = gpu.capabilities().plane_width.map_or(1, |width| width.min(32) as usize);
        let results = |at: usize| {
            let (count, unit) = (at / units, at % units);
            let plane = &values[unit - unit % width..][..width];
            let [a, b, c] = expect(plane, unit % width, count % (width + 2), init);
            let [d, e, f] = expect(&values, unit, count, init);
            (a, b, c, d, e, f)
        };
        let expected: Vec<Results> = (0..units * (units + 2)).map(results).collect();
        let mut out = zeros::<Results>(&gpu, expected.len());
        let arguments = (&gpu.upload(&values).unwrap(), init, compose, &mut out);
        gpu.launch(1, units as u32, fold_across::expand, arguments).unwrap();
        assert_same(&out.to_vec().unwrap(), &expected);
    }
}

#[cube]
fn fold_three(op: Function<(u32, u32), u32>, out: &mut Output<(u32, u32, f32)>) {
    let (lane, unit) = (lane_position() as u32, unit_position() as u32);
    let most = cube_reduce::<f32>(unit as f32, CUBE_DIM as usize, -1.0f32, Maximum);
    out[unit_position()] = (
        plane_reduce::<u32>(lane, 3usize, 0u32, op),
        cube_reduce::<u32>(unit, 3usize, 0u32, op),
        most,
    );
}

#[test]
fn an_operator_sees_only_the_counted_units() {
    for gpu in gpus_of_every_plane_width() {
        let (table, mut out) = (counter(0u32, 3), zeros(&gpu, 64));
        let op = functor!([table: [u32]] |a: u32, b: u32| table[a].max(table[b]));
        gpu.launch(1, 64, fold_three::expand, (op, &mut out)).unwrap();
        let in_plane = if gpu.capabilities().plane_width.is_some() { 2 } else { 0 };
        assert_eq!(out.to_vec().unwrap(), [(in_plane, 2, 63.0); 64]);
    }
}
