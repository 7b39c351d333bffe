//! A tour of the views. None of them stores anything: each fuses into the call that consumes it.

use impel::prelude::*;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let x = gpu.upload(&[10i32, 11, 12, 13, 14, 15])?;

    // Sources, and adaptors that pick items.
    assert_eq!(gpu.collect(counter(5i32, 2).chain(constant(0, 2)))?.to_vec()?, [5, 6, 0, 0]);
    assert_eq!(gpu.collect(x.slice(1..).step_by(2).rev())?.to_vec()?, [15, 13, 11]);
    assert_eq!(gpu.collect(x.pitched(2, 3))?.to_vec()?, [10, 11, 13, 14]);
    assert_eq!(gpu.collect(x.permute(&gpu.upload(&[5u32, 0, 5])?))?.to_vec()?, [15, 10, 15]);

    // A tuple is a zip, and a view of tuples collects to a tuple of vectors.
    assert_eq!(gpu.collect((&x, x.rev()).transform(Minus))?.to_vec()?, [-5, -3, -1, 1, 3, 5]);
    let (positions, items) = gpu.collect(x.slice(4..).enumerate())?;
    assert_eq!((positions.to_vec()?, items.to_vec()?), (vec![0, 1], vec![14, 15]));

    // Most adaptors write too.
    let mut y = x.try_clone()?;
    gpu.sort(y.slice_mut(..3), Descending)?;
    gpu.copy(counter(1, 3), y.slice_mut(3..).rev().transform_output(Negate))?;
    assert_eq!(y.to_vec()?, [12, 11, 10, -3, -2, -1]);

    // A length that only the device knows goes from call to call with no wait.
    let odd = gpu.copy_if_into(&x, functor!(|x: i32| x % 2 == 1), &mut y)?;
    assert_eq!(gpu.reduce(y.slice(..&odd), 0, Plus)?.read()?, 11 + 13 + 15);
    println!("every view gave what it should");
    Ok(())
}
