//! Nestings of views, and the vectors under them.

use impel::prelude::*;

use crate::elements::{Bits, Packed};
use crate::host::assert_same;
use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nesting {
    /// `&vector`
    Whole,
    /// `vector.slice(a..b)`
    Unaligned,
    /// `vector.slice(a..b).step_by(k).rev()`
    Reversed,
    /// `vector.slice(a..).step_by(k).slice(..&count)`. Other views of the call have no count.
    Counted,
}

/// Where a view's items lie in its vector.
#[derive(Clone, Copy)]
pub struct Placement {
    start: usize,
    step: usize,
    len: usize,
    reversed: bool,
    pub vector_len: usize,
}

impl Placement {
    /// Places `len` items in a vector of at most `room`.
    pub fn draw(nesting: Nesting, len: usize, room: usize, random: &mut Random) -> Self {
        let reversed = nesting == Nesting::Reversed;
        if nesting == Nesting::Whole {
            return Self { start: 0, step: 1, len, reversed, vector_len: len };
        }
        let start = random.below(8);
        let after = match nesting {
            // Whole tiles may lie between the count and the most that it could be.
            Nesting::Counted => random.magnitude(20_000),
            _ => random.below(8),
        };
        let wanted_step = if nesting == Nesting::Unaligned { 1 } else { random.between(1, 3) };
        let step = if start + len * wanted_step + after <= room { wanted_step } else { 1 };
        Self { start, step, len, reversed, vector_len: start + len * step + after }
    }

    fn end(self) -> usize {
        self.start + self.len * self.step
    }

    /// Writes `items` to the start of the view, in a host copy of the vector.
    pub fn write(self, items: &[Bits], vector: &mut [Bits]) {
        assert!(items.len() <= self.len, "the model gives more items than the view has");
        for (index, &item) in items.iter().enumerate() {
            let index = if self.reversed { self.len - 1 - index } else { index };
            vector[self.start + index * self.step] = item;
        }
    }
}

/// A device vector, with a host copy of what it held before the call.
pub struct Buffer<T: Packed> {
    vector: DeviceVec<T>,
    before: Vec<Bits>,
    placement: Placement,
    count: Option<Count>,
}

// Thousands of calls use these methods, and a copy in each would take minutes to optimise.
impl<T: Packed> Buffer<T> {
    #[inline(never)]
    pub fn new(gpu: &Device, before: Vec<Bits>, placement: Placement, counted: bool) -> Self {
        let mut items = Vec::with_capacity(before.len());
        for &bits in &before {
            items.push(T::unpack(bits));
        }
        let vector = gpu.upload(&items).unwrap();
        let count = counted.then(|| count_of(gpu, placement.len));
        Self { vector, before, placement, count }
    }

    /// Checks that the view starts with `expected`, and that all the rest of the vector is untouched.
    #[track_caller]
    #[inline(never)]
    pub fn expect(&mut self, expected: &[Bits]) {
        self.placement.write(expected, &mut self.before);
        let mut found = Vec::with_capacity(self.before.len());
        for item in self.vector.to_vec().unwrap() {
            found.push(item.pack());
        }
        assert_same(&found, &self.before);
    }
}

fn count_of(gpu: &Device, len: usize) -> Count {
    gpu.count(constant(1u32, len), 1).unwrap()
}

/// The type of a [`Nesting`].
pub trait Nest {
    const NESTING: Nesting;
    /// The nesting of the call's other inputs and of its outputs.
    type Side: Nest;

    fn read<T: Packed>(buffer: &Buffer<T>) -> impl View<Item = T> + Copy;
    fn write<T: Packed>(buffer: &mut Buffer<T>) -> impl ViewMut<Item = T>;
}

macro_rules! nests {
    ($($Nest:ident, $nesting:ident, $Side:ty: |$vector:ident, $at:pat_param, $count:pat_param| $view:expr;)*) => {$(
        pub struct $Nest;

        impl Nest for $Nest {
            const NESTING: Nesting = Nesting::$nesting;
            type Side = $Side;

            fn read<T: Packed>(buffer: &Buffer<T>) -> impl View<Item = T> + Copy {
                let $vector = &buffer.vector;
                let $at = buffer.placement;
                let $count = buffer.count.as_ref();
                $view
            }

            fn write<T: Packed>(buffer: &mut Buffer<T>) -> impl ViewMut<Item = T> {
                let $vector = &mut buffer.vector;
                let $at = buffer.placement;
                let $count = buffer.count.as_ref();
                $view
            }
        }
    )*};
}

nests! {
    Whole, Whole, Self: |vector, _, _| vector;
    Unaligned, Unaligned, Self: |vector, at, _| vector.slice(at.start..at.end());
    Reversed, Reversed, Self: |vector, at, _| vector.slice(at.start..at.end()).step_by(at.step).rev();
    Counted, Counted, Strided: |vector, at, count| {
        vector.slice(at.start..).step_by(at.step).slice(..count.unwrap())
    };
    Strided, Counted, Self: |vector, at, _| vector.slice(at.start..at.end()).step_by(at.step);
}
