//! The element types. On the host every item is [`Bits`], so the models are compiled only once.

use impel::prelude::*;
use impel::{Vecs, bf16, f16};

/// An item's fields joined into one number, with the last field lowest. A `bool` is one bit.
pub type Bits = u128;

/// The number whose lowest `width` bits are set.
pub const fn mask(width: u32) -> Bits {
    (1 << width) - 1
}

/// One number or `bool` of an element.
#[derive(Clone, Copy)]
pub struct Field {
    pub width: u32,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Unsigned,
    Signed,
    Float { fraction_bits: u32 },
}

/// A type that converts to and from [`Bits`].
pub trait Packed: RadixKey {
    const FIELDS: &[Field];
    const WIDTH: u32;

    fn pack(self) -> Bits;
    fn unpack(bits: Bits) -> Self;
    /// Reads the result of a call that allocates its own.
    fn download(vectors: Vecs<Self>) -> Vec<Bits>;
}

fn download_one<T: Packed>(vector: DeviceVec<T>) -> Vec<Bits> {
    vector.to_vec().unwrap().into_iter().map(T::pack).collect()
}

macro_rules! primitives {
    ($($T:ty: $width:literal, $encoding:expr, $pack:expr, $unpack:expr;)*) => {$(
        impl Packed for $T {
            const FIELDS: &[Field] = &[Field { width: $width, encoding: $encoding }];
            const WIDTH: u32 = $width;

            fn pack(self) -> Bits {
                $pack(self) as Bits & const { mask($width) }
            }

            fn unpack(bits: Bits) -> Self {
                $unpack(bits as _)
            }

            fn download(vector: Vecs<Self>) -> Vec<Bits> {
                download_one(vector)
            }
        }
    )*};
}

primitives! {
    bool: 1, Encoding::Unsigned, u8::from, |byte: u8| byte & 1 == 1;
    u8: 8, Encoding::Unsigned, u8::cast_signed, i8::cast_unsigned;
    i8: 8, Encoding::Signed, i8::cast_unsigned, u8::cast_signed;
    i16: 16, Encoding::Signed, i16::cast_unsigned, u16::cast_signed;
    i32: 32, Encoding::Signed, i32::cast_unsigned, u32::cast_signed;
    u32: 32, Encoding::Unsigned, u32::cast_signed, i32::cast_unsigned;
    u64: 64, Encoding::Unsigned, u64::cast_signed, i64::cast_unsigned;
    i64: 64, Encoding::Signed, i64::cast_unsigned, u64::cast_signed;
    f16: 16, Encoding::Float { fraction_bits: 10 }, f16::to_bits, f16::from_bits;
    bf16: 16, Encoding::Float { fraction_bits: 7 }, bf16::to_bits, bf16::from_bits;
    f32: 32, Encoding::Float { fraction_bits: 23 }, f32::to_bits, f32::from_bits;
    f64: 64, Encoding::Float { fraction_bits: 52 }, f64::to_bits, f64::from_bits;
}

/// A pair of primitives.
impl<A: Packed, B: Packed> Packed for (A, B) {
    const FIELDS: &[Field] = &[A::FIELDS[0], B::FIELDS[0]];
    const WIDTH: u32 = A::WIDTH + B::WIDTH;

    fn pack(self) -> Bits {
        self.0.pack() << B::WIDTH | self.1.pack()
    }

    fn unpack(bits: Bits) -> Self {
        (A::unpack(bits >> B::WIDTH), B::unpack(bits))
    }

    fn download((firsts, seconds): Vecs<Self>) -> Vec<Bits> {
        let pairs = A::download(firsts).into_iter().zip(B::download(seconds));
        pairs.map(|(first, second)| first << B::WIDTH | second).collect()
    }
}

/// Three bytes, so that items straddle words.
#[derive(Clone, Copy, Element, RadixKey)]
pub struct Rgb(u8, i8, u8);

impl Packed for Rgb {
    const FIELDS: &[Field] = &[u8::FIELDS[0], i8::FIELDS[0], u8::FIELDS[0]];
    const WIDTH: u32 = 24;

    fn pack(self) -> Bits {
        self.0.pack() << 16 | self.1.pack() << 8 | self.2.pack()
    }

    fn unpack(bits: Bits) -> Self {
        Self((bits >> 16) as u8, (bits >> 8) as i8, bits as u8)
    }

    fn download(vector: Vecs<Self>) -> Vec<Bits> {
        download_one(vector)
    }
}

/// An enum whose leaves are those of a `(bool, u32)`, so that it can order as one.
#[derive(Clone, Copy, Element)]
pub enum Side {
    Left(u32),
    Right { word: u32 },
}

#[impel::functor]
impl Side {
    fn new(is_right: bool, word: u32) -> Self {
        if is_right { Self::Right { word } } else { Self::Left(word) }
    }

    fn parts(self) -> (bool, u32) {
        match self {
            Self::Left(word) => (false, word),
            Self::Right { word } => (true, word),
        }
    }
}

impl RadixKey for Side {
    type Radix = <(bool, u32) as RadixKey>::Radix;

    fn to_radix(self) -> Self::Radix {
        self.parts().to_radix()
    }
}

impl Packed for Side {
    const FIELDS: &[Field] = <(bool, u32)>::FIELDS;
    const WIDTH: u32 = <(bool, u32)>::WIDTH;

    fn pack(self) -> Bits {
        self.parts().pack()
    }

    fn unpack(bits: Bits) -> Self {
        let (is_right, word) = Packed::unpack(bits);
        Self::new(is_right, word)
    }

    fn download(vector: Vecs<Self>) -> Vec<Bits> {
        download_one(vector)
    }
}

/// How an element lies in words, which is what loads, stores and radix keys depend on.
#[derive(Clone, Copy, Debug)]
pub enum Class {
    Narrow,
    Word,
    Wide,
    Mixed,
}

/// What the host models know of an element type.
pub struct Description {
    pub name: &'static str,
    pub class: Class,
    pub bytes: usize,
    pub fields: &'static [Field],
    pub key_fields: &'static [Field],
    pub key: fn(Bits) -> Bits,
    pub sum: fn(Bits, Bits) -> Bits,
    pub compose: fn(Bits, Bits) -> Bits,
}

/// An element under test, with the functors that calls take for it.
pub trait Item: Packed {
    const DESCRIPTION: &Description;

    /// A key for `.on`, which some different items share, and which is never a NaN.
    fn key() -> impl Functor<Self, Output: RadixKey>;
    /// The comparator that puts larger keys first.
    fn has_larger_key() -> impl Functor<(Self, Self), Output = bool>;
    /// The predicate of whether an item's key is below that of `pivot`.
    fn has_key_below(pivot: Self) -> impl Functor<Self, Output = bool>;
    /// An operator that commutes: a built-in one, if the type has any.
    fn sum() -> impl Functor<(Self, Self), Output = Self>;
    /// An associative operator that does not commute.
    fn compose() -> impl Functor<(Self, Self), Output = Self>;
}

macro_rules! item {
    ($T:ty, $class:ident, $sum:expr, $compose:expr, |$x:ident| -> $Key:ty $key:block) => {
        const _: () = {
            #[impel::functor]
            fn key_of($x: $T) -> $Key $key

            impl Item for $T {
                const DESCRIPTION: &Description = &Description {
                    name: stringify!($T),
                    class: Class::$class,
                    bytes: size_of::<$T>(),
                    fields: <$T>::FIELDS,
                    key_fields: <$Key>::FIELDS,
                    key: |item| key_of(<$T>::unpack(item)).pack(),
                    sum: |a, b| <$T>::sum().call((<$T>::unpack(a), <$T>::unpack(b))).pack(),
                    compose: |a, b| <$T>::compose().call((<$T>::unpack(a), <$T>::unpack(b))).pack(),
                };

                fn key() -> impl Functor<Self, Output: RadixKey> {
                    key_of
                }

                fn has_larger_key() -> impl Functor<(Self, Self), Output = bool> {
                    functor!(|a: $T, b: $T| key_of(a) > key_of(b))
                }

                fn has_key_below(pivot: Self) -> impl Functor<Self, Output = bool> {
                    functor!([pivot: $T] |item: $T| key_of(item) < key_of(pivot))
                }

                fn sum() -> impl Functor<(Self, Self), Output = Self> {
                    $sum
                }

                fn compose() -> impl Functor<(Self, Self), Output = Self> {
                    $compose
                }
            }
        };
    };
}

/// Composes the maps `x -> n + x` for an even `n` and `x -> n - x` for an odd one. They form a group,
/// so a fold that drops an operand or exchanges two nearly always gives another result.
#[impel::functor]
fn reflect<T: Integer>(a: T, b: T) -> T {
    if b & T::one() == T::one() { b - a } else { b + a }
}

/// The last operand with no sign bit, or else the first. It only moves floats, so it is exact.
macro_rules! last_positive {
    ($T:ty) => {
        functor!(|a: $T, b: $T| if b.is_sign_negative() { a } else { b })
    };
}

#[impel::functor]
fn compose_flagged(a: (bool, u32), b: (bool, u32)) -> (bool, u32) {
    (a.0 != b.0, reflect(a.1, b.1))
}

#[impel::functor]
fn compose_weighted(a: (f32, u64), b: (f32, u64)) -> (f32, u64) {
    (a.0, reflect(a.1, b.1))
}

#[impel::functor]
fn add_colours(a: Rgb, b: Rgb) -> Rgb {
    Rgb(a.0 + b.0, a.1 + b.1, a.2 ^ b.2)
}

#[impel::functor]
fn compose_colours(a: Rgb, b: Rgb) -> Rgb {
    Rgb(a.0, reflect(a.1, b.1), b.2)
}

#[impel::functor]
fn add_sides(a: Side, b: Side) -> Side {
    Side::new(
        matches!((a, b), (Side::Left(_), Side::Right { .. }) | (Side::Right { .. }, Side::Left(_))),
        a.parts().1 + b.parts().1,
    )
}

#[impel::functor]
fn compose_sides(a: Side, b: Side) -> Side {
    Side::new(a.parts().0, reflect(a.parts().1, b.parts().1))
}

item!(u8, Narrow, Plus, reflect, |x| -> i16 { 50 - (x >> 1) as i16 });
item!(i16, Narrow, Plus, reflect, |x| -> u8 { x as u8 });
item!(bool, Narrow, Maximum, functor!(|a: bool, _b: bool| a), |x| -> bool { !x });
item!(f16, Narrow, Plus, last_positive!(f16), |x| -> i16 { x.to_bits() as i16 >> 2 });
item!(bf16, Narrow, Plus, last_positive!(bf16), |x| -> u32 { x.to_bits() as u32 >> 1 });
item!(u32, Word, Plus, reflect, |x| -> f32 { (x as i32 >> 12) as f32 });
item!(f32, Word, Plus, last_positive!(f32), |x| -> u32 { x.to_bits() << 1 });
item!(i64, Wide, Plus, reflect, |x| -> (i8, u32) { (x as i8, (x >> 32) as u32) });
item!(f64, Wide, Plus, last_positive!(f64), |x| -> u64 { x.to_bits() >> 8 });
item!((bool, u32), Mixed, Maximum, compose_flagged, |x| -> (u8, bool) { (x.1 as u8, x.0) });
item!((f32, u64), Mixed, Plus, compose_weighted, |x| -> i64 { x.1 as i64 });
item!(Rgb, Mixed, add_colours, compose_colours, |x| -> i8 { x.1 });
item!(Side, Mixed, add_sides, compose_sides, |x| -> u8 { x.parts().1 as u8 });

pub trait IntegerItem: Item + Integer + impel::BinNumber {}

impl<T: Item + Integer + impel::BinNumber> IntegerItem for T {}

/// For a call that only combines kernels which other calls test with every element.
pub trait OneOfEachClass: Item {}

impl<T: Item> OneOfEachClass for T {}

/// Calls the macro `$apply` with its own arguments and then the element types that have a trait.
macro_rules! with_elements {
    (Item, $apply:ident, $($argument:tt)*) => {
        $apply!($($argument)*; u8, i16, bool, impel::f16, impel::bf16, u32, f32, i64, f64, (bool, u32),
            (f32, u64), crate::elements::Rgb, crate::elements::Side)
    };
    (OneOfEachClass, $apply:ident, $($argument:tt)*) => {
        $apply!($($argument)*; impel::f16, u32, i64, crate::elements::Rgb)
    };
    (IntegerItem, $apply:ident, $($argument:tt)*) => {
        $apply!($($argument)*; u8, i16, u32, i64)
    };
}
pub(crate) use with_elements;
