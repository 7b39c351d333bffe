//! Estimates pi from ten million random points, none of which is ever stored.

use impel::prelude::*;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    const POINTS: usize = 10_000_000;
    let points = (uniform(0.0f32..1.0, POINTS, 1), uniform(0.0f32..1.0, POINTS, 2));
    let inside = gpu.count_if(points, functor!(|x: f32, y: f32| x * x + y * y < 1.0))?.read()?;
    let estimate = 4.0 * inside as f64 / POINTS as f64;
    println!("pi is about {estimate}");
    // The standard error is 0.0005.
    assert!((estimate - std::f64::consts::PI).abs() < 0.0025);
    Ok(())
}
