//! glam's operators and conversions. On the host they are glam's own.

use std::cmp::Ordering;
use std::ops;

use ::glam::*;

use super::{Mask, Matrix, compose, join, map, rotate, scalars, splat, transform, zip};
use crate::operators::*;
use crate::trace::{Place, Traced, Val};
use crate::{Arithmetic, ComponentArithmetic, ComponentOrder, Key};

/// Implements one operator for one pair of types, and with `assign` its assigning form too.
macro_rules! operator {
    ([$Trait:ident $Assign:ident $op:tt] $A:ty, $B:ty => $Out:ty, |$a:ident, $b:ident| $device:expr) => {
        #[diagnostic::do_not_recommend]
        impl $Trait<$B> for $A {
            type Output = $Out;

            fn on_host(left: $A, right: $B) -> $Out {
                left $op right
            }

            fn on_device($a: Val<$A>, $b: Val<$B>) -> Val<$Out> {
                $device
            }
        }
    };
    (assign [$Trait:ident $Assign:ident $op:tt] $A:ty, $B:ty, |$a:ident, $b:ident| $device:expr) => {
        operator!([$Trait $Assign $op] $A, $B => $A, |$a, $b| $device);

        #[diagnostic::do_not_recommend]
        impl $Assign<$B> for $A {
            fn on_host(left: $A, right: $B) -> $A {
                left $op right
            }

            fn on_device(left: Val<$A>, right: Val<$B>) -> Val<$A> {
                <$A as $Trait<$B>>::on_device(left, right)
            }
        }
    };
}

macro_rules! unary {
    ($Trait:ident $op:tt $T:ty, |$x:ident| $device:expr) => {
        #[diagnostic::do_not_recommend]
        impl $Trait for $T {
            type Output = $T;

            fn on_host(operand: $T) -> $T {
                $op operand
            }

            fn on_device($x: Val<$T>) -> Val<$T> {
                $device
            }
        }
    };
}

/// Operators that work by component, between two vectors and with a scalar on the right.
macro_rules! by_component {
    ($T:ident $S:ident: $([$Trait:ident $Assign:ident $op:tt])*) => {$(
        operator!(assign [$Trait $Assign $op] $T, $T, |a, b| zip(a, b, |a, b| a $op b));
        operator!(assign [$Trait $Assign $op] $T, $S, |a, b| map(a, |a| a $op b));
    )*};
}

/// Conversions that keep the leaves as they are.
macro_rules! conversions {
    ($($From:ty => $To:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl FromInFunctors<$From> for $To {
            fn on_device(source: Val<$From>) -> Val<$To> {
                join([source])
            }
        }
    )*};
}

macro_rules! vectors {
    ($($T:ident $S:ident $len:literal $Tuple:ty),*) => {$(
        vectors!(@arithmetic $T $S:
            [AddInFunctors AddAssignInFunctors +] [SubInFunctors SubAssignInFunctors -]
            [MulInFunctors MulAssignInFunctors *] [DivInFunctors DivAssignInFunctors /]
        );
        conversions!([$S; $len] => $T, $T => [$S; $len], $Tuple => $T, $T => $Tuple);

        #[diagnostic::do_not_recommend]
        impl IndexInFunctors<usize> for $T {
            type Output = $S;

            fn on_device(vector: Place<$T>, index: Val<usize>) -> Place<$S> {
                vector.reinterpret::<[$S; $len]>().item(index)
            }
        }

        #[diagnostic::do_not_recommend]
        impl ComponentArithmetic for $T {
            fn calculate(self, op: Arithmetic, other: Self) -> Self {
                Self::from_array(self.to_array().calculate(op, other.to_array()))
            }

            fn negated(self) -> Self {
                Self::from_array(self.to_array().negated())
            }
        }

        #[diagnostic::do_not_recommend]
        impl ComponentOrder for $T {
            fn extreme_components(self, other: Self, wanted: Ordering) -> Self {
                Self::from_array(self.to_array().extreme(other.to_array(), wanted))
            }
        }
    )*};
    (@arithmetic $T:ident $S:ident: $([$Trait:ident $Assign:ident $op:tt])*) => {$(
        by_component!($T $S: [$Trait $Assign $op]);
        operator!([$Trait $Assign $op] $S, $T => $T, |a, b| zip(splat(a), b, |a, b| a $op b));
    )*};
}

macro_rules! families {
    ($($S:ident: $Two:ident $Three:ident $Four:ident;)*) => {$(
        vectors!($Two $S 2 ($S, $S), $Three $S 3 ($S, $S, $S), $Four $S 4 ($S, $S, $S, $S));
        conversions!(($Two, $S) => $Three, ($Three, $S) => $Four, ($Two, $Two) => $Four);
    )*};
}

families! {
    f32: Vec2 Vec3 Vec4;
    f64: DVec2 DVec3 DVec4;
    i32: IVec2 IVec3 IVec4;
    u32: UVec2 UVec3 UVec4;
}
vectors!(Vec3A f32 3 (f32, f32, f32));
conversions!(Vec3 => Vec3A, Vec3A => Vec3, (Vec3A, f32) => Vec4, Mat3 => Mat3A, Mat3A => Mat3, Quat => Vec4);

/// One component of `%` on `Vec3A` or `Vec4`. Where those are SIMD registers, glam rounds the quotient
/// down and not towards zero, so the result has the sign of `b`.
fn simd_remainder(a: Val<f32>, b: Val<f32>) -> Val<f32> {
    let rounds_down = (Vec4::NEG_ONE % 2.0).x > 0.0;
    if rounds_down { a - (a / b).floor() * b } else { a % b }
}

macro_rules! remainders {
    ($($remainder:path => $($T:ident $S:ident),*;)*) => {$($(
        operator!(assign [RemInFunctors RemAssignInFunctors %] $T, $T, |a, b| zip(a, b, $remainder));
        operator!(assign [RemInFunctors RemAssignInFunctors %] $T, $S, |a, b| zip(a, splat(b), $remainder));
        operator!([RemInFunctors RemAssignInFunctors %] $S, $T => $T, |a, b| zip(splat(a), b, $remainder));
    )*)*};
}

remainders! {
    ops::Rem::rem => Vec2 f32, Vec3 f32, DVec2 f64, DVec3 f64, DVec4 f64;
    ops::Rem::rem => IVec2 i32, IVec3 i32, IVec4 i32, UVec2 u32, UVec3 u32, UVec4 u32;
    simd_remainder => Vec3A f32, Vec4 f32;
}

macro_rules! negations {
    ($($T:ident)*) => {$(unary!(NegInFunctors - $T, |x| Val::from_value(x.value().negated()));)*};
}
negations!(Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4);
negations!(Quat DQuat Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4);

macro_rules! integers {
    ($($T:ident $S:ident),*) => {$(
        by_component!($T $S:
            [BitAndInFunctors BitAndAssignInFunctors &] [BitOrInFunctors BitOrAssignInFunctors |]
            [BitXorInFunctors BitXorAssignInFunctors ^]
        );
        unary!(NotInFunctors ! $T, |x| map(x, ops::Not::not));
        integers!(@shifts $T: i32 u32);
    )*};
    (@shifts $T:ident: $($By:ident)*) => {$(
        operator!(assign [ShlInFunctors ShlAssignInFunctors <<] $T, $By, |a, by| map(a, |a| a.wrapping_shl(by.cast())));
        operator!(assign [ShrInFunctors ShrAssignInFunctors >>] $T, $By, |a, by| map(a, |a| a.wrapping_shr(by.cast())));
    )*};
}
integers!(IVec2 i32, IVec3 i32, IVec4 i32, UVec2 u32, UVec3 u32, UVec4 u32);

/// Sums and differences, and products and quotients with a scalar.
macro_rules! linear {
    ($T:ident $S:ident) => {
        operator!(assign [AddInFunctors AddAssignInFunctors +] $T, $T, |a, b| zip(a, b, |a, b| a + b));
        operator!(assign [SubInFunctors SubAssignInFunctors -] $T, $T, |a, b| zip(a, b, |a, b| a - b));
        operator!(assign [MulInFunctors MulAssignInFunctors *] $T, $S, |a, b| map(a, |a| a * b));
        operator!(assign [DivInFunctors DivAssignInFunctors /] $T, $S, |a, b| map(a, |a| a / b));
    };
}

macro_rules! quaternions {
    ($($T:ident $S:ident: $($V:ident)*;)*) => {$(
        linear!($T $S);
        operator!(assign [MulInFunctors MulAssignInFunctors *] $T, $T, |a, b| join(compose(&scalars(a), &scalars(b))));
        $(operator!([MulInFunctors MulAssignInFunctors *] $T, $V => $V, |q, v| join(rotate(&scalars(q), &scalars(v))));)*
    )*};
}

quaternions! {
    Quat f32: Vec3 Vec3A;
    DQuat f64: DVec3;
}

fn product<M: Matrix>(a: Val<M>, b: Val<M>) -> Val<M> {
    let a = scalars(a);
    join(scalars(b).chunks(M::SIDE).flat_map(|column| transform(&a, column)))
}

macro_rules! matrices {
    ($($T:ident $S:ident: $($V:ident)*;)*) => {$(
        linear!($T $S);
        operator!([MulInFunctors MulAssignInFunctors *] $S, $T => $T, |a, b| map(b, |b| b * a));
        operator!(assign [MulInFunctors MulAssignInFunctors *] $T, $T, |a, b| product(a, b));
        $(operator!([MulInFunctors MulAssignInFunctors *] $T, $V => $V, |m, v| join(transform(&scalars(m), &scalars(v))));)*
    )*};
}

matrices! {
    Mat2 f32: Vec2;
    Mat3 f32: Vec3 Vec3A;
    Mat3A f32: Vec3 Vec3A;
    Mat4 f32: Vec4;
    DMat2 f64: DVec2;
    DMat3 f64: DVec3;
    DMat4 f64: DVec4;
}

fn combine<M: Mask>(a: Val<M>, b: Val<M>, f: fn(Val<bool>, Val<bool>) -> Val<bool>) -> Val<M> {
    let pairs = M::flags(a).into_iter().zip(M::flags(b));
    M::from_flags(&pairs.map(|(a, b)| f(a, b)).collect::<Vec<_>>())
}

macro_rules! masks {
    ($($T:ident)*) => {$(
        operator!(assign [BitAndInFunctors BitAndAssignInFunctors &] $T, $T, |a, b| combine(a, b, |a, b| a & b));
        operator!(assign [BitOrInFunctors BitOrAssignInFunctors |] $T, $T, |a, b| combine(a, b, |a, b| a | b));
        operator!(assign [BitXorInFunctors BitXorAssignInFunctors ^] $T, $T, |a, b| combine(a, b, |a, b| a ^ b));
        unary!(NotInFunctors ! $T, |x| combine(x, x, |flag, _| !flag));
    )*};
}
masks!(BVec2 BVec3 BVec4 BVec3A BVec4A);
