//! `y = a * x + y`, in one kernel that a new `a` does not compile again.

use impel::prelude::*;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let x = gpu.collect(counter(0.0f32, 1_000))?;
    let mut y = gpu.collect(constant(1.0f32, 1_000))?;
    for a in [2.0f32, 0.5] {
        gpu.update(&x, &mut y, functor!([a: f32] |x: f32, y: f32| a * x + y))?;
    }
    assert!((0..).zip(y.to_vec()?).all(|(i, y)| y == 2.5 * i as f32 + 1.0));
    println!("y is 2.5 x + 1");
    Ok(())
}
