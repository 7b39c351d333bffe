//! glam's types: the device against glam itself, which is what a functor's host body calls.

use std::fmt::Debug;

use ::glam::*;
use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;
use crate::numbers::{agrees, agrees_by};

/// Whether the two print alike, but for numbers that differ by at most `tolerance`, in proportion if
/// they are above 1.
fn is_near(found: &impl Debug, expected: &impl Debug, tolerance: f64) -> bool {
    let [found, expected] = [format!("{found:?}"), format!("{expected:?}")];
    let words = |text: &'_ str| {
        text.split(|c: char| "()[]{},: ".contains(c)).map(str::to_owned).collect::<Vec<_>>()
    };
    let [found, expected] = [words(&found), words(&expected)];
    let agree = |(a, b): (&String, &String)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) if a.is_finite() => (a - b).abs() <= tolerance * b.abs().max(1.0),
        _ => a == b,
    };
    found.len() == expected.len() && found.iter().zip(&expected).all(agree)
}

/// The precision that the manual states for what needs only arithmetic and roots, and for the rest.
const ARITHMETIC: f64 = 1e-5;
const FUNCTIONS: f64 = 1e-3;

/// Numbers between 0.5 and 2 in size, so that nothing here is ill-conditioned.
fn scalar() -> impl Strategy<Value = f32> + Clone {
    (0.5..2.0f32, any::<bool>())
        .prop_map(|(size, is_negative)| if is_negative { -size } else { size })
}

fn scalars() -> impl Strategy<Value = [f32; 4]> + Clone {
    [scalar(), scalar(), scalar(), scalar()]
}

macro_rules! float_vectors {
    ($($name:ident $V:ident $S:ident),*) => {$(
        #[test]
        fn $name() {
            let vector = scalars().prop_map(|it| $V::from_slice(&it.map($S::from)));
            let arguments = (vector.clone(), vector, scalar().prop_map($S::from));
            agrees_by(arguments.clone(), functor!(|a: $V, b: $V, s: $S| {
                let mut changed = a;
                changed += b;
                changed *= s;
                changed[a.min_position()] = 9.0;
                changed.y = b[b.max_position()];
                let operators = (a + b, a - s, s * b, a / b, -a, changed, a == b.with_x(a.x), $V::splat(s) * $V::X);
                let masks = (a.cmplt(b), a.cmpge(b).any(), (a.cmpne(b) & !a.cmpgt(b)).bitmask(), $V::select(a.cmple(b), a, b));
                let extremes = (a.min(b), a.max(b), a.clamp(-$V::ONE, $V::ONE), a.min_element(), a.max_element());
                let rounded = (a.abs(), a.signum(), a.floor(), a.ceil(), a.round(), a.trunc(), a.copysign(b), a.saturate());
                (operators, masks, extremes, rounded, a.yx(), a.is_finite(), $V::from_array(a.to_array()), a.map(|x| x * s))
            }), |a, b| is_near(a, b, 0.0));
            agrees_by(arguments, functor!(|a: $V, b: $V, s: $S| {
                let sizes = (a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.element_sum(), a.element_product());
                let unit = b.normalize();
                let directions = (unit, unit.is_normalized(), a.try_normalize(), (a * 0.0).try_normalize(), (a * 0.0).normalize_or(b), a.normalize_or_zero());
                let mixes = (a.lerp(b, s), a.midpoint(b), a.project_onto(b), a.reject_from(b), a.reflect(unit), a.normalize().refract(unit, 0.7));
                let limits = (a.clamp_length(1.5, 2.0), a.clamp_length_max(2.0), a.clamp_length_min(2.0), a.abs_diff_eq(b, 2.0));
                (sizes, directions, mixes, limits, a.recip(), a.fract(), a.fract_gl(), a.mul_add(b, a))
            }), |a, b| is_near(a, b, ARITHMETIC));
            // Odd quarters over even ones, so that no quotient is near a whole number.
            let odd = [-9..9i8, -9..9, -9..9, -9..9].prop_map(|it| $V::from_slice(&it.map(|n| $S::from(2 * n + 1) / 4.0)));
            agrees_by((odd, prop::sample::select(&[-2.0, -0.5, 1.0, 1.5][..])), functor!(|a: $V, s: $S| {
                let mut changed = a;
                changed %= s;
                (a % s, a % $V::splat(s), a.x % $V::splat(s), changed)
            }), |a, b| is_near(a, b, ARITHMETIC));
        }
    )*};
}
float_vectors!(vec2 Vec2 f32, vec3 Vec3 f32, vec3a Vec3A f32, vec4 Vec4 f32, dvec3 DVec3 f64);

#[test]
fn extremes_treat_nans_as_glam_does() {
    let scalar = || prop_oneof![scalar(), Just(f32::NAN)];
    let vector = [scalar(), scalar(), scalar()].prop_map(Vec3::from_array);
    agrees(
        (vector.clone(), vector),
        functor!(|a: Vec3, b: Vec3| {
            let of_three = (a.min_element(), a.max_element(), a.min_position(), a.max_position());
            (of_three, a.xy().min_element(), a.xy().max_element(), a.min(b), a.max(b))
        }),
    );
}

#[test]
fn the_built_in_functors_take_vectors() {
    let gpu = gpu();
    // Small whole numbers, whose sums are exact in any order.
    let cell = |n: i32| IVec3::new(n % 7 - 3, n * 5 % 11, -(n % 13));
    let points: Vec<Vec3A> = (0..5000).map(|n| cell(n).as_vec3a()).collect();
    let uploaded = gpu.upload(&points).unwrap();

    let weighted = (&uploaded, constant(1u32, points.len()));
    let total = gpu.reduce(weighted, (Vec3A::ZERO, 0), Plus).unwrap().read().unwrap();
    assert_eq!(total, (points.iter().sum(), 5000));
    let low = gpu.reduce(&uploaded, Vec3A::MAX, Minimum).unwrap().read().unwrap();
    let high = gpu.reduce(&uploaded, Vec3A::MIN, Maximum).unwrap().read().unwrap();
    assert_eq!((low, high), (Vec3A::new(-3.0, 0.0, -12.0), Vec3A::new(3.0, 10.0, 0.0)));

    let bins: Vec<u32> = (0..5000).map(|n| n % 3).collect();
    let mut sums = gpu.zeros::<Vec3A>(3).unwrap();
    gpu.scatter_add(&uploaded, &gpu.upload(&bins).unwrap(), &mut sums).unwrap();
    let expected = [0, 1, 2].map(|bin| points[bin..].iter().step_by(3).sum::<Vec3A>());
    assert_eq!(sums.to_vec().unwrap(), expected);

    let cells = [any::<i32>(), any::<i32>(), any::<i32>()].prop_map(IVec3::from_array);
    agrees((cells.clone(), cells.clone()), Multiplies);
    agrees((cells.clone(), cells.clone()), Maximum);
    agrees(cells, Negate);
}

#[test]
fn vectors_change_their_length_and_type() {
    agrees_by(
        scalars().prop_map(Vec4::from_array),
        functor!(|v: Vec4| {
            let (three, two) = (v.truncate(), v.zw());
            let shapes = (
                three.extend(1.0),
                two.extend(v.x),
                Vec3A::from(three).truncate(),
                Vec3::from((two, 1.0)),
                v.wzyx(),
                three.zxy(),
            );
            let casts = (
                (three * 9.0).as_ivec3(),
                two.abs().as_uvec2().as_vec2(),
                three.to_vec3a(),
                <[f32; 3]>::from(three),
            );
            let products =
                (three.cross(v.yzw()), two.perp(), two.perp_dot(v.xy()), two.rotate(v.xy()));
            let angles = (
                Vec2::from_angle(v.x),
                two.to_angle(),
                three.angle_between(Vec3::new(v.w, 0.0, 3.0)),
            );
            (shapes, casts, products, angles, v.exp(), v.abs().powf(v.x), v.abs().ln(), v.sin())
        }),
        |a, b| is_near(a, b, FUNCTIONS),
    );
}

#[test]
fn integer_vectors() {
    let vector = [-99..99, -99..99, -99..99].prop_map(IVec3::from_array);
    agrees(
        (vector.clone(), vector),
        functor!(|a: IVec3, b: IVec3| {
            let odd = b | 1;
            let cells = a.abs().as_uvec3();
            let operators =
                (a * b - 3, a / odd, a % odd, a & b, !a ^ 5, a << 2u32, cells >> 1, 7 - a);
            let methods = (
                a.dot(b),
                a.cross(b),
                a.signum(),
                a.rem_euclid(odd),
                a.div_euclid(odd),
                a.min(b),
                a.cmpeq(b).all(),
            );
            (
                operators,
                methods,
                cells.wrapping_sub(UVec3::splat(50)),
                cells.saturating_sub(UVec3::ONE * 50),
                cells.max_element(),
            )
        }),
    );
}

#[test]
fn quaternions() {
    let quaternion = scalars().prop_map(|it| Quat::from_array(it).normalize());
    let arguments =
        (quaternion.clone(), quaternion, scalars().prop_map(|it| Vec3::from_slice(&it)));
    agrees_by(
        arguments.clone(),
        functor!(|p: Quat, q: Quat, v: Vec3| {
            let products = (
                p * q,
                p * v,
                p * Vec3A::from(v),
                p.mul_vec3(v),
                p.inverse().mul_quat(q),
                (p + q) * 0.5,
            );
            (
                products,
                p.dot(q),
                p.length(),
                p.xyz(),
                p.w,
                p.lerp(q, 0.25),
                Quat::from_xyzw(v.x, v.y, v.z, 1.0).normalize(),
            )
        }),
        |a, b| is_near(a, b, ARITHMETIC),
    );
    agrees_by(
        arguments,
        functor!(|p: Quat, q: Quat, v: Vec3| {
            let about_axes = (
                Quat::from_rotation_x(v.x),
                Quat::from_rotation_y(v.y),
                Quat::from_rotation_z(v.z),
            );
            let about_any = (
                Quat::from_axis_angle(v.normalize(), v.x),
                Quat::from_scaled_axis(v),
                Quat::from_scaled_axis(v * 0.0),
            );
            (about_axes, about_any, p.slerp(q, 0.3), p.slerp(p, 0.5), p.angle_between(q))
        }),
        |a, b| is_near(a, b, FUNCTIONS),
    );
}

macro_rules! matrices {
    ($($name:ident $M:ident $V:ident $S:ident),*) => {$(
        #[test]
        fn $name() {
            // A heavy diagonal keeps it far from singular.
            let matrix = [scalars(), scalars(), scalars(), scalars()]
                .prop_map(|it| $M::from_cols_slice(&it.concat().into_iter().map($S::from).collect::<Vec<_>>()) + $M::IDENTITY * 9.0);
            let vector = scalars().prop_map(|it| $V::from_slice(&it.map($S::from)));
            agrees_by((matrix.clone(), matrix, vector, 0..2usize), functor!(|a: $M, b: $M, v: $V, n: usize| {
                let mut changed = a;
                changed.y_axis.x = 5.0;
                changed *= 0.5;
                let operators = (a * b * 0.01, a * v, a + b, -a - 2.0 * b, changed, a == b, a == a);
                let inverses = (a.determinant() * 0.01, a.inverse(), a.try_inverse(), $M::ZERO.try_inverse(), (a * 0.0).inverse_or_zero());
                (operators, inverses, a.transpose(), a.col(n), a.row(n), $M::from_cols_array(&a.to_cols_array()))
            }), |a, b| is_near(a, b, ARITHMETIC));
        }
    )*};
}
matrices!(mat2 Mat2 Vec2 f32, mat3 Mat3 Vec3 f32, mat3a Mat3A Vec3A f32, mat4 Mat4 Vec4 f32, dmat2 DMat2 DVec2 f64);

#[test]
fn transforms() {
    let arguments = (
        scalars().prop_map(|it| Quat::from_array(it).normalize()),
        scalars().prop_map(|it| Vec3::from_slice(&it)),
    );
    agrees_by(
        arguments,
        functor!(|q: Quat, v: Vec3| {
            let model = Mat4::from_scale_rotation_translation(v.abs(), q, v.zxy());
            let lens = Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::new(0.0, 0.0, 1.0, 0.25), Vec4::W);
            let points = (
                model.transform_point3(v),
                model.transform_vector3(v),
                lens.project_point3(v),
                model.mul_vec4(v.extend(2.0)),
            );
            let moves = (
                Mat4::from_translation(v),
                Mat4::from_scale(v),
                Mat4::from_rotation_translation(q, v),
                Mat4::from_quat(q),
            );
            let turns = (
                Mat3::from_rotation_x(v.x),
                Mat4::from_rotation_y(v.y),
                Mat3A::from_rotation_z(v.z),
                Mat3::from_axis_angle(v.normalize(), v.y),
            );
            let flat =
                Mat3::from_translation(v.xy()) * Mat3::from_angle(v.z) * Mat3::from_scale(v.yz());
            let corners = (
                Mat3::from_mat4(model),
                Mat4::from_mat3(flat),
                Mat2::from_angle(v.x),
                Mat3::from_diagonal(v),
            );
            (
                model,
                points,
                moves,
                turns,
                flat.transform_point2(v.xz()),
                flat.transform_vector2(v.xz()),
                corners,
            )
        }),
        |a, b| is_near(a, b, FUNCTIONS),
    );
}

#[test]
fn a_vector_of_them_has_glams_own_bytes() {
    fn bytes<T: Element>() -> usize {
        let impel::__private::Layout::Aligned { size, .. } = T::LAYOUT else {
            panic!("it is repacked")
        };
        size
    }
    assert_eq!(
        [bytes::<Vec3>(), bytes::<Vec3A>(), bytes::<Mat3A>(), bytes::<DVec3>()],
        [12, 16, 48, 24]
    );

    let gpu = gpu();
    let all: Vec<_> = (0..50)
        .map(|n| (Mat3A::from_scale(Vec2::splat(n as f32)), Quat::IDENTITY, BVec4A::splat(n < 9)))
        .collect();
    assert_eq!(items(&gpu, gpu.upload(&all).unwrap().rev().rev(), 50), all);
}

#[test]
fn constructor_functions_are_glams_unless_they_are_the_users() {
    #[impel::functor]
    fn ivec2(x: i32, y: i32) -> IVec2 {
        IVec2::new(y, x)
    }

    let make = functor!(|x: f32| {
        let floats =
            (::glam::vec2(x, 1.0), ::glam::vec3a(1.0, 2.0, x), ::glam::vec4(x, 0.0, -x, 4.0).w);
        (floats, uvec3(1, x as u32, 3), ivec2(1, 2))
    });
    let floats = (Vec2::new(5.0, 1.0), Vec3A::new(1.0, 2.0, 5.0), 4.0);
    let expected = (floats, UVec3::new(1, 5, 3), IVec2::new(2, 1));
    assert_eq!(items(&gpu(), counter(5.0, 1).transform(make), 1), [expected]);
}
