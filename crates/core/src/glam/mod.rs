//! glam's types as elements, with glam's own layout.
#![expect(missing_docs, reason = "the associated types are named as glam names them")]

mod operators;

use ::glam::*;

use crate::trace::{Traced, Val, Value, lit};
use crate::{Element, Enum, Field, Float, Layout, Number, OneColumn, Variants};

/// A vector, a quaternion or a matrix: a fixed number of scalars, a matrix's column by column.
pub trait Components: Element {
    type Scalar: Number;
    /// The scalars as an array.
    type Array: Element;
}

pub trait Vector: Components {
    /// What its comparisons give.
    type Mask: Mask;
    /// The scalars as a tuple.
    type Tuple: Element;
    /// What its swizzles of two, three and four components give.
    type Two: Vector<Scalar = Self::Scalar>;
    type Three: Vector<Scalar = Self::Scalar>;
    type Four: Vector<Scalar = Self::Scalar>;
    /// What `truncate` and `extend` give, where glam has them.
    type Shorter: Vector<Scalar = Self::Scalar>;
    type Longer: Vector<Scalar = Self::Scalar>;
    /// The vectors of as many `f32`s, `f64`s, `i32`s and `u32`s.
    type OfF32: Vector;
    type OfF64: Vector;
    type OfI32: Vector;
    type OfU32: Vector;
}

pub trait Quaternion: Components<Scalar: Float> {
    type Three: Vector<Scalar = Self::Scalar>;
    type Four: Vector<Scalar = Self::Scalar>;
}

/// A square matrix.
pub trait Matrix: Components<Scalar: Float> {
    const SIDE: usize;
    type Column: Vector<Scalar = Self::Scalar>;
    /// The columns as a tuple.
    type Tuple: Element;
    /// The plain vectors of its scalar, and their quaternion.
    type Two: Vector<Scalar = Self::Scalar>;
    type Three: Vector<Scalar = Self::Scalar>;
    type Four: Vector<Scalar = Self::Scalar>;
    type Rotation: Quaternion<Scalar = Self::Scalar>;
    /// The plain vector that is as long as a column.
    type Diagonal: Vector<Scalar = Self::Scalar>;
}

/// A vector of `bool`s.
pub trait Mask: Element {
    const LEN: usize;
    /// The `bool`s as a tuple.
    type Tuple: Element;

    fn flags(mask: Val<Self>) -> Vec<Val<bool>> {
        mask.value().parts(Self::LEN).into_iter().map(Val::from_value).collect()
    }

    fn from_flags(flags: &[Val<bool>]) -> Val<Self> {
        join(flags.iter().copied())
    }
}

/// The scalars of a value.
pub fn scalars<T: Components>(whole: Val<T>) -> Vec<Val<T::Scalar>> {
    let count = whole.value().leaf_count();
    whole.value().parts(count).into_iter().map(Val::from_value).collect()
}

/// The value whose leaves are those of `parts`.
pub fn join<T: Element>(parts: impl IntoIterator<Item = impl Traced>) -> Val<T> {
    let whole = Value::join(parts.into_iter().map(Traced::value));
    assert_eq!(whole.kinds(), T::LAYOUT.kinds(), "the parts do not make up the whole");
    Val::from_value(whole)
}

/// The value that has `scalar` everywhere.
pub fn splat<T: Components>(scalar: Val<T::Scalar>) -> Val<T> {
    join(vec![scalar; T::LAYOUT.kinds().len()])
}

/// Applies `f` to each scalar.
pub fn map<T: Components>(whole: Val<T>, f: impl Fn(Val<T::Scalar>) -> Val<T::Scalar>) -> Val<T> {
    join(scalars(whole).into_iter().map(f))
}

/// Applies `f` to each pair of scalars.
pub fn zip<T: Components>(
    a: Val<T>,
    b: Val<T>,
    f: impl Fn(Val<T::Scalar>, Val<T::Scalar>) -> Val<T::Scalar>,
) -> Val<T> {
    join(scalars(a).into_iter().zip(scalars(b)).map(|(a, b)| f(a, b)))
}

/// The sum of the products of `a` and `b`, from the left.
pub fn dot<S: Number>(a: &[Val<S>], b: &[Val<S>]) -> Val<S> {
    a.iter().zip(b).map(|(&a, &b)| a * b).reduce(|sum, term| sum + term).expect("it has a scalar")
}

pub fn cross<S: Number>(a: &[Val<S>], b: &[Val<S>]) -> Vec<Val<S>> {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]).to_vec()
}

/// A matrix, given column by column, times a vector that is as long as a column.
pub fn transform<S: Number>(matrix: &[Val<S>], vector: &[Val<S>]) -> Vec<Val<S>> {
    let side = vector.len();
    let row = |n: usize| matrix[n..].iter().step_by(side).copied().collect::<Vec<_>>();
    (0..side).map(|n| dot(&row(n), vector)).collect()
}

/// `q v q*`, where the quaternion `q` is `[x, y, z, w]`.
pub fn rotate<S: Number>(q: &[Val<S>], v: &[Val<S>]) -> Vec<Val<S>> {
    let (axis, w) = (&q[..3], q[3]);
    let scale = w * w - dot(axis, axis);
    let along = dot(axis, v);
    let across = cross(axis, v);
    (0..3).map(|n| v[n] * scale + axis[n] * (along + along) + across[n] * (w + w)).collect()
}

/// The product of two quaternions.
pub fn compose<S: Number>(a: &[Val<S>], b: &[Val<S>]) -> Vec<Val<S>> {
    let across = cross(a, b);
    let axis = (0..3).map(|n| a[3] * b[n] + b[3] * a[n] + across[n]);
    axis.chain([a[3] * b[3] - dot(&a[..3], &b[..3])]).collect()
}

/// Implements `Element` for a type whose fields, all of type `$Part`, follow one another.
macro_rules! element {
    ($T:ident: $Part:ident [$($n:literal)*]) => {
        // SAFETY: glam's types are `repr(C)` structs or SIMD registers that have exactly these fields.
        unsafe impl Element for $T {
            const LAYOUT: Layout = Layout::Aligned {
                fields: &[$(Field::of::<$Part>($n * size_of::<$Part>())),*],
                size: size_of::<Self>(),
                align: align_of::<Self>(),
            };
            type Columns = OneColumn<Self>;
        }
    };
}

/// `$T`, once for each use.
macro_rules! each {
    ($_:literal $T:ty) => {
        $T
    };
}

macro_rules! vectors {
    ($(
        $T:ident: $S:ident $len:literal [$($n:literal)*] $Mask:ident,
        $Two:ident $Three:ident $Four:ident, $Shorter:ident $Longer:ident,
        $F32:ident $F64:ident $I32:ident $U32:ident;
    )*) => {$(
        element!($T: $S [$($n)*]);

        impl Components for $T {
            type Scalar = $S;
            type Array = [$S; $len];
        }

        impl Vector for $T {
            type Mask = $Mask;
            type Tuple = ($(each!($n $S)),*);
            type Two = $Two;
            type Three = $Three;
            type Four = $Four;
            type Shorter = $Shorter;
            type Longer = $Longer;
            type OfF32 = $F32;
            type OfF64 = $F64;
            type OfI32 = $I32;
            type OfU32 = $U32;
        }
    )*};
}

vectors! {
    Vec2: f32 2 [0 1] BVec2, Vec2 Vec3 Vec4, Vec2 Vec3, Vec2 DVec2 IVec2 UVec2;
    Vec3: f32 3 [0 1 2] BVec3, Vec2 Vec3 Vec4, Vec2 Vec4, Vec3 DVec3 IVec3 UVec3;
    Vec3A: f32 3 [0 1 2] BVec3A, Vec2 Vec3A Vec4, Vec2 Vec4, Vec3 DVec3 IVec3 UVec3;
    Vec4: f32 4 [0 1 2 3] BVec4A, Vec2 Vec3 Vec4, Vec3 Vec4, Vec4 DVec4 IVec4 UVec4;
    DVec2: f64 2 [0 1] BVec2, DVec2 DVec3 DVec4, DVec2 DVec3, Vec2 DVec2 IVec2 UVec2;
    DVec3: f64 3 [0 1 2] BVec3, DVec2 DVec3 DVec4, DVec2 DVec4, Vec3 DVec3 IVec3 UVec3;
    DVec4: f64 4 [0 1 2 3] BVec4, DVec2 DVec3 DVec4, DVec3 DVec4, Vec4 DVec4 IVec4 UVec4;
    IVec2: i32 2 [0 1] BVec2, IVec2 IVec3 IVec4, IVec2 IVec3, Vec2 DVec2 IVec2 UVec2;
    IVec3: i32 3 [0 1 2] BVec3, IVec2 IVec3 IVec4, IVec2 IVec4, Vec3 DVec3 IVec3 UVec3;
    IVec4: i32 4 [0 1 2 3] BVec4, IVec2 IVec3 IVec4, IVec3 IVec4, Vec4 DVec4 IVec4 UVec4;
    UVec2: u32 2 [0 1] BVec2, UVec2 UVec3 UVec4, UVec2 UVec3, Vec2 DVec2 IVec2 UVec2;
    UVec3: u32 3 [0 1 2] BVec3, UVec2 UVec3 UVec4, UVec2 UVec4, Vec3 DVec3 IVec3 UVec3;
    UVec4: u32 4 [0 1 2 3] BVec4, UVec2 UVec3 UVec4, UVec3 UVec4, Vec4 DVec4 IVec4 UVec4;
}

macro_rules! quaternions {
    ($($T:ident: $S:ident $Three:ident $Four:ident;)*) => {$(
        element!($T: $S [0 1 2 3]);

        impl Components for $T {
            type Scalar = $S;
            type Array = [$S; 4];
        }

        impl Quaternion for $T {
            type Three = $Three;
            type Four = $Four;
        }
    )*};
}

quaternions! {
    Quat: f32 Vec3 Vec4;
    DQuat: f64 DVec3 DVec4;
}

macro_rules! matrices {
    ($(
        $T:ident: $S:ident $side:literal [$($n:literal)*] $Column:ident $Diagonal:ident,
        $Two:ident $Three:ident $Four:ident $Rotation:ident;
    )*) => {$(
        element!($T: $Column [$($n)*]);

        impl Components for $T {
            type Scalar = $S;
            type Array = [$S; $side * $side];
        }

        impl Matrix for $T {
            const SIDE: usize = $side;
            type Column = $Column;
            type Tuple = ($(each!($n $Column)),*);
            type Two = $Two;
            type Three = $Three;
            type Four = $Four;
            type Rotation = $Rotation;
            type Diagonal = $Diagonal;
        }
    )*};
}

matrices! {
    Mat2: f32 2 [0 1] Vec2 Vec2, Vec2 Vec3 Vec4 Quat;
    Mat3: f32 3 [0 1 2] Vec3 Vec3, Vec2 Vec3 Vec4 Quat;
    Mat3A: f32 3 [0 1 2] Vec3A Vec3, Vec2 Vec3 Vec4 Quat;
    Mat4: f32 4 [0 1 2 3] Vec4 Vec4, Vec2 Vec3 Vec4 Quat;
    DMat2: f64 2 [0 1] DVec2 DVec2, DVec2 DVec3 DVec4 DQuat;
    DMat3: f64 3 [0 1 2] DVec3 DVec3, DVec2 DVec3 DVec4 DQuat;
    DMat4: f64 4 [0 1 2 3] DVec4 DVec4, DVec2 DVec3 DVec4 DQuat;
}

macro_rules! masks {
    ($($T:ident $len:literal [$($n:literal)*];)*) => {$(
        element!($T: bool [$($n)*]);

        impl Mask for $T {
            const LEN: usize = $len;
            type Tuple = ($(each!($n bool)),*);
        }
    )*};
}

masks! {
    BVec2 2 [0 1];
    BVec3 3 [0 1 2];
    BVec4 4 [0 1 2 3];
}

/// The masks that are SIMD registers have no `bool`s. Each is an enum whose variant is its `bitmask`.
macro_rules! simd_masks {
    ($($T:ident $len:literal [$($n:literal)*];)*) => {$(
        // SAFETY: no variant has a field.
        unsafe impl Element for $T {
            const LAYOUT: Layout = Layout::Enum(&Variants::of::<Self>(&[&[] as &[Field]; 1 << $len]));
            type Columns = OneColumn<Self>;
        }

        // SAFETY: as above.
        unsafe impl Enum for $T {
            fn variant(&self) -> usize {
                self.bitmask() as usize
            }

            fn field_address(&self, _: usize) -> *const u8 {
                unreachable!("a mask has no field")
            }

            fn blank(variant: usize) -> Self {
                Self::from_array(std::array::from_fn(|n| variant >> n & 1 == 1))
            }
        }

        impl Mask for $T {
            const LEN: usize = $len;
            type Tuple = ($(each!($n bool)),*);

            fn flags(mask: Val<Self>) -> Vec<Val<bool>> {
                (0..$len).map(|n: u32| (mask.variant() >> n & 1).eq(1)).collect()
            }

            fn from_flags(flags: &[Val<bool>]) -> Val<Self> {
                join([bitmask(flags).cast::<u8>()])
            }
        }
    )*};
}

simd_masks! {
    BVec3A 3 [0 1 2];
    BVec4A 4 [0 1 2 3];
}

/// A bit for each flag, the first lowest.
pub fn bitmask(flags: &[Val<bool>]) -> Val<u32> {
    flags.iter().rfold(lit(0), |higher: Val<u32>, flag| higher << 1 | flag.cast::<u32>())
}
