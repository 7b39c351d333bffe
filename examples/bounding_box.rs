//! The bounding box of points, with built-in functors that work on arrays by component.

use impel::prelude::*;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let axis = |seed: u64| normal(0.0f32, 5.0, 100_000, seed);
    let points = gpu.collect(
        (axis(1), axis(2), axis(3)).transform(functor!(|x: f32, y: f32, z: f32| [x, y, z])),
    )?;
    let low = gpu.reduce(&points, [f32::INFINITY; 3], Minimum)?;
    let high = gpu.reduce(&points, [f32::NEG_INFINITY; 3], Maximum)?;
    let (low, high) = (low.read()?, high.read()?);
    println!("from {low:?} to {high:?}");

    let host = points.to_vec()?;
    let extreme = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| host.iter().map(|point| point[axis]).fold(host[0][axis], pick))
    };
    assert_eq!((low, high), (extreme(f32::min), extreme(f32::max)));
    Ok(())
}
