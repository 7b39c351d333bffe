//! The passes of a least-significant-digit radix sort.

use std::ops::Range;

use impel_core::{Args, Kind, Result, Shape};
use impel_kernels::unit::Stretched;
use impel_kernels::{
    DIGIT_BITS, DIGITS, DigitChain, DigitTable, Histogram, Offsets, Operator, RadixPass, Schedule,
    Tally,
};
use impel_runtime::Column;
use impel_views::{Bind, Plan, Sequence, constant};

use super::carry::{Fold, counter_kind};
use super::{BindPlan, Cast, Counted, Span, bound, untyped};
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
    /// The tiles of segments to sort each alone and in place, as [`DigitTable::pieces`] has them.
    pub pieces: Option<&'a dyn Bind>,
}

impl Sort<'_> {
    /// Even no bits take a pass, which checks the arguments and fills the output.
    ///
    /// Segments cannot be copied back as one, so they take one more pass if they must. Its digit has no
    /// live bits, even where the shift to it wraps.
    fn passes(&self) -> usize {
        let digits = self.bits.len().div_ceil(DIGIT_BITS as usize).max(1);
        digits.next_multiple_of(if self.pieces.is_some() { 2 } else { 1 })
    }

    /// The passes that each launch of [`Histogram`] counts for.
    fn histograms(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.passes())
            .step_by(HISTOGRAM_PASSES)
            .map(|first| first..self.passes().min(first + HISTOGRAM_PASSES))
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
        let tiles = sort.pieces.map_or(Ok(shape.tiles(len)), bound)?;
        let cubes =
            if sort.pieces.is_some() { tiles.min(self.tuning.resident_cubes) } else { tiles };
        let scratch = Column::new(&self.context, sort.kinds.clone(), len)?;
        let onesweep = self.capabilities().cubes_may_wait
            && (sort.pieces.is_none() || DigitChain::status_words(len) == 1);
        let state = match onesweep {
            true if sort.pieces.is_some() => {
                self.start_segment_chain(sort, route.from, shape, cubes)?
            }
            true => self.start_chain(sort, route.from, shape)?,
            false => Column::new(&self.context, vec![counter_kind(len)], DIGITS as usize * tiles)?,
        };
        let table = |args: &mut Args| {
            let pieces = sort.pieces.map(|pieces| pieces.bind(args)).transpose()?;
            Result::<_>::Ok(DigitTable {
                entries: state.bind(args)?,
                cubes: args.length(cubes),
                pieces,
            })
        };
        for pass in 0..passes {
            let (input, output): (&dyn Bind, &dyn Bind) = match pass {
                0 => (route.from, &scratch),
                _ if pass % 2 == 0 => (route.spare, &scratch),
                _ => (&scratch, if pass + 1 == passes { route.to } else { route.spare }),
            };
            if !onesweep {
                let counting = Counting { shape, cubes, passes: pass..pass + 1, copies: 1 };
                self.count_digits(sort, input, counting, &|args| table(args).map(Tally::ByTile))?;
                self.scan_table(sort, &state)?;
            }
            self.context.launch(cubes, |args| {
                let offsets = match onesweep {
                    true => Offsets::Chained(chain(sort, pass, &state, args)?),
                    false => Offsets::Table(table(args)?),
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
        let ((header, per_tile), tiles) =
            (DigitChain::words(len, sort.passes(), false), pass_shape.tiles(len));
        let state = Column::zeroed_words(&self.context, header + tiles * per_tile)?;
        let shape = self.tuning.in_registers(self.tuning.histogram, sort.words());
        let rounds = shape.tiles(len).div_ceil(self.tuning.resident_cubes);
        for passes in sort.histograms() {
            let (first, copies) = (
                passes.start,
                1 << (self.tuning.histogram_counters / DIGITS / passes.len() as u32).ilog2(),
            );
            let counting =
                Counting { shape, cubes: shape.tiles(len).div_ceil(rounds), passes, copies };
            self.count_digits(sort, input, counting, &|args| {
                Ok(Tally::Whole(chain(sort, first, &state, args)?, args.length(rounds)))
            })?;
        }
        let can_schedule = sort.passes() <= Schedule::MAX_PASSES
            && Schedule::SHAPE.units <= self.capabilities().max_units;
        if can_schedule && tiles >= self.tuning.scheduled_tiles {
            self.context.launch(1, |args| {
                Ok(Schedule {
                    shape: Schedule::SHAPE,
                    len: sort.len.bind(args)?,
                    chain: chain(sort, 0, &state, args)?,
                })
            })?;
        }
        Ok(state)
    }

    /// [`Self::start_chain`] for pieces. There are seldom as many as there may be, so only the scratch
    /// of those that there are is cleared.
    fn start_segment_chain(
        &self,
        sort: &Sort,
        input: &dyn Bind,
        shape: Shape,
        cubes: usize,
    ) -> Result<Column> {
        let (header, per_tile) = DigitChain::words(bound(&sort.len)?, sort.passes(), true);
        let pieces = sort.pieces.expect("the sort has pieces");
        let most = bound(pieces)? * per_tile;
        let state = Column::new(&self.context, vec![Kind::U32], header + most)?;
        let plan = |args: &mut Args| Ok(Plan::new(Stretched(pieces.bind(args)?, per_tile as u32)));
        let in_use = constant((), header).chain(untyped(Counted { most, plan: &plan }));
        let clearing = Shape { items: 64, ..self.tuning.in_registers(self.tuning.map, 1) };
        self.map(Span(&in_use), &constant(0u32, header + most), &state, clearing)?;
        sort.histograms().try_for_each(|passes| {
            let first = passes.start;
            let tally = |args: &mut Args| {
                Ok(Tally::BySegment(chain(sort, first, &state, args)?, args.length(cubes)))
            };
            self.count_digits(sort, input, Counting { shape, cubes, passes, copies: 1 }, &tally)
        })?;
        Ok(state)
    }

    /// Turns the counts in a [`DigitTable`] into places.
    fn scan_table(&self, sort: &Sort, table: &Column) -> Result<()> {
        let kind = counter_kind(bound(&sort.len)?);
        let (zero, fold) =
            (Cast(constant(0u32, 1), kind), Fold { kinds: &[kind], op: &|_| Ok(Operator::Add) });
        let Some(pieces) = sort.pieces else {
            return self.scan(Span(table), table, Some(&zero), fold, table);
        };
        let plan = |args: &mut Args| Ok(Plan::new(Stretched(pieces.bind(args)?, DIGITS)));
        let in_use = Counted { most: bound(table)?, plan: &plan };
        self.scan(Span(&in_use), table, Some(&zero), fold, table)
    }

    fn count_digits(
        &self,
        sort: &Sort,
        input: &dyn Bind,
        counting: Counting,
        tally: &dyn Fn(&mut Args) -> Result<Tally>,
    ) -> Result<()> {
        let Counting { shape, cubes, passes, copies } = counting;
        self.context.launch(cubes, |args| {
            Ok(Histogram {
                shape,
                copies,
                passes: passes.len() as u32,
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
    cubes: usize,
    passes: Range<usize>,
    copies: u32,
}

fn chain(sort: &Sort, pass: usize, state: &Column, args: &mut Args) -> Result<DigitChain> {
    let status_words = DigitChain::status_words(bound(&sort.len)?);
    args.wide |= status_words > 1;
    Ok(DigitChain {
        state: state.slot(args)?,
        pass: args.length(pass),
        passes: args.length(sort.passes()),
        status_words,
        pieces: sort.pieces.map(|pieces| pieces.bind(args)).transpose()?,
    })
}
