//! Builds a linear BVH of spheres, traces rays through it, and checks them against brute force.
//!
//! It shows functors with methods, enums, `Option`, helpers and glam, whose feature it needs.

mod geometry;
mod tree;

use geometry::{Ray, Sphere};
use glam::Vec3;
use impel::prelude::*;
use tree::{Node, trace};

const SPHERES: usize = 5000;
/// The image's side, in rays.
const SIDE: u32 = 64;

#[impel::functor]
fn camera_ray(pixel: u32) -> Ray {
    let on_screen = Vec3::new((pixel % SIDE) as f32, (pixel / SIDE) as f32, 0.0) / SIDE as f32;
    let origin = Vec3::new(0.4, 0.6, -2.0);
    Ray { origin, direction: (on_screen - origin).normalize() }
}

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let [x, y, z, size] = [1, 2, 3, 4].map(|seed| uniform(0.0..1.0f32, SPHERES, seed));
    let sphere = functor!(|x: f32, y: f32, z: f32, size: f32| Sphere {
        centre: Vec3::new(x, y, z),
        radius: 0.002 + 0.01 * size,
    });
    let mut spheres = gpu.collect((x, y, z, size).transform(sphere))?;
    let nodes = tree::build(&gpu, &mut spheres)?;

    let rays = gpu.collect(counter(0, (SIDE * SIDE) as usize).transform(camera_ray))?;
    let first_hit =
        functor!([nodes: [Node], spheres: [Sphere]] |ray: Ray| trace(nodes, spheres, ray));
    let hits = gpu.collect(rays.transform(first_hit))?.to_vec()?;

    let spheres = spheres.to_vec()?;
    for (ray, hit) in rays.to_vec()?.iter().zip(&hits) {
        let all = (0..).zip(&spheres).filter_map(|(position, it)| Some((position, it.hit(ray)?)));
        let expected = all.min_by(|a, b| a.1.total_cmp(&b.1));
        assert_eq!(hit.map(|hit| hit.0), expected.map(|hit| hit.0));
    }
    let count = hits.iter().flatten().count();
    println!("{count} of {} rays hit one of {SPHERES} spheres, as by brute force", hits.len());
    Ok(())
}
