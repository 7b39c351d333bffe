//! Rays, spheres and boxes. All of this is plain Rust on the host too.

use glam::Vec3;
use impel::prelude::*;

#[derive(Clone, Copy, Element)]
pub struct Ray {
    pub origin: Vec3,
    /// Its length is 1.
    pub direction: Vec3,
}

#[derive(Clone, Copy, Element)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
}

#[derive(Clone, Copy, Element)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

#[impel::functor]
impl Sphere {
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.centre - self.radius, max: self.centre + self.radius }
    }

    /// How far along `ray` it enters the sphere, if it does.
    pub fn hit(&self, ray: &Ray) -> Option<f32> {
        let to_centre = self.centre - ray.origin;
        let nearest = to_centre.dot(ray.direction);
        let miss = to_centre - nearest * ray.direction;
        let half_chord_squared = self.radius * self.radius - miss.length_squared();
        (half_chord_squared >= 0.0)
            .then(|| nearest - half_chord_squared.sqrt())
            .filter(|&t| t > 0.0)
    }
}

#[impel::functor]
impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether `ray` passes through the box before it has gone `limit`.
    pub fn is_hit(&self, ray: &Ray, limit: f32) -> bool {
        let to_min = (self.min - ray.origin) / ray.direction;
        let to_max = (self.max - ray.origin) / ray.direction;
        let entry = to_min.min(to_max).max_element().max(0.0);
        let exit = to_min.max(to_max).min_element().min(limit);
        // The margin keeps rounding from losing a ray that grazes a sphere.
        entry <= exit * 1.0001
    }
}
