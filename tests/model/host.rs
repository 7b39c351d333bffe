//! The host models. None uses an algorithm or an order of Impel's.

use std::ops::Range;

use crate::elements::{Bits, Encoding, Field, mask};

pub type Op = fn(Bits, Bits) -> Bits;

/// `assert_eq!` for long vectors: it shows the first difference.
#[track_caller]
pub fn assert_same(found: &[Bits], expected: &[Bits]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if found != expected {
        let at = (0..found.len()).find(|&at| found[at] != expected[at]).unwrap();
        panic!("item {at} of {} is {:#x}, not {:#x}", found.len(), found[at], expected[at]);
    }
}

pub fn width(fields: &[Field]) -> u32 {
    fields.iter().map(|field| field.width).sum()
}

/// The unsigned number that orders as `item` does. Zeros tie, and NaNs tie above infinity.
fn radix(fields: &[Field], item: Bits) -> Bits {
    let mut joined = 0;
    let mut shift = 0;
    for field in fields.iter().rev() {
        let all = mask(field.width);
        let sign = 1 << (field.width - 1);
        let bits = item >> shift & all;
        let ordered = match field.encoding {
            Encoding::Unsigned => bits,
            Encoding::Signed => bits ^ sign,
            Encoding::Float { fraction_bits } => {
                let infinity = (sign - 1) & !mask(fraction_bits);
                match bits & !sign {
                    0 => sign,
                    magnitude if magnitude > infinity => all,
                    _ if bits & sign != 0 => bits ^ all,
                    _ => bits | sign,
                }
            }
        };
        joined |= ordered << shift;
        shift += field.width;
    }
    joined
}

/// An order, as a rank for each item: lower ranks come first, and equal ranks tie.
pub struct HostOrder {
    pub key: fn(Bits) -> Bits,
    pub key_fields: &'static [Field],
    pub bits: Option<Range<u32>>,
    pub descending: bool,
}

impl HostOrder {
    pub fn natural(fields: &'static [Field]) -> Self {
        Self { key: |item| item, key_fields: fields, bits: None, descending: false }
    }

    pub fn rank(&self, item: Bits) -> Bits {
        let whole = radix(self.key_fields, (self.key)(item));
        let live = match &self.bits {
            Some(bits) => (whole & mask(bits.end)) >> bits.start,
            None => whole,
        };
        if self.descending { !live } else { live }
    }

    pub fn ranks(&self, items: &[Bits]) -> Vec<Bits> {
        items.iter().map(|&item| self.rank(item)).collect()
    }

    pub fn argsort(&self, items: &[Bits]) -> Vec<Bits> {
        let mut ranked: Vec<(Bits, usize)> = self.ranks(items).into_iter().zip(0..).collect();
        ranked.sort_by_key(|pair| pair.0);
        ranked.into_iter().map(|(_, position)| position as Bits).collect()
    }

    pub fn sorted(&self, items: &[Bits]) -> Vec<Bits> {
        gather(items, &self.argsort(items))
    }

    /// For each needle, the range of `sorted` that ties with it.
    pub fn equal_ranges(&self, sorted: &[Bits], needles: &[Bits]) -> Vec<Range<usize>> {
        let ranks = self.ranks(sorted);
        let range = |needle: Bits| {
            ranks.partition_point(|&rank| rank < needle)
                ..ranks.partition_point(|&rank| rank <= needle)
        };
        self.ranks(needles).into_iter().map(range).collect()
    }

    /// The runs of consecutive items that tie.
    pub fn runs(&self, items: &[Bits]) -> Vec<Range<usize>> {
        let mut end = 0;
        let next = |run: &[Bits]| {
            end += run.len();
            end - run.len()..end
        };
        self.ranks(items).chunk_by(|a, b| a == b).map(next).collect()
    }

    /// The position of the first item that ties with `value`, and how many do.
    pub fn matches(&self, items: &[Bits], value: Bits) -> (Option<usize>, usize) {
        let wanted = self.rank(value);
        let ranks = self.ranks(items);
        let first = ranks.iter().position(|&rank| rank == wanted);
        (first, ranks.iter().filter(|&&rank| rank == wanted).count())
    }

    /// A set operation. `keeps` says whether to keep an item that only `a` has, one that both have,
    /// and one that only `b` has.
    pub fn combine(&self, a: &[Bits], b: &[Bits], keeps: [bool; 3]) -> Vec<Bits> {
        let rank_at = |items: &[Bits], at: usize| items.get(at).map(|&item| self.rank(item));
        let mut kept = Vec::new();
        let mut in_a = 0;
        let mut in_b = 0;
        loop {
            let (item, side) = match (rank_at(a, in_a), rank_at(b, in_b)) {
                (None, None) => return kept,
                (Some(x), Some(y)) if x == y => (a[in_a], 1),
                (Some(x), y) if y.is_none_or(|y| x < y) => (a[in_a], 0),
                _ => (b[in_b], 2),
            };
            if keeps[side] {
                kept.push(item);
            }
            in_a += usize::from(side != 2);
            in_b += usize::from(side != 0);
        }
    }
}

pub fn gather(items: &[Bits], positions: &[Bits]) -> Vec<Bits> {
    positions.iter().map(|&position| items[position as usize]).collect()
}

pub fn iota(len: usize) -> Vec<Bits> {
    (0..len as Bits).collect()
}

pub fn reversed(items: &[Bits]) -> Vec<Bits> {
    items.iter().rev().copied().collect()
}

/// The items whose flag is `wanted`.
pub fn select(items: &[Bits], flags: &[Bits], wanted: bool) -> Vec<Bits> {
    let flagged = items.iter().zip(flags).filter(|(_, flag)| (**flag == 1) == wanted);
    flagged.map(|(&item, _)| item).collect()
}

/// The first item of each part.
pub fn firsts(items: &[Bits], parts: &[Range<usize>]) -> Vec<Bits> {
    parts.iter().map(|part| items[part.start]).collect()
}

/// The fold of each part, from `init` if there is one.
pub fn folds(items: &[Bits], parts: &[Range<usize>], init: Option<Bits>, op: Op) -> Vec<Bits> {
    let fold = |part: &Range<usize>| {
        init.into_iter().chain(items[part.clone()].iter().copied()).reduce(op).unwrap()
    };
    parts.iter().map(fold).collect()
}

/// An exclusive scan from `init`, or an inclusive one if there is none.
pub fn scan(items: &[Bits], init: Option<Bits>, op: Op) -> Vec<Bits> {
    let mut results = Vec::with_capacity(items.len() + 1);
    results.extend(init);
    for &item in items {
        results.push(results.last().map_or(item, |&total| op(total, item)));
    }
    results.truncate(items.len());
    results
}

/// [`scan`] of each part.
pub fn scans(items: &[Bits], parts: &[Range<usize>], init: Option<Bits>, op: Op) -> Vec<Bits> {
    parts.iter().flat_map(|part| scan(&items[part.clone()], init, op)).collect()
}
