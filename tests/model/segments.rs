//! The segments of one call, on the host and on the device.

use std::ops::Range;

use impel::__private::Division;
use impel::prelude::*;

use crate::case::{Lengths, Spelling};
use crate::elements::Bits;
use crate::trial::Trial;

/// What a call allows of its segments.
#[derive(Clone, Copy, PartialEq)]
pub enum Allowed {
    Any,
    NoOverlap,
    NoneEmpty,
}

enum Argument {
    Offsets(DeviceVec<u32>),
    Spans(DeviceVec<i32>, DeviceVec<u64>),
    Rows(usize),
    Along([usize; 3]),
}

/// One type for every spelling, so that each call is compiled once.
pub struct Drawn {
    /// Each segment, from its first item to one past its last.
    ranges: Vec<Range<usize>>,
    /// The distance between a segment's items.
    stride: usize,
    argument: Argument,
}

impl impel::Segments for &Drawn {
    fn division(&self) -> impel::Result<Division> {
        match &self.argument {
            Argument::Offsets(starts) => offsets(starts).division(),
            Argument::Spans(starts, ends) => spans(starts, ends).division(),
            Argument::Rows(width) => rows(*width).division(),
            Argument::Along(shape) => along(shape, 1).division(),
        }
    }
}

impl Drawn {
    /// Segments of the main input. Equal segments cut that input to fit them.
    pub fn new(trial: &mut Trial, allowed: Allowed) -> Self {
        match trial.case.spelling {
            Spelling::Offsets => {
                let mut ranges = consecutive(trial);
                let first = ranges[0].start as u32;
                ranges.retain(|range| allowed != Allowed::NoneEmpty || !range.is_empty());
                let ends = ranges.iter().map(|range| range.end as u32);
                let starts: Vec<u32> = std::iter::once(first).chain(ends).collect();
                Self {
                    ranges,
                    stride: 1,
                    argument: Argument::Offsets(trial.gpu.upload(&starts).unwrap()),
                }
            }
            Spelling::Spans => {
                let mut ranges = scattered(trial, allowed != Allowed::NoOverlap);
                ranges.retain(|range| allowed != Allowed::NoneEmpty || !range.is_empty());
                Self::spans(trial, ranges)
            }
            Spelling::Rows => {
                let [slabs, len, _] = shape(trial, 1);
                Self { argument: Argument::Rows(len), ..Self::along([slabs, len, 1]) }
            }
            Spelling::Columns => {
                let stride = 2 + trial.random.magnitude(300);
                Self::along(shape(trial, stride))
            }
        }
    }

    fn spans(trial: &Trial, ranges: Vec<Range<usize>>) -> Self {
        let starts: Vec<i32> = ranges.iter().map(|range| range.start as i32).collect();
        let ends: Vec<u64> = ranges.iter().map(|range| range.end as u64).collect();
        let argument =
            Argument::Spans(trial.gpu.upload(&starts).unwrap(), trial.gpu.upload(&ends).unwrap());
        Self { ranges, stride: 1, argument }
    }

    fn along(shape @ [slabs, len, stride]: [usize; 3]) -> Self {
        let range = |n: usize| {
            let start = n / stride * len * stride + n % stride;
            start..start + (len - 1) * stride + 1
        };
        Self {
            ranges: (0..slabs * stride).map(range).collect(),
            stride,
            argument: Argument::Along(shape),
        }
    }

    /// As many segments, of `each` other items, and how many items that makes.
    pub fn twin(&self, trial: &mut Trial, each: usize) -> (Self, usize) {
        let count = self.count();
        let twin = match self.argument {
            Argument::Rows(_) | Argument::Along(_) => {
                Self::along([count / self.stride, each, self.stride])
            }
            _ => {
                // Spans in reverse order, with a gap after each.
                let ranges: Vec<_> =
                    (0..count).rev().map(|n| n * each..(n + 1) * each - 1).collect();
                Self::spans(trial, ranges)
            }
        };
        (twin, count * each)
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// The length of every segment, if the call knows that they are equal.
    pub fn equal_len(&self) -> Option<usize> {
        match self.argument {
            Argument::Rows(len) | Argument::Along([_, len, _]) => Some(len),
            _ => None,
        }
    }

    /// The positions of each segment's items.
    pub fn positions(&self) -> impl Iterator<Item = Vec<usize>> {
        self.ranges.iter().map(|range| range.clone().step_by(self.stride).collect())
    }

    /// The items of each segment.
    pub fn split(&self, items: &[Bits]) -> impl Iterator<Item = Vec<Bits>> {
        self.positions().map(|positions| positions.into_iter().map(|at| items[at]).collect())
    }

    /// A result for each item: `inside` of each segment, and `outside` of each stretch between them.
    pub fn map(
        &self,
        items: &[Bits],
        inside: impl Fn(&[Bits]) -> Vec<Bits>,
        outside: impl Fn(&[Bits]) -> Vec<Bits>,
    ) -> Vec<Bits> {
        let mut results = vec![None; items.len()];
        for (positions, segment) in self.positions().zip(self.split(items)) {
            positions
                .into_iter()
                .zip(inside(&segment))
                .for_each(|(at, result)| results[at] = Some(result));
        }
        // An offset divides the items outside the segments even if its own segment is empty.
        let division = matches!(self.argument, Argument::Offsets(_)).then(|| self.ranges[0].start);
        let mut all = Vec::with_capacity(items.len());
        while let Some(&result) = results.get(all.len()) {
            let start = all.len();
            let ends_stretch = |&at: &usize| results[at].is_some() || Some(at) == division;
            match result {
                Some(result) => all.push(result),
                None => {
                    let end = (start + 1..items.len()).find(ends_stretch).unwrap_or(items.len());
                    all.extend(outside(&items[start..end]));
                }
            }
        }
        all
    }

    /// The results of each segment in one vector: one after another, or along the segments' axis.
    pub fn join(&self, results: Vec<Vec<Bits>>) -> Vec<Bits> {
        let slab = |slab: &[Vec<Bits>]| -> Vec<Bits> {
            (0..slab[0].len()).flat_map(|n| slab.iter().map(move |column| column[n])).collect()
        };
        results.chunks(self.stride).flat_map(slab).collect()
    }
}

/// Consecutive segments, which at times leave items out at either end.
fn consecutive(trial: &mut Trial) -> Vec<Range<usize>> {
    let random = &mut trial.random;
    let margin = if random.one_in(3) { trial.len / 4 } else { 0 };
    let mut start = random.magnitude(margin);
    let last = trial.len - random.magnitude(margin);
    let short = random.pick(&[3, 40, 600]);
    let mut segments = Vec::new();
    while start < last || segments.is_empty() || random.one_in(3) {
        let len = match trial.case.lengths {
            Lengths::Few if segments.len() >= 3 => last,
            Lengths::Few => random.between(0, last),
            Lengths::Many => random.magnitude(short),
            Lengths::Empty if random.one_in(8) => random.magnitude(200 + last / 50),
            Lengths::Empty => 0,
            Lengths::Long if random.one_in(3) => random.magnitude(short),
            Lengths::Long => random.between(2_000, 12_000),
        };
        let end = last.min(start + len);
        segments.push(start..end);
        start = end;
    }
    segments
}

/// Segments in any order, with gaps between some, and with `overlap` some that reach into others.
fn scattered(trial: &mut Trial, overlap: bool) -> Vec<Range<usize>> {
    let mut segments = consecutive(trial);
    let random = &mut trial.random;
    for n in 0..segments.len() {
        let Range { start, end } = segments[n];
        segments[n] = match random.below(4) {
            0 => random.between(start, end)..end,
            1 if overlap => start..trial.len.min(end + random.magnitude(2 * (end - start) + 3)),
            // An empty span may lie inside any other.
            _ if start == end => start / 2..start / 2,
            _ => start..end,
        };
        segments.swap(n, random.between(0, n));
    }
    segments
}

/// The shape of a tensor whose last axis has about `stride` items. It cuts the main input to that.
pub fn shape(trial: &mut Trial, stride: usize) -> [usize; 3] {
    let stride = stride.min(trial.len / 2).max(1);
    let most = trial.len / stride;
    let wanted = match trial.case.lengths {
        Lengths::Few => most / trial.random.between(1, 4),
        Lengths::Many => trial.random.magnitude(600),
        Lengths::Empty => trial.random.between(1, 3),
        Lengths::Long => trial.random.pick(&[1_000, 2_049, 4_096, 5_000, 8_192, 50_257]),
    };
    let len = wanted.min(most).max(1);
    trial.len = most / len * len * stride;
    [most / len, len, stride]
}
