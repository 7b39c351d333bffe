//! Counting the digits of sort keys.

use impel_core::trace::{
    Index, SharedAtomics, Traced, Val, cube_position, for_range, lit, sync_cube, unit, when,
};
use impel_core::{Length, Shape};
use impel_views::{OrderPlan, Plan};

use super::DigitChain;
use crate::cube::{DigitOwner, Tile};
use crate::unit::{DIGIT_BITS, DIGITS};

/// Where the counts go.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Tally {
    /// They are added to the histograms of the chain's pass and those after it.
    Whole(DigitChain),
    /// Those of cube `c` go to items `digit * cubes + c` of this view. There is one pass.
    ByCube(Plan),
}

/// Counts the digits of `input`'s keys for `passes` passes, the first of which starts at
/// `first_bit`. Each of `cubes` cubes takes `rounds` tiles, and keeps `copies` of each counter so
/// that fewer units meet in one bank.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the struct's docs name them")]
pub struct Histogram {
    pub shape: Shape,
    pub copies: u32,
    pub passes: u32,
    pub cubes: Length,
    pub rounds: Length,
    pub len: Plan,
    pub input: Plan,
    pub order: OrderPlan,
    pub first_bit: Length,
    pub tally: Tally,
}
super::kernel!(Histogram, "histogram");

impl Histogram {
    fn run(&self) {
        let (input, order, len) = (self.input.open(), self.order.open(), self.len.open().len);
        let (first_bit, rounds, cube) =
            (self.first_bit.get().low(), self.rounds.get().low(), cube_position());
        let size = self.passes * DIGITS * self.copies;
        let counters = SharedAtomics::new(size);
        let counter = |pass: u32, digit: Val<u32>, copy: Val<u32>| {
            counters.at((digit + pass * DIGITS) * self.copies + copy % self.copies)
        };

        for_range(unit(), lit(size), self.shape.units, |n| counters.at(n).store(lit(0)));
        sync_cube();
        for_range(cube * rounds, (cube + 1) * rounds, 1, |number| {
            Tile::new(number, len, self.shape).read_then(
                |i| input.read(i),
                |_, item| {
                    let key = order.radix(order.key(item));
                    for pass in 0..self.passes {
                        let digit = key.digit(first_bit + pass * DIGIT_BITS, DIGIT_BITS);
                        counter(pass, digit, unit()).fetch_add(lit(1));
                    }
                },
            );
        });
        sync_cube();

        DigitOwner::new(self.shape).for_each(|_, digit| {
            for pass in 0..self.passes {
                // Each unit starts at another copy, and so in another bank.
                let copies =
                    (0..self.copies).map(|copy| counter(pass, digit, unit() + copy).load());
                self.report(pass, digit, copies.fold(lit(0), |sum, count| count + sum));
            }
        });
    }

    fn report(&self, pass: u32, digit: Val<u32>, count: Val<u32>) {
        match &self.tally {
            Tally::Whole(chain) => when(count.ne(0), || chain.tally(pass, digit, count)),
            Tally::ByCube(table) => {
                let (table, cubes, cube) =
                    (table.open(), self.cubes.get(), Index::from(cube_position()));
                when(cube.lt(cubes), || {
                    table.write(cubes * digit + cube, count.value().cast(table.kinds[0]))
                });
            }
        }
    }
}
