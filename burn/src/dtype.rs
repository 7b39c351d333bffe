//! Burn's dtypes, as Rust's types.

use burn::tensor::kind::Basic;
use burn::tensor::{BoolStore, DType, Float, Int};
use impel::{Number, bf16, f16};

/// A number that a tensor can hold: a float of 16 to 64 bits, or an integer of 8 to 64.
pub trait Item: Number + sealed::Sealed {
    /// The kind of a tensor of such numbers: [`Float`] or [`Int`].
    type Kind: Basic;
    /// The dtype of such a tensor.
    const DTYPE: DType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! items {
    ($Kind:ty: $($T:ty => $dtype:ident),*) => {$(
        impl sealed::Sealed for $T {}
        impl Item for $T {
            type Kind = $Kind;
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

items!(Float: f16 => F16, bf16 => BF16, f32 => F32, f64 => F64);
items!(Int: i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);

/// The dtype of the [`Item`] that a tensor of `dtype` is stored as.
pub fn stored(dtype: DType) -> DType {
    match dtype {
        DType::Flex32 => DType::F32,
        DType::Bool(BoolStore::U32) => DType::U32,
        DType::Bool(_) => DType::U8,
        other => other,
    }
}

/// Calls `function::<T>(..)` with the [`Item`] that a tensor of `dtype` is stored as.
macro_rules! by_dtype {
    ($dtype:expr, $function:ident $arguments:tt) => {{
        use burn::tensor::DType;
        match $crate::dtype::stored($dtype) {
            DType::F16 => $function::<impel::f16> $arguments,
            DType::BF16 => $function::<impel::bf16> $arguments,
            DType::F32 => $function::<f32> $arguments,
            DType::F64 => $function::<f64> $arguments,
            DType::I8 => $function::<i8> $arguments,
            DType::I16 => $function::<i16> $arguments,
            DType::I32 => $function::<i32> $arguments,
            DType::I64 => $function::<i64> $arguments,
            DType::U8 => $function::<u8> $arguments,
            DType::U16 => $function::<u16> $arguments,
            DType::U32 => $function::<u32> $arguments,
            DType::U64 => $function::<u64> $arguments,
            other => unreachable!("no operand has the dtype {other:?}"),
        }
    }};
}
pub(crate) use by_dtype;
