//! Methods, associated items and operators.

use impel::Error;
use impel::prelude::*;

use super::{as_in_rust, twice};
use crate::common::*;

twice! {
    {
        use std::ops::{Add, AddAssign, BitOr, Index, Mul, Neg, Not, Shl, Sub};

        #[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
        pub struct Pair<T> {
            pub x: T,
            pub y: T,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub struct Flags(pub u8);

        #[derive(Clone, Copy, Debug, Element)]
        pub struct Edge(pub u32, pub u32);

        #[derive(Clone, Copy, Debug, PartialEq, Element)]
        pub struct Weighted {
            pub edge: Option<Edge>,
            pub weight: f32,
        }

        #[derive(Clone, Copy, Debug, Element)]
        pub struct Counter {
            pub total: u32,
            pub calls: u8,
        }

        pub trait Area {
            fn area(&self) -> i32;
            fn weighed<W: Number>(self, weigh: impl Fn(i32) -> W) -> W;
        }
    }
    marked {
        impl<T: Number> Pair<T> {
            pub const fn new(x: T, y: T) -> Self {
                Self { x, y }
            }

            pub fn dot(&self, other: &Self) -> T {
                self.x * other.x + self.y * other.y
            }

            /// A number's method has this name too.
            pub fn min(self, other: Self) -> Self {
                Self::new(if self.x < other.x { self.x } else { other.x }, other.y)
            }

            pub fn map<U: Number>(self, f: impl Fn(T) -> U) -> Pair<U> {
                Pair::new(f(self.x), f(self.y))
            }
        }

        impl Pair<i32> {
            pub const UNIT: Self = Self::new(1, 1);

            pub fn abs(mut self) -> Self {
                self.x = self.x.abs();
                self.y = self.y.abs();
                self
            }
        }

        impl<T: Add<Output = T>> Add for Pair<T> {
            type Output = Self;

            fn add(self, other: Self) -> Self::Output {
                Self::Output { x: self.x + other.x, y: self.y + other.y }
            }
        }

        impl<T> Sub for Pair<T> where T: Sub<Output = T> {
            type Output = Pair<T>;

            fn sub(self, Pair { x, y }: Self) -> Pair<T> {
                Pair { x: self.x - x, y: self.y - y }
            }
        }

        impl<T: Number> Mul<T> for Pair<T> {
            type Output = Self;

            fn mul(self, factor: T) -> Self {
                self.map(|part| part * factor)
            }
        }

        impl Mul<Pair<f32>> for f32 {
            type Output = Pair<f32>;

            fn mul(self, pair: Pair<f32>) -> Pair<f32> {
                pair * self
            }
        }

        impl<T: Neg<Output = T>> Neg for Pair<T> {
            type Output = Self;

            fn neg(self) -> Self {
                Self { x: -self.x, y: -self.y }
            }
        }

        impl<T: Copy + AddAssign> AddAssign<T> for Pair<T> {
            fn add_assign(&mut self, step: T) {
                self.x += step;
                self.y += step;
            }
        }

        impl<T> Index<usize> for Pair<T> {
            type Output = T;

            fn index(&self, axis: usize) -> &T {
                match axis {
                    0 => &self.x,
                    1 => &self.y,
                    _ => panic!("a pair has no axis {axis}"),
                }
            }
        }

        impl From<u32> for Pair<i32> {
            fn from(number: u32) -> Self {
                Self::new(number as i32 / 5 - 2, number as i32 % 5 - 2)
            }
        }

        impl Area for Pair<i32> {
            fn area(&self) -> i32 {
                self.x * self.y
            }

            fn weighed<W: Number>(self, weigh: impl Fn(i32) -> W) -> W {
                weigh(self.area())
            }
        }

        impl BitOr for Flags {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl Not for Flags {
            type Output = bool;

            fn not(self) -> bool {
                self.0 == 0
            }
        }

        impl Shl<u32> for Flags {
            type Output = Self;

            fn shl(self, by: u32) -> Self {
                Self(self.0.rotate_left(by))
            }
        }

        impl PartialEq for Edge {
            fn eq(&self, other: &Self) -> bool {
                (self.0, self.1) == (other.0, other.1) || (self.0, self.1) == (other.1, other.0)
            }
        }

        impl Counter {
            pub fn add(&mut self, amount: u32) -> u32 {
                self.total += amount;
                self.note();
                self.total
            }

            fn note(&mut self) {
                let Self { calls, .. } = self;
                *calls += 1;
            }

            pub fn plus(self, amount: u32) -> u32 {
                self.total + amount
            }
        }

        pub fn midway<V: Element + Add<Output = V> + Mul<f32, Output = V>>(a: V, b: V) -> V {
            (a + b) * 0.5
        }
    }
}

as_in_rust! {
    fn methods_and_associated_items(x) {
        let p = Pair::from(x);
        let q: Pair<i32> = (x * 7).into();
        let halves = p.map(|part| part as f32 / 2.0);
        let by_path = Pair::dot(&p, &Pair::UNIT) + Pair::<i32>::abs(q).x;
        (p.dot(&q), p.min(q).abs(), halves, by_path, p.area(), p.weighed(|area| area as f32 * 0.5), Pair::<u8>::default(), p.x.min(q.y).abs())
    }

    fn operators(x) {
        let p = Pair::from(x);
        let mut sum = -(p + Pair::UNIT) * 3 - p;
        sum += 2;
        let nested = Pair { x: p, y: sum } + Pair { x: sum, y: sum };
        let scaled = 2.0 * Pair::new(x as f32, 0.5) * 0.25;
        let flags = Flags(x as u8 & 6) << x | Flags(0);
        (nested, scaled, sum[x as usize % 2], flags, !flags, midway(scaled, -scaled * 3.0), midway(1.0, x as f32))
    }

    fn equality(x) {
        let edge = |n: u32| Edge(n % 3, n / 3 % 3);
        let weighted = |n: u32| Weighted { edge: (n > 2).then(|| edge(n)), weight: [0.0, -0.0, f32::NAN][n as usize % 3] };
        let by_fields = (Pair::from(x) == Pair::UNIT, [Flags(1), Flags(2)] != [Flags(1), Flags(x as u8)]);
        let by_hand = (edge(x) == Edge(1, 2), Some(edge(x)) == Some(Edge(0, 1)));
        (by_fields, by_hand, weighted(x) == weighted(x), weighted(x) == weighted(12), weighted(x) != weighted(1))
    }

    fn methods_change_their_receivers(x) {
        let mut counters = [Counter { total: x, calls: 0 }; 3];
        let mut one = counters[0];
        let first = counters[x as usize % 3].add(one.add(5));
        let second = one.add(one.total);
        let before_its_argument = one.plus({ one.total = 1; 2 });
        let of_a_temporary = Counter { total: 1, calls: 0 }.add(x);
        (counters, one, first, second, before_its_argument, of_a_temporary)
    }
}

#[impel::functor]
fn mean<T: Number, F: Float>(a: T, b: T) -> F {
    (a as F + b as F) / 2 as F + 0.25 as F
}

#[impel::functor]
impl<T: Integer> Pair<T> {
    fn widened(self) -> i64 {
        self.x as i64 * 1000 + (300 as T) as i64
    }
}

#[test]
fn generic_code_casts() {
    let f = functor!(|x: i8| (
        mean::<i8, f32>(x, 4),
        mean::<u64, f32>(1 << 40, 0),
        Pair::new(x, x).widened()
    ));
    let expected = (-1.25, 2f32.powi(39), -7000 + 44);
    assert_eq!(f.call(-7), expected);
    assert_eq!(items(&gpu(), constant(-7, 1).transform(f), 1), [expected]);
}

#[test]
fn a_method_changes_an_item_of_a_sink() {
    let gpu = gpu();
    let mut counters = gpu.upload(&[Counter { total: 10, calls: 0 }; 3]).unwrap();
    let add = functor!([counters: &mut [Counter]] |i: u32| _ = counters[i].add(i));
    gpu.for_each(counter(0, 3), add).unwrap();
    let found = counters.to_vec().unwrap().into_iter().map(|it| (it.total, it.calls));
    assert_eq!(found.collect::<Vec<_>>(), [(10, 1), (11, 1), (12, 1)]);
}

macro_rules! unmarked_equalities {
    ($($Name:ident($($Field:ty),*) |$a:ident, $b:ident| $equal:expr;)*) => {$({
        #[derive(Clone, Copy, Element)]
        struct $Name($($Field),*);

        impl PartialEq for $Name {
            fn eq(&self, other: &Self) -> bool {
                let ($a, $b) = (self, other);
                $equal
            }
        }

        let gpu = gpu();
        let items = gpu.zeros::<(u8, Option<$Name>)>(1).unwrap();
        let refusal = gpu.collect(items.transform(functor!(|it: (u8, Option<$Name>)| it == (0, None))));
        let Err(Error::InvalidArgument(why)) = refusal else { panic!("{} was compared", stringify!($Name)) };
        assert!(why.contains(stringify!($Name)) && why.contains("impl PartialEq"), "{why}");
    })*};
}

#[test]
fn an_unmarked_equality_that_is_not_by_fields_is_refused() {
    unmarked_equalities! {
        ById(u32, f32) |a, b| a.0 == b.0 && b.1.is_finite();
        Near(f32) |a, b| (a.0 - b.0).abs() < 1e-6;
        ByBits(f32) |a, b| a.0.to_bits() == b.0.to_bits();
        Fraction(u8, u8) |a, b| a.0.wrapping_mul(b.1) == b.0.wrapping_mul(a.1);
        Unordered(u32, u32) |a, b| (a.0.min(a.1), a.0.max(a.1)) == (b.0.min(b.1), b.0.max(b.1));
        Letter(u8) |a, b| a.0.eq_ignore_ascii_case(&b.0);
    }
}
