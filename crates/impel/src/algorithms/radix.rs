//! The passes of a least-significant-digit radix sort.

use std::ops::Range;

use impel_core::{Args, Kind, Result, Shape};
use impel_kernels::{
    DIGIT_BITS, DIGITS, DigitChain, Histogram, Offsets, Operator, RadixPass, Tally,
};
use impel_runtime::Column;
use impel_views::{Bind, constant};

use super::carry::{Fold, counter_kind};
use super::{BindPlan, Span, bound};
use crate::Device;

/// The most passes that one launch makes histograms for.
const HISTOGRAM_PASSES: usize = 8;

/// What to sort by.
pub struct Sort<'a> {
    pub len: Span<'a>,
    /// The leaves of an item, key and value together.
    pub kinds: Vec<Kind>,
    pub order: BindPlan<'a>,
    /// The bits of the radix key that count. The others are the same in every key.
    pub bits: Range<u32>,
}

impl Sort<'_> {
    /// Even no bits take a pass, which checks the arguments and fills the output.
    fn passes(&self) -> usize {
        self.bits.len().div_ceil(DIGIT_BITS as usize).max(1)
    }

    fn first_bit(&self, pass: usize) -> usize {
        self.bits.start as usize + pass * DIGIT_BITS as usize
    }

    fn words(&self) -> usize {
        Kind::total_words(&self.kinds)
    }
}

/// Where the items lie. Even passes write to scratch, and odd ones read from it.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// What the first pass reads.
    pub from: &'a dyn Bind,
    /// What odd passes write.
    pub spare: &'a dyn Bind,
    /// What gets the result. It may share memory with the other two.
    pub to: &'a dyn Bind,
}

impl<'a> Route<'a> {
    pub fn in_place(items: &'a dyn Bind) -> Self {
        Self { from: items, spare: items, to: items }
    }
}

impl Device {
    /// Sorts. A pass writes every item or, if it cannot start, none, so an error loses no item.
    pub(super) fn radix_sort(&self, sort: &Sort, route: Route) -> Result<()> {
        let (len, passes, shape) =
            (bound(&sort.len)?, sort.passes(), self.tuning.sort(sort.words()));
        let scratch = Column::new(&self.context, sort.kinds.clone(), len)?;
        let onesweep = self.capabilities().cubes_may_wait;
        let state = match onesweep {
            true => self.start_chain(sort, route.from, shape)?,
            false => Column::new(
                &self.context,
                vec![counter_kind(len)],
                DIGITS as usize * shape.tiles(len),
            )?,
        };
        for pass in 0..passes {
            let (input, output): (&dyn Bind, &dyn Bind) = match pass {
                0 => (route.from, &scratch),
                _ if pass % 2 == 0 => (route.spare, &scratch),
                _ => (&scratch, if pass + 1 == passes { route.to } else { route.spare }),
            };
            if !onesweep {
                self.fill_table(sort, pass, input, &state, shape)?;
            }
            self.context.launch(shape.tiles(len), |args| {
                let offsets = match onesweep {
                    true => Offsets::Chained(chain(sort, pass, &state, args)?),
                    false => Offsets::Table {
                        table: state.bind(args)?,
                        tiles: args.length(shape.tiles(len)),
                    },
                };
                Ok(RadixPass {
                    shape,
                    offsets,
                    len: sort.len.bind(args)?,
                    input: input.bind(args)?,
                    order: (sort.order)(args)?,
                    first_bit: args.length(sort.first_bit(pass)),
                    output: output.bind(args)?,
                })
            })?;
        }
        if passes % 2 == 1 {
            self.copy_first(sort.len, &scratch, route.to, sort.words())
        } else {
            Ok(())
        }
    }

    /// The scratch of a onesweep sort, with every pass's histogram in it.
    fn start_chain(&self, sort: &Sort, input: &dyn Bind, pass_shape: Shape) -> Result<Column> {
        let len = bound(&sort.len)?;
        let state = Column::zeroed_words(
            &self.context,
            DigitChain::words(len, pass_shape.tiles(len), sort.passes()),
        )?;
        let shape = self.tuning.in_registers(self.tuning.histogram, sort.words());
        for first in (0..sort.passes()).step_by(HISTOGRAM_PASSES) {
            let passes = (sort.passes() - first).min(HISTOGRAM_PASSES);
            let counting = Counting {
                shape,
                passes: first..first + passes,
                copies: 1 << (self.tuning.histogram_counters / DIGITS / passes as u32).ilog2(),
                rounds: shape.tiles(len).div_ceil(self.tuning.resident_cubes),
            };
            self.count_digits(sort, input, counting, &|args| {
                chain(sort, first, &state, args).map(Tally::Whole)
            })?;
        }
        Ok(state)
    }

    /// Where cubes may not wait: the output position of each tile's first item with each digit.
    fn fill_table(
        &self,
        sort: &Sort,
        pass: usize,
        input: &dyn Bind,
        table: &Column,
        shape: Shape,
    ) -> Result<()> {
        let counting = Counting { shape, passes: pass..pass + 1, copies: 1, rounds: 1 };
        self.count_digits(sort, input, counting, &|args| table.bind(args).map(Tally::ByCube))?;
        let kind = counter_kind(bound(&sort.len)?);
        let zero: &dyn Bind =
            if kind == Kind::U32 { &constant(0u32, 1) } else { &constant(0u64, 1) };
        self.scan(
            Span(table),
            table,
            Some(zero),
            Fold { kinds: &[kind], op: &|_| Ok(Operator::Add) },
            table,
        )
    }

    fn count_digits(
        &self,
        sort: &Sort,
        input: &dyn Bind,
        counting: Counting,
        tally: &dyn Fn(&mut Args) -> Result<Tally>,
    ) -> Result<()> {
        let Counting { shape, passes, copies, rounds } = counting;
        let cubes = shape.tiles(bound(&sort.len)?).div_ceil(rounds);
        self.context.launch(cubes, |args| {
            Ok(Histogram {
                shape,
                copies,
                passes: passes.len() as u32,
                cubes: args.length(cubes),
                rounds: args.length(rounds),
                len: sort.len.bind(args)?,
                input: input.bind(args)?,
                order: (sort.order)(args)?,
                first_bit: args.length(sort.first_bit(passes.start)),
                tally: tally(args)?,
            })
        })
    }
}

/// How one launch of [`Histogram`] divides its work.
struct Counting {
    shape: Shape,
    passes: Range<usize>,
    copies: u32,
    rounds: usize,
}

fn chain(sort: &Sort, pass: usize, state: &Column, args: &mut Args) -> Result<DigitChain> {
    let status_words = DigitChain::status_words(bound(&sort.len)?);
    args.wide |= status_words > 1;
    Ok(DigitChain {
        state: state.slot(args)?,
        pass: args.length(pass),
        passes: args.length(sort.passes()),
        status_words,
    })
}
