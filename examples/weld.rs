//! Turns a soup of triangles into distinct vertices and an index for each corner.

use impel::prelude::*;

const SIDE: u32 = 100;

/// A corner of a grid of squares, each of which is two triangles.
#[impel::functor]
fn corner(i: u32) -> [f32; 2] {
    let (square, [dx, dy]) =
        (i / 6, [[0, 0], [1, 0], [0, 1], [1, 0], [1, 1], [0, 1]][i as usize % 6]);
    [(square % SIDE + dx) as f32 * 0.1, (square / SIDE + dy) as f32 * 0.1]
}

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let soup = gpu.collect(counter(0, 6 * (SIDE * SIDE) as usize).transform(corner))?;

    let mut sorted = soup.try_clone()?;
    gpu.sort(&mut sorted, Ascending)?;
    let vertices = gpu.unique(&sorted)?;
    let indices = gpu.lower_bound(&vertices, &soup, Ascending)?;

    println!("{} corners share {} vertices", indices.len(), vertices.len());
    assert_eq!(vertices.len() as u32, (SIDE + 1) * (SIDE + 1));
    assert!(gpu.equal(vertices.permute(&indices), &soup)?.read()?);
    Ok(())
}
