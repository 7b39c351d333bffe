//! Enums and `Option`, as elements and in bodies.

use impel::Error;
use impel::prelude::*;

use super::{as_in_rust, twice};
use crate::common::*;

twice! {
    {
        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub enum Shape {
            Empty,
            Dot(i8),
            Disc { centre: (f32, f32), radius: f32 },
            Line(bool, i64, Option<u16>),
            Ring { radius: f32, filled: Option<Option<bool>> },
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        #[repr(i16)]
        pub enum Level {
            Low = -3,
            Middle,
            High = 400,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub enum Either<A, B> {
            Left(A),
            Right(B),
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub enum Only {
            One(u8, u32),
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        #[repr(C, align(16))]
        pub struct Holder(pub u8, pub [Option<bool>; 3], pub Shape, pub Only, pub Level);
    }
    marked {
        pub fn shape(n: u32) -> Shape {
            match n % 5 {
                0 => Shape::Empty,
                1 => Shape::Dot(-(n as i8)),
                2 => Shape::Disc { radius: n as f32, centre: (0.5, -1.0) },
                3 => Shape::Line(n > 9, -(n as i64) << 40, (n as u16).checked_sub(9)),
                _ => Shape::Ring { radius: 2.0, filled: [None, Some(None), Some(Some(n > 9))][n as usize % 3] },
            }
        }

        pub fn holder(n: u32) -> Holder {
            let level = [Level::Low, Level::Middle, Level::High][n as usize % 3];
            Holder(n as u8, [Some(n > 3), None, Some(true)], shape(n), Only::One(7, n), level)
        }

        impl Shape {
            pub fn radius(&self) -> Option<f32> {
                match self {
                    Self::Disc { radius, .. } | Self::Ring { radius, .. } => Some(radius * 1.0),
                    _ => None,
                }
            }

            pub fn grow(&mut self) {
                match self {
                    Self::Disc { radius, .. } | Self::Ring { radius, .. } => *radius += 1.0,
                    Self::Line(_, _, Some(width)) => *width *= 2,
                    Self::Dot(size) if *size < -10 => *self = Self::Empty,
                    _ => {}
                }
            }
        }

        pub fn line_width(n: u32) -> Option<u16> {
            let Shape::Line(true, _, width) = shape(n) else { return None };
            Some(width?.checked_mul(5000)? + 1)
        }
    }
}

as_in_rust! {
    fn enums_are_built_and_compared(x) {
        let either = if x.is_multiple_of(3) { Either::Left(x as f32) } else { Either::Right((x as u8, true)) };
        let level = holder(x).4;
        (holder(x), either, shape(x) == shape(x % 10), either != Either::Left(6.0), level as i32, level as u8)
    }

    fn patterns_take_enums_apart(x) {
        use Shape::*;
        let by_match = match (shape(x), holder(x).4) {
            (Empty, Level::Low) => 0,
            (Dot(size @ -12..0), _) => size as i64,
            (Line(_, length, None), ..) | (Line(true, length, _), Level::High) => length,
            (Line(.., Some(width)), _) if width > 4 => width as i64,
            (Ring { filled: Some(Some(true) | None), .. }, _) => 5,
            (Disc { centre: (_, y), radius }, _) => (y * radius) as i64,
            _ => -1,
        };
        let from_either_side = match (x % 4, x / 4) {
            (a, 1) | (_, a) if a > 1 => a,
            _ => 9,
        };
        let Only::One(_, inner) = holder(x).3;
        let [first, .., last] = [x, 1, 2, x + 3];
        (by_match, from_either_side, inner, first + last, matches!(shape(x), Dot(size) if size < -5), shape(x).radius())
    }

    fn if_let_while_let_let_else_and_the_question_mark(x) {
        let mut nearest = None;
        let mut next = Some(x);
        'walk: while let Some(n) = next && n != 7 {
            next = n.checked_sub(3);
            let Some(radius) = shape(n).radius() else { continue 'walk };
            if let Some((best, _)) = nearest && best <= radius {
                break;
            } else if let Shape::Disc { .. } = shape(n) {
                nearest = Some((radius, n));
            }
        }
        let chained = if x > 4 && let Some(w) = line_width(x) && let 1 = w % 2 { w } else { 0 };
        (nearest, next, line_width(x), chained)
    }

    fn patterns_change_enums(x) {
        let mut shapes = [shape(x), shape(x + 2)];
        shapes[x as usize % 2].grow();
        let mut kept = (x > 5).then_some((x, 1u8));
        if let Some((_, count)) = &mut kept {
            *count += 2;
        }
        if let Shape::Disc { ref mut centre, radius } = shapes[1] {
            centre.1 = radius;
        }
        (shapes, kept)
    }

    fn the_methods_of_option(x) {
        let (a, b) = (x.is_multiple_of(2).then_some(x), x.is_multiple_of(3).then(|| x + 1));
        let tests = (a.is_some(), a.is_none(), a.is_some_and(|n| n > 9), a.is_none_or(|n| n > 9));
        let defaults = (a.unwrap_or(7), a.unwrap_or_else(|| 60 / x), a.unwrap_or_default(), b.map_or(1, |n| n * 2));
        let maps = (a.map(shape), a.and_then(line_width), b.filter(|&n| n > 9), b.map_or_else(|| 60 / x, |n| n + 2));
        let nested = b.map(|_| a);
        let pairs = (a.and(b), a.or(b), a.or_else(|| b.map(|n| n * n)), a.xor(b), a.zip(b), nested.flatten());
        let (mut c, mut d) = (a, b);
        let moves = (c.take(), d.replace(5), c, d.unwrap(), d.expect("it was just set"));
        (tests, defaults, maps, pairs, moves)
    }
}

macro_rules! checked {
    ($($name:ident $T:ident),*) => {$(
        #[test]
        fn $name() {
            let f = functor!(|a: u64, b: u64| {
                let (a, b, small) = (a as $T, b as $T, b as u32 % 70);
                let sums = (a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_neg());
                let quotients = (a.checked_div(b), a.checked_rem(b), a.checked_div_euclid(b), a.checked_rem_euclid(b));
                (sums, quotients, a.checked_shl(small), a.checked_shr(small), a.checked_pow(small), a.checked_ilog2())
            });
            let corners = [0, 1, 2, -2i64 as u64, !0, $T::MIN as u64, $T::MAX as u64, 1 << ($T::BITS / 2)];
            let bits = proptest::prop_oneof![crate::numbers::edgy(), proptest::sample::select(corners.to_vec())];
            crate::numbers::agrees((bits.clone(), bits), f);
        }
    )*};
}
checked!(checked_i8 i8, checked_u16 u16, checked_i32 i32, checked_u32 u32, checked_i64 i64);

#[impel::functor]
fn checked_square<T: Integer>(x: T) -> Option<T> {
    x.checked_mul(&x)
}

#[test]
fn checked_arithmetic_is_generic() {
    let f = functor!(|x: i8| (checked_square(x), x.checked_abs()));
    let expected = [(Some(121), Some(11)), (None, Some(12)), (None, None)];
    let gpu = gpu();
    assert_eq!(items(&gpu, gpu.upload(&[-11, 12, i8::MIN]).unwrap().transform(f), 3), expected);
}

#[test]
fn enums_move_through_transfers_captures_and_algorithms() {
    let gpu = gpu();
    let all: Vec<Holder> = (0..700).map(|n| holder(n % 100)).collect();
    let mut holders = gpu.upload(&all).unwrap();
    assert_eq!(holders.to_vec().unwrap(), all);
    assert_eq!(gpu.zeros::<Shape>(1).unwrap().to_vec().unwrap(), [Shape::Empty]);

    let unwanted = shape(13);
    let is_wanted = functor!([unwanted: Shape] |it: Holder| it.2 != unwanted);
    let expected: Vec<Holder> = all.iter().copied().filter(|it| it.2 != unwanted).collect();
    assert_eq!(gpu.copy_if(&holders, is_wanted).unwrap().to_vec().unwrap(), expected);

    let first_radius = functor!(|a: Option<f32>, b: Option<f32>| a.or(b));
    let radii = holders.slice(3..).transform(functor!(|it: Holder| it.2.radius()));
    assert_eq!(gpu.reduce(radii, None, first_radius).unwrap().read(), Ok(Some(2.0)));

    let key = functor!(|it: Holder| it.2.radius().map(|radius| -radius as i32));
    gpu.sort(&mut holders, Ascending.on(key)).unwrap();
    let mut expected = all;
    expected.sort_by_key(|&it| key.call(it));
    assert_eq!(holders.to_vec().unwrap(), expected);
}

#[test]
fn a_panic_is_an_error_at_the_next_wait() {
    let gpu = gpu();
    let f = functor!(|x: u32| {
        assert!(x != 1, "it is {x}");
        assert_ne!(x, 2);
        match x {
            3 => unreachable!(),
            _ => 4u32.checked_sub(x).unwrap(),
        }
    });
    for x in [1, 2, 3, 5] {
        assert!(panics(|| f.call(x)));
        assert_eq!(
            gpu.collect(constant(x, 1).transform(f)).unwrap().to_vec(),
            Err(Error::Panicked)
        );
    }
    assert_eq!(items(&gpu, constant(0, 1).transform(f), 1), [4]);
}
