//! The methods of glam's quaternions.

use ::glam::Vec3A;
use impel_core::glam::{Quaternion, compose, join, map, rotate, scalars};
use impel_core::trace::{Val, lit, select};
use impel_core::{Element, Float};
use impel_macros::device_methods;

use super::{Scalar, inner, length, mix, normalized, number, scaled, sum};
use crate::lower::Argument;

/// The scalars of the rotation by `angle` about the `axis` of length 1.
pub(super) fn rotation<S: Float>(axis: &[Val<S>], angle: Val<S>) -> Vec<Val<S>> {
    let half = angle * number(0.5);
    let sine = half.sin();
    axis.iter().map(|&scalar| scalar * sine).chain([half.cos()]).collect()
}

/// The `position`th of the three axes.
pub(super) fn axis<S: Float>(position: usize) -> Vec<Val<S>> {
    (0..3).map(|n| number(if n == position { 1.0 } else { 0.0 })).collect()
}

fn conjugate<Q: Quaternion>(q: Val<Q>) -> Val<Q> {
    let scalars = scalars(q);
    join([-scalars[0], -scalars[1], -scalars[2], scalars[3]])
}

/// `end` or its negation, which is the same rotation, whichever is nearer to `start`.
fn nearer<Q: Quaternion>(start: Val<Q>, end: Val<Q>) -> Val<Q> {
    select(inner(start, end).lt(number(0.0)), map(end, |scalar| -scalar), end)
}

#[device_methods(QuaternionMethods)]
impl<Q: Quaternion> Q {
    fn from_xyzw(x: Scalar<Q>, y: Scalar<Q>, z: Scalar<Q>, w: Scalar<Q>) -> Val<Q> {
        join([x, y, z, w])
    }

    fn from_vec4(vector: Val<Q::Four>) -> Val<Q> {
        join([vector])
    }

    fn from_axis_angle(axis: Val<Q::Three>, angle: Scalar<Q>) -> Val<Q> {
        join(rotation(&scalars(axis), angle))
    }

    fn from_scaled_axis(vector: Val<Q::Three>) -> Val<Q> {
        let angle = length(vector);
        let axis =
            select(angle.eq(number(0.0)), lit(Q::Three::zeroed()), map(vector, |it| it / angle));
        join(rotation(&scalars(axis), angle))
    }

    fn from_rotation_x(angle: Scalar<Q>) -> Val<Q> {
        join(rotation(&axis(0), angle))
    }

    fn from_rotation_y(angle: Scalar<Q>) -> Val<Q> {
        join(rotation(&axis(1), angle))
    }

    fn from_rotation_z(angle: Scalar<Q>) -> Val<Q> {
        join(rotation(&axis(2), angle))
    }

    fn xyz(this: Val<Q>) -> Val<Q::Three> {
        join(scalars(this).into_iter().take(3))
    }

    fn conjugate(this: Val<Q>) -> Val<Q> {
        conjugate(this)
    }

    fn inverse(this: Val<Q>) -> Val<Q> {
        conjugate(this)
    }

    fn mul_quat(this: Val<Q>, other: Val<Q>) -> Val<Q> {
        join(compose(&scalars(this), &scalars(other)))
    }

    fn mul_vec3(this: Val<Q>, vector: Val<Q::Three>) -> Val<Q::Three> {
        join(rotate(&scalars(this), &scalars(vector)))
    }

    fn mul_vec3a(this: Val<Q>, vector: Val<Vec3A>) -> Val<Vec3A> {
        join(rotate(&scalars(this), &scalars(join::<Q::Three>([vector]))))
    }

    fn angle_between(this: Val<Q>, other: Val<Q>) -> Scalar<Q> {
        inner(this, other).abs().min(number(1.0)).acos() * number(2.0)
    }

    fn lerp(this: Val<Q>, end: Val<Q>, share: Scalar<Q>) -> Val<Q> {
        normalized(mix(this, nearer(this, end), share))
    }

    fn slerp(this: Val<Q>, end: Val<Q>, share: Scalar<Q>) -> Val<Q> {
        let end = nearer(this, end);
        let cosine = inner(this, end);
        let angle = cosine.acos();
        let from_start = scaled(this, (angle - angle * share).sin());
        let on_arc = normalized(sum(from_start, scaled(end, (angle * share).sin())));
        // Between rotations so close, the arc is a line, and its angle is all rounding.
        let is_short = cosine.gt(number(1.0) - lit(<Q::Scalar as num_traits::Float>::epsilon()));
        select(is_short, normalized(mix(this, end, share)), on_arc)
    }
}
