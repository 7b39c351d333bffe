//! The host's functions that kernels call, so that their results are those of plain Rust.

use cubecl::ir::{Arithmetic, ElemType, FloatKind};
use half::{bf16, f16};

/// The addresses of a function for `f32`s and for `f64`s. Its body may name the type as `Float`.
macro_rules! for_both_floats {
    (|$($x:ident),*| $body:expr) => {
        [for_both_floats!(f32, |$($x),*| $body), for_both_floats!(f64, |$($x),*| $body)]
    };
    ($float:ty, |$($x:ident),*| $body:expr) => {{
        type Float = $float;
        extern "C" fn function($($x: Float),*) -> Float {
            $body
        }
        function as *const u8
    }};
}

/// The address of the function that does `op` on floats of type `ty`, unless instructions do that.
pub fn float_function(op: &Arithmetic, ty: ElemType) -> Option<*const u8> {
    let [single, double] = match op {
        Arithmetic::Exp(_) => for_both_floats!(|x| x.exp()),
        Arithmetic::Log(_) => for_both_floats!(|x| x.ln()),
        Arithmetic::Log1p(_) => for_both_floats!(|x| x.ln_1p()),
        Arithmetic::Cos(_) => for_both_floats!(|x| x.cos()),
        Arithmetic::Sin(_) => for_both_floats!(|x| x.sin()),
        Arithmetic::Tan(_) => for_both_floats!(|x| x.tan()),
        Arithmetic::Cosh(_) => for_both_floats!(|x| x.cosh()),
        Arithmetic::Sinh(_) => for_both_floats!(|x| x.sinh()),
        Arithmetic::Tanh(_) => for_both_floats!(|x| x.tanh()),
        Arithmetic::ArcCos(_) => for_both_floats!(|x| x.acos()),
        Arithmetic::ArcSin(_) => for_both_floats!(|x| x.asin()),
        Arithmetic::ArcTan(_) => for_both_floats!(|x| x.atan()),
        Arithmetic::ArcCosh(_) => for_both_floats!(|x| x.acosh()),
        Arithmetic::ArcSinh(_) => for_both_floats!(|x| x.asinh()),
        Arithmetic::ArcTanh(_) => for_both_floats!(|x| x.atanh()),
        Arithmetic::Degrees(_) => for_both_floats!(|x| x.to_degrees()),
        Arithmetic::Radians(_) => for_both_floats!(|x| x.to_radians()),
        Arithmetic::Erf(_) => for_both_floats!(|x| libm::Libm::<Float>::erf(x)),
        Arithmetic::InverseSqrt(_) => for_both_floats!(|x| x.sqrt().recip()),
        Arithmetic::ArcTan2(_) => for_both_floats!(|y, x| y.atan2(x)),
        Arithmetic::Powf(_) | Arithmetic::Powi(_) => for_both_floats!(|x, y| x.powf(y)),
        Arithmetic::Hypot(_) => for_both_floats!(|x, y| x.hypot(y)),
        Arithmetic::Rhypot(_) => for_both_floats!(|x, y| x.hypot(y).recip()),
        Arithmetic::Modulo(_) => for_both_floats!(|x, y| x % y),
        Arithmetic::Remainder(_) => for_both_floats!(|x, y| x - y * (x / y).floor()),
        _ => return None,
    };
    Some(if ty == ElemType::Float(FloatKind::F64) { double } else { single })
}

/// For a float of 16 bits, the addresses of the functions from an `f32` to its bits in a word, and back.
pub fn half_conversions(ty: ElemType) -> Option<[*const u8; 2]> {
    macro_rules! conversions {
        ($half:ty) => {{
            extern "C" fn narrow(x: f32) -> u32 {
                <$half>::from_f32(x).to_bits().into()
            }
            extern "C" fn widen(bits: u32) -> f32 {
                <$half>::from_bits(bits as u16).to_f32()
            }
            Some([narrow as *const u8, widen as *const u8])
        }};
    }
    match ty {
        ElemType::Float(FloatKind::F16) => conversions!(f16),
        ElemType::Float(FloatKind::BF16) => conversions!(bf16),
        _ => None,
    }
}
