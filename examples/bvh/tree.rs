//! A linear BVH: a binary radix tree over sorted Morton codes (Karras, "Maximizing Parallelism in the
//! Construction of BVHs, Octrees, and k-d Trees", 2012).

use glam::{UVec3, Vec3};
use impel::prelude::*;

use crate::geometry::{Bounds, Ray, Sphere};

#[derive(Clone, Copy, Element)]
pub enum Child {
    /// The position of an inner node.
    Inner(u32),
    /// The position of a sphere.
    Leaf(u32),
}

/// An inner node. The first is the root.
#[derive(Clone, Copy, Element)]
pub struct Node {
    bounds: Bounds,
    children: [Child; 2],
}

/// A 10-bit number with two zeros between each bit and the next.
const SPREAD: [u32; 1024] = {
    let mut table = [0; 1024];
    let mut n = 1;
    while n < 1024 {
        table[n] = table[n / 2] << 3 | n as u32 & 1;
        n += 1;
    }
    table
};

#[impel::functor]
fn morton_code(point: Vec3, scene: &Bounds) -> u32 {
    let cell =
        ((point - scene.min) / (scene.max - scene.min) * 1024.0).as_uvec3().min(UVec3::splat(1023));
    SPREAD[cell.x as usize] << 2 | SPREAD[cell.y as usize] << 1 | SPREAD[cell.z as usize]
}

/// How many leading bits two leaves' codes share, if both exist. Positions break ties.
#[impel::functor]
fn shared_bits(codes: &[u32], a: i32, b: i32) -> Option<u32> {
    let differences = codes[a as usize] ^ codes.get(b as usize)?;
    Some(differences.leading_zeros() + if differences == 0 { (a ^ b).leading_zeros() } else { 0 })
}

/// The largest number of steps for which `holds`, which holds for none and fails from some number on.
#[impel::functor]
fn last_step(holds: impl Fn(i32) -> bool) -> i32 {
    let mut stride = 1;
    while holds(stride) {
        stride *= 2;
    }
    let mut steps = 0;
    while stride > 1 {
        stride /= 2;
        if holds(steps + stride) {
            steps += stride;
        }
    }
    steps
}

/// The children of inner node `node`, and the start and the end of the leaves below it.
#[impel::functor]
fn split(codes: &[u32], node: i32) -> ([Child; 2], u32, u32) {
    let likeness = |other: i32| shared_bits(codes, node, other).map_or(-1, |bits| bits as i32);
    let direction = (likeness(node + 1) - likeness(node - 1)).signum();
    let reach =
        |least: i32| direction * last_step(|steps| likeness(node + direction * steps) > least);
    let far_end = node + reach(likeness(node - direction));
    let middle = node + reach(likeness(far_end)) + direction.min(0);
    let (first, last) = (node.min(far_end), node.max(far_end));
    let child = |at: i32, end: i32| {
        if at == end { Child::Leaf(at as u32) } else { Child::Inner(at as u32) }
    };
    ([child(middle, first), child(middle + 1, last)], first as u32, last as u32 + 1)
}

/// Sorts `spheres`, of which there are at least two, and returns the inner nodes of their tree.
pub fn build(gpu: &Device, spheres: &mut DeviceVec<Sphere>) -> impel::Result<DeviceVec<Node>> {
    let bounds_of = functor!(|sphere: Sphere| sphere.bounds());
    let union = functor!(|a: Bounds, b: Bounds| a.union(b));
    let scene = gpu.reduce(spheres.transform(bounds_of), Bounds::EMPTY, union)?;
    let code_of =
        functor!([scene: &Scalar<Bounds>] |sphere: Sphere| morton_code(sphere.centre, &scene));
    let mut codes = gpu.collect(spheres.transform(code_of))?;
    gpu.sort_by_key(&mut codes, &mut *spheres, Ascending)?;

    let split_node = functor!([codes: [u32]] |node: i32| split(codes, node));
    let (children, starts, ends) =
        gpu.collect(counter(0, spheres.len() - 1).transform(split_node))?;
    let boxes = gpu.segmented_reduce(
        spheres.transform(bounds_of),
        spans(&starts, &ends),
        Bounds::EMPTY,
        union,
    )?;
    let node = functor!(|bounds: Bounds, children: [Child; 2]| Node { bounds, children });
    gpu.collect((&boxes, &children).transform(node))
}

/// The position of the first sphere that `ray` meets, and how far away that is.
#[impel::functor]
pub fn trace(nodes: &[Node], spheres: &[Sphere], ray: Ray) -> Option<(u32, f32)> {
    let mut nearest: Option<(u32, f32)> = None;
    // A code and a position have 62 bits between them, and each level of the tree takes one.
    let mut stack = [0; 64];
    let mut len = 1;
    while len > 0 {
        len -= 1;
        let node = &nodes[stack[len] as usize];
        if !node.bounds.is_hit(&ray, nearest.map_or(f32::INFINITY, |(_, distance)| distance)) {
            continue;
        }
        for child in node.children {
            match child {
                Child::Inner(position) => {
                    stack[len] = position;
                    len += 1;
                }
                Child::Leaf(position) => {
                    if let Some(distance) = spheres[position as usize].hit(&ray)
                        && nearest.is_none_or(|(_, least)| distance < least)
                    {
                        nearest = Some((position, distance));
                    }
                }
            }
        }
    }
    nearest
}
