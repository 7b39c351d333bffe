//! A first look: views and a functor fused into a reduction, then a sort, a search and a scatter.

use impel::prelude::*;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?; // CUDA if present, else wgpu, else the CPU
    let x = gpu.upload(&[3.0f32, 1.0, 2.0])?; // DeviceVec<f32>
    let y = gpu.upload(&[1.0f32, 1.0, 1.0])?;

    // No temporary vector. A new value of `a` compiles nothing.
    let a = 2.0f32;
    let saxpy = functor!([a: f32] |(x, y): (f32, f32)| -> f32 { a * x + y });
    let sum = gpu.reduce((&x, &y).transform(saxpy), 0.0, Plus)?; // Scalar<f32>, no wait
    assert_eq!(sum.read()?, 15.0);

    let mut keys = gpu.upload(&[30u32, 10, 20, 10])?;
    let mut order = gpu.collect(counter(0u32, 4))?;
    gpu.sort_by_key(&mut keys, &mut order, Ascending)?; // stable
    assert_eq!(order.to_vec()?, [1, 3, 2, 0]);

    let ranks = gpu.lower_bound(&keys, counter(19u32, 3), Ascending)?;
    assert_eq!(ranks.to_vec()?, [2, 2, 3]);

    let mut back = gpu.collect(constant(0.0f32, 4))?;
    gpu.copy(x.permute(order.slice(2..)), back.slice_mut(..2).rev())?;
    assert_eq!(back.to_vec()?, [3.0, 2.0, 0.0, 0.0]);
    Ok(())
}
