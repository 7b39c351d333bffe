//! The methods of glam's vectors.

use ::glam::{Vec3, Vec3A};
use impel_core::glam::{Mask, Vector, cross, join, map, scalars, splat, zip};
use impel_core::trace::{Pack, Traced, Val, lit, select};
use impel_core::{Float, Integer, Number};
use impel_macros::device_methods;

use super::{Scalar, difference, inner, length, mix, number, scaled, sum};
use crate::lower::{Argument, Bundle};

/// glam's minimum, which takes `b` if either is a NaN.
fn least<S: Number>(a: Val<S>, b: Val<S>) -> Val<S> {
    select(a.lt(b), a, b)
}

fn greatest<S: Number>(a: Val<S>, b: Val<S>) -> Val<S> {
    select(a.gt(b), a, b)
}

fn fold<V: Vector>(vector: Val<V>, f: fn(Scalar<V>, Scalar<V>) -> Scalar<V>) -> Scalar<V> {
    scalars(vector).into_iter().reduce(f).expect("a vector has a scalar")
}

/// The scalar that `choose` leaves. glam starts from the last, which decides the result if one is a NaN.
fn extreme<V: Vector>(vector: Val<V>, choose: fn(Scalar<V>, Scalar<V>) -> Scalar<V>) -> Scalar<V> {
    let from_last = scalars(vector).into_iter().rev();
    from_last.reduce(|later, scalar| choose(scalar, later)).expect("a vector has a scalar")
}

/// The position of the first scalar that no other `beats`.
fn position<V: Vector>(vector: Val<V>, beats: fn(Scalar<V>, Scalar<V>) -> Val<bool>) -> Val<usize> {
    let numbered = scalars(vector).into_iter().enumerate().map(|(n, scalar)| (lit(n), scalar));
    let best = numbered.reduce(|(best_position, best), (position, scalar)| {
        let is_better = beats(scalar, best);
        (select(is_better, position, best_position), select(is_better, scalar, best))
    });
    best.expect("a vector has a scalar").0
}

fn cast<V: Vector, W: Vector>(vector: Val<V>) -> Val<W> {
    join(scalars(vector).into_iter().map(Val::cast::<W::Scalar>))
}

/// The vector of the scalars that the letters of `name` stand for.
fn swizzle<V: Vector, W: Vector>(vector: Val<V>, name: &str) -> Val<W> {
    let scalars = scalars(vector);
    join(name.chars().map(|letter| scalars["xyzw".find(letter).expect("it names a scalar")]))
}

fn with<V: Vector>(vector: Val<V>, position: usize, scalar: Scalar<V>) -> Val<V> {
    Val::from_value(Traced::value(vector).with_leaves(position, Traced::value(scalar)))
}

/// Defines a trait of methods: first lists of those that differ only in their names, and then `$own`.
macro_rules! methods {
    (
        $Trait:ident [$($Bound:tt)*]
        by component [$($unary:ident)*] [$($binary:ident)*]
        comparisons [$($comparison:ident $operator:ident),*]
        casts [$($cast:ident $Cast:ty),*]
        swizzles [$($($swizzle:ident)+ => $Swizzled:ty),*]
        $($own:item)*
    ) => {
        #[device_methods($Trait)]
        impl<V: $($Bound)*> V {
            $(fn $unary(this: Val<V>) -> Val<V> { map(this, Val::$unary) })*
            $(fn $binary(this: Val<V>, other: Val<V>) -> Val<V> { zip(this, other, Val::$binary) })*
            $(fn $comparison(this: Val<V>, other: Val<V>) -> Val<V::Mask> {
                let pairs = scalars(this).into_iter().zip(scalars(other));
                V::Mask::from_flags(&pairs.map(|(a, b)| a.$operator(b)).collect::<Vec<_>>())
            })*
            $(fn $cast(this: Val<V>) -> Val<$Cast> { cast(this) })*
            $($(fn $swizzle(this: Val<V>) -> Val<$Swizzled> { swizzle(this, stringify!($swizzle)) })+)*
            $($own)*
        }
    };
}

methods! {
    VectorMethods [Vector]
    by component [signum] [div_euclid rem_euclid]
    comparisons [cmpeq eq, cmpne ne, cmplt lt, cmple le, cmpgt gt, cmpge ge]
    casts [
        as_vec2 V::OfF32, as_vec3 V::OfF32, as_vec4 V::OfF32, as_dvec2 V::OfF64, as_dvec3 V::OfF64,
        as_dvec4 V::OfF64, as_ivec2 V::OfI32, as_ivec3 V::OfI32, as_ivec4 V::OfI32, as_uvec2 V::OfU32,
        as_uvec3 V::OfU32, as_uvec4 V::OfU32, as_vec3a Vec3A, to_vec3a Vec3A, to_vec3 Vec3
    ]
    swizzles [
        xx xy xz xw yx yy yz yw zx zy zz zw wx wy wz ww => V::Two,
        xxx yyy zzz www xyz xzy yxz yzx zxy zyx xyw xzw yzw => V::Three,
        xxxx yyyy zzzz wwww xyxy xyzw wxyz yzwx zwxy wzyx zyxw => V::Four
    ]

    fn new(scalars: impl Bundle<V::Tuple>) -> Val<V> {
        join([scalars.bundle()])
    }

    fn splat(scalar: Scalar<V>) -> Val<V> {
        splat(scalar)
    }

    fn map(this: Val<V>, f: impl Fn(Scalar<V>) -> Scalar<V>) -> Val<V> {
        map(this, f)
    }

    fn select(mask: Val<V::Mask>, yes: Val<V>, no: Val<V>) -> Val<V> {
        let pairs = scalars(yes).into_iter().zip(scalars(no));
        join(V::Mask::flags(mask).into_iter().zip(pairs).map(|(flag, (yes, no))| select(flag, yes, no)))
    }

    fn extend(this: Val<V>, last: Scalar<V>) -> Val<V::Longer> {
        join([(this, last).pack()])
    }

    fn truncate(this: Val<V>) -> Val<V::Shorter> {
        let mut kept = scalars(this);
        kept.pop();
        join(kept)
    }

    fn with_x(this: Val<V>, x: Scalar<V>) -> Val<V> {
        with(this, 0, x)
    }

    fn with_y(this: Val<V>, y: Scalar<V>) -> Val<V> {
        with(this, 1, y)
    }

    fn with_z(this: Val<V>, z: Scalar<V>) -> Val<V> {
        with(this, 2, z)
    }

    fn with_w(this: Val<V>, w: Scalar<V>) -> Val<V> {
        with(this, 3, w)
    }

    fn min(this: Val<V>, other: Val<V>) -> Val<V> {
        zip(this, other, least)
    }

    fn max(this: Val<V>, other: Val<V>) -> Val<V> {
        zip(this, other, greatest)
    }

    fn clamp(this: Val<V>, low: Val<V>, high: Val<V>) -> Val<V> {
        zip(zip(this, low, greatest), high, least)
    }

    fn min_element(this: Val<V>) -> Scalar<V> {
        extreme(this, least)
    }

    fn max_element(this: Val<V>) -> Scalar<V> {
        extreme(this, greatest)
    }

    fn min_position(this: Val<V>) -> Val<usize> {
        position(this, |a, b| a.lt(b))
    }

    fn max_position(this: Val<V>) -> Val<usize> {
        position(this, |a, b| a.gt(b))
    }

    fn element_sum(this: Val<V>) -> Scalar<V> {
        fold(this, |a, b| a + b)
    }

    fn element_product(this: Val<V>) -> Scalar<V> {
        fold(this, |a, b| a * b)
    }

    fn distance_squared(this: Val<V>, other: Val<V>) -> Scalar<V> {
        let gap = difference(this, other);
        inner(gap, gap)
    }

    fn cross(this: Val<V>, other: Val<V>) -> Val<V> {
        join(cross(&scalars(this), &scalars(other)))
    }

    fn perp(this: Val<V>) -> Val<V> {
        let scalars = scalars(this);
        join([-scalars[1], scalars[0]])
    }

    fn perp_dot(this: Val<V>, other: Val<V>) -> Scalar<V> {
        let [a, b] = [this, other].map(scalars);
        a[0] * b[1] - a[1] * b[0]
    }

    fn rotate(this: Val<V>, other: Val<V>) -> Val<V> {
        let [a, b] = [this, other].map(scalars);
        join([a[0] * b[0] - a[1] * b[1], a[1] * b[0] + a[0] * b[1]])
    }
}

methods! {
    IntegerVectorMethods [Vector<Scalar: Integer>]
    by component [] [wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub]
    comparisons [] casts [] swizzles []
}

/// The vector of length 1 in the same direction, and whether there is one.
fn direction<V: Vector<Scalar: Float>>(vector: Val<V>) -> (Val<bool>, Val<V>) {
    let factor = length(vector).recip();
    (factor.is_finite() & factor.gt(number(0.0)), scaled(vector, factor))
}

fn projection<V: Vector>(vector: Val<V>, onto: Val<V>) -> Val<V> {
    scaled(onto, inner(vector, onto) / inner(onto, onto))
}

/// `vector` at the length `limit` if its squared length and the limit's square `pass`, and else `otherwise`.
fn limited<V: Vector<Scalar: Float>>(
    vector: Val<V>,
    limit: Scalar<V>,
    pass: fn(Scalar<V>, Scalar<V>) -> Val<bool>,
    otherwise: Val<V>,
) -> Val<V> {
    let square = inner(vector, vector);
    select(pass(square, limit * limit), scaled(vector, limit / square.sqrt()), otherwise)
}

methods! {
    FloatVectorMethods [Vector<Scalar: Float>]
    by component [round floor ceil trunc fract exp exp2 ln log2 sqrt sin cos] [copysign]
    comparisons [] casts [] swizzles []

    fn fract_gl(this: Val<V>) -> Val<V> {
        map(this, |scalar| scalar - scalar.floor())
    }

    fn powf(this: Val<V>, exponent: Scalar<V>) -> Val<V> {
        map(this, |scalar| scalar.powf(exponent))
    }

    fn saturate(this: Val<V>) -> Val<V> {
        map(this, |scalar| least(greatest(scalar, number(0.0)), number(1.0)))
    }

    fn mul_add(this: Val<V>, factor: Val<V>, term: Val<V>) -> Val<V> {
        let pairs = scalars(factor).into_iter().zip(scalars(term));
        join(scalars(this).into_iter().zip(pairs).map(|(scalar, (factor, term))| scalar.mul_add(factor, term)))
    }

    fn distance(this: Val<V>, other: Val<V>) -> Scalar<V> {
        length(difference(this, other))
    }

    fn try_normalize(this: Val<V>) -> Val<Option<V>> {
        let (exists, direction) = direction(this);
        Val::some_if(exists, direction)
    }

    fn normalize_or(this: Val<V>, fallback: Val<V>) -> Val<V> {
        let (exists, direction) = direction(this);
        select(exists, direction, fallback)
    }

    fn normalize_or_zero(this: Val<V>) -> Val<V> {
        let (exists, direction) = direction(this);
        select(exists, direction, lit(V::zeroed()))
    }

    fn project_onto(this: Val<V>, other: Val<V>) -> Val<V> {
        projection(this, other)
    }

    fn reject_from(this: Val<V>, other: Val<V>) -> Val<V> {
        difference(this, projection(this, other))
    }

    fn lerp(this: Val<V>, other: Val<V>, share: Scalar<V>) -> Val<V> {
        mix(this, other, share)
    }

    fn midpoint(this: Val<V>, other: Val<V>) -> Val<V> {
        scaled(sum(this, other), number(0.5))
    }

    fn clamp_length_max(this: Val<V>, most: Scalar<V>) -> Val<V> {
        limited(this, most, |a, b| a.gt(b), this)
    }

    fn clamp_length_min(this: Val<V>, least: Scalar<V>) -> Val<V> {
        limited(this, least, |a, b| a.lt(b), this)
    }

    fn clamp_length(this: Val<V>, least: Scalar<V>, most: Scalar<V>) -> Val<V> {
        limited(this, least, |a, b| a.lt(b), limited(this, most, |a, b| a.gt(b), this))
    }

    fn reflect(this: Val<V>, normal: Val<V>) -> Val<V> {
        difference(this, scaled(normal, inner(this, normal) * number(2.0)))
    }

    fn refract(this: Val<V>, normal: Val<V>, ratio: Scalar<V>) -> Val<V> {
        let cosine = inner(normal, this);
        let one = number::<V::Scalar>(1.0);
        let square = one - ratio * ratio * (one - cosine * cosine);
        let bent = difference(scaled(this, ratio), scaled(normal, ratio * cosine + square.sqrt()));
        select(square.ge(number(0.0)), bent, lit(V::zeroed()))
    }

    fn angle_between(this: Val<V>, other: Val<V>) -> Scalar<V> {
        let cosine = inner(this, other) / (inner(this, this) * inner(other, other)).sqrt();
        cosine.clamp(number(-1.0), number(1.0)).acos()
    }

    fn from_angle(angle: Scalar<V>) -> Val<V> {
        join([angle.cos(), angle.sin()])
    }

    fn to_angle(this: Val<V>) -> Scalar<V> {
        let scalars = scalars(this);
        scalars[1].atan2(scalars[0])
    }
}
