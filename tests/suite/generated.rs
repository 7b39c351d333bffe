//! Random functors from `tests/generator`, and the items that they use.

use glam::{UVec2, Vec2Swizzles, Vec3};
use impel::prelude::*;

use crate::meaning::twice;
use crate::numbers::{agrees, edgy};

twice! {
    {
        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub struct Pair {
            pub high: u32,
            pub low: i16,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub enum Shape {
            Empty,
            Dot(u8),
            Line { length: i64, width: Option<u32> },
        }

        pub const TABLE: [u32; 19] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, u32::MAX];
    }
    marked {
        impl Pair {
            pub const UNIT: Self = Self::new(1, -1);

            pub const fn new(high: u32, low: i16) -> Self {
                Self { high, low }
            }

            pub fn mixed(&self) -> u32 {
                self.high ^ self.low as u32
            }

            pub fn with_low(mut self, low: i16) -> Self {
                self.low ^= low;
                self
            }
        }

        impl From<u64> for Pair {
            fn from(bits: u64) -> Self {
                Self::new((bits >> 16) as u32, bits as i16)
            }
        }

        impl std::ops::Add for Pair {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                Self::new(self.high.wrapping_add(other.high), other.low)
            }
        }

        impl std::ops::Neg for Pair {
            type Output = Self;

            fn neg(self) -> Self {
                Self::new(!self.high, self.low.wrapping_neg())
            }
        }

        impl std::ops::Mul<u32> for Pair {
            type Output = Self;

            fn mul(self, factor: u32) -> Self {
                Self { high: self.high.wrapping_mul(factor), ..self }
            }
        }

        impl std::ops::AddAssign<u32> for Pair {
            fn add_assign(&mut self, step: u32) {
                stir(&mut self.high, step);
            }
        }

        impl std::ops::Index<usize> for Pair {
            type Output = u32;

            fn index(&self, which: usize) -> &u32 {
                if which == 0 { &self.high } else { &TABLE[4] }
            }
        }

        impl Shape {
            pub fn width(self) -> Option<u32> {
                let Self::Line { width, .. } = self else { return None };
                width?.checked_mul(3)
            }

            pub fn grow(&mut self, by: u32) {
                match self {
                    Self::Empty => *self = Self::Dot(by as u8),
                    Self::Line { width: Some(width), .. } => stir(width, by),
                    _ => {}
                }
            }
        }

        pub fn shape(bits: u64) -> Shape {
            match bits % 3 {
                0 => Shape::Empty,
                1 => Shape::Dot((bits >> 2) as u8),
                _ => Shape::Line { length: bits as i64, width: (bits & 4 == 0).then_some(bits as u32) },
            }
        }

        pub fn stir(state: &mut u32, word: u32) {
            *state = state.rotate_left(5).wrapping_add(word);
        }

        pub fn digest(words: &[u32]) -> u32 {
            fold(words, 1, |total, word| total.wrapping_mul(31) ^ word)
        }

        pub fn fold(words: &[u32], mut total: u32, mut step: impl FnMut(u32, u32) -> u32) -> u32 {
            for &word in words {
                total = step(total, word);
            }
            total
        }

        pub fn push_front(words: &mut [u32], word: u32) {
            words.swap(0, words.len() - 1);
            words[0] ^= word;
        }
    }
}

#[impel::functor]
fn converted<A: Number, B: Number>(number: A) -> B {
    number as B
}

/// A test that the functor gives on the device what it gives on the host.
macro_rules! wrapping {
    ($name:ident, $($closure:tt)*) => {
        #[test]
        fn $name() {
            agrees((edgy(), edgy(), edgy()), functor!($($closure)*));
        }
    };
}

/// A test that the functor gives, on the device and on the host, what its text gives as plain Rust.
macro_rules! as_plain_rust {
    ($name:ident, $($closure:tt)*) => {
        #[test]
        fn $name() {
            let f = functor!($($closure)*);
            let plain = {
                use plain::{Pair, Shape, digest, fold, push_front, shape, stir};
                fn converted<A: num_traits::AsPrimitive<B>, B: Copy + 'static>(number: A) -> B {
                    number.as_()
                }
                $($closure)*
            };
            let checked = (edgy(), edgy(), edgy()).prop_map(move |(a, b, c)| {
                assert_eq!(format!("{:?}", f.call((a, b, c))), format!("{:?}", plain(a, b, c)), "of {a}, {b} and {c}");
                (a, b, c)
            });
            agrees(checked, f);
        }
    };
}

#[allow(warnings, clippy::all, reason = "the code is random")]
mod functors {
    use proptest::strategy::Strategy;

    use super::*;

    include!(concat!(env!("OUT_DIR"), "/functors.rs"));
}
