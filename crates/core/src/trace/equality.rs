//! `==` on any element.
//!
//! A derived `PartialEq` compares field by field, and so does the device, except where a field's `impl` is
//! marked `#[functor]`. A macro cannot see whether an unmarked `impl` is derived. So the host's `==` is
//! first tried on some pairs of values, and the kernel is refused if any result differs.

use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::leaf::Leaf;
use super::parts::{Part, variant_of};
use super::{Comparison, Traced, Val, Value, choose, lit, reject};
use crate::{Element, Error, Field, Kind, Layout, decode};

/// The device code of a hand-written `==`.
pub type Equals = fn(Value, Value) -> Val<bool>;

/// `a == b`.
pub fn equal<T: Element + PartialEq>(a: Val<T>, b: Val<T>) -> Val<bool> {
    let whole = Field::of::<T>(0);
    let holds = |probe: Probe| {
        let [a, b] = probe.operands.map(|words| decode::<T>(&words));
        catch_unwind(AssertUnwindSafe(|| a == b)).is_ok_and(|is_equal| is_equal == probe.is_equal)
    };
    if !is_built_in(whole.layout) && !probes(whole).into_iter().all(holds) {
        reject(Error::InvalidArgument(format!(
            "a functor uses `==` on `{}`, which does not compare field by field: put \
             `#[impel::functor]` on its `impl PartialEq`, or on its field's",
            type_name::<T>()
        )));
    }
    compare(whole, a.value(), b.value())
}

/// Whether `value` matches a pattern that is a constant. Rust allows only those with a derived `==`.
pub fn matches_constant<T: Element>(value: Val<T>, constant: T) -> Val<bool> {
    compare(Field { equals: None, ..Field::of::<T>(0) }, lit(constant).value(), value.value())
}

/// Whether the element is made of tuples, arrays and leaves alone.
fn is_built_in(layout: Layout) -> bool {
    match layout {
        Layout::Leaf(_) => true,
        Layout::Tuple(fields) => fields.iter().all(|field| is_built_in(field.layout)),
        Layout::Array { item, .. } => is_built_in(item.layout),
        _ => false,
    }
}

fn compare(Field { layout, equals, .. }: Field, a: Value, b: Value) -> Val<bool> {
    match (equals, layout) {
        (Some(equals), _) => equals(a, b),
        _ if is_built_in(layout) => a.compare(Comparison::Eq, b),
        (_, Layout::Enum(variants)) => {
            let [variant, other] = [a, b].map(|value| variant_of(variants, value));
            let with_fields =
                (0..variants.fields.len()).filter(|&n| !variants.fields[n].is_empty());
            with_fields.fold(variant.eq(other), |so_far, n| {
                let is_this = variant.eq(n as u32);
                let parts = Part::all_of(variants, n).into_iter();
                compare_fields(is_this & so_far, variants.fields[n], parts, [a, b])
                    | (!is_this & so_far)
            })
        }
        _ => {
            let fields = layout.fields();
            let mut end = 0;
            let locate = |field: &Field| {
                let start = end;
                end += field.layout.kinds().len();
                Part { leaves: start..end, as_words: None }
            };
            compare_fields(lit(true), &fields, fields.iter().map(locate), [a, b])
        }
    }
}

/// `so_far`, and whether each of these `fields` is equal in `a` and `b`.
fn compare_fields(
    so_far: Val<bool>,
    fields: &[Field],
    parts: impl Iterator<Item = Part>,
    [a, b]: [Value; 2],
) -> Val<bool> {
    fields.iter().zip(parts).fold(so_far, |so_far, (&field, part)| {
        let is_equal = || compare(field, part.of(a), part.of(b));
        // A hand-written `==` may raise a fault, so it runs only where Rust would run it.
        let is_known = so_far.leaf().constant().is_some();
        match is_built_in(field.layout) && !is_known {
            true => is_equal() & so_far,
            false => choose(so_far, is_equal, || lit(false)),
        }
    })
}

/// The words of two values, and whether they are equal field by field.
struct Probe {
    operands: [Vec<u32>; 2],
    is_equal: bool,
}

impl Probe {
    /// The same values as a field from word `start` on, among `words` words that are otherwise zero.
    fn within(self, start: usize, words: usize) -> Self {
        let embed = |field: Vec<u32>| {
            let mut whole = vec![0; words];
            whole[start..][..field.len()].copy_from_slice(&field);
            whole
        };
        Self { operands: self.operands.map(embed), ..self }
    }
}

/// Pairs of values that differ in one leaf, in their variant, or in the order of two fields.
fn probes(Field { layout, equals, .. }: Field) -> Vec<Probe> {
    let words = layout.words();
    match layout {
        _ if equals.is_some() => Vec::new(),
        Layout::Leaf(kind) => leaf_probes(kind),
        Layout::Array { item, len, .. } => {
            let first_two = field_probes(&vec![*item; len.min(2)]).into_iter();
            first_two.map(|probe| probe.within(0, words)).collect()
        }
        Layout::Enum(variants) if variants.tag().is_some() => {
            let mut all = Vec::new();
            for (variant, fields) in (0u32..).zip(variants.fields) {
                for mut probe in field_probes(fields).into_iter().map(|it| it.within(1, words)) {
                    probe.operands.iter_mut().for_each(|operand| operand[0] = variant);
                    all.push(probe);
                }
                for other in [0, variant.saturating_sub(1), variant] {
                    let operands = [vec![variant], vec![other]];
                    all.push(Probe { operands, is_equal: other == variant }.within(0, words));
                }
            }
            all
        }
        Layout::Enum(variants) => field_probes(variants.fields[0]),
        _ => field_probes(&layout.fields()),
    }
}

fn field_probes(fields: &[Field]) -> Vec<Probe> {
    let words = fields.iter().map(|field| field.layout.words()).sum();
    let mut all = Vec::new();
    let mut start = 0;
    for (position, &field) in fields.iter().enumerate() {
        for probe in probes(field) {
            if !probe.is_equal
                && fields.get(position + 1).is_some_and(|it| it.layout == field.layout)
            {
                let [a, b] = &probe.operands;
                let swapped = [[&a[..], b].concat(), [&b[..], a].concat()];
                all.push(Probe { operands: swapped, is_equal: false }.within(start, words));
            }
            all.push(probe.within(start, words));
        }
        start += field.layout.words();
    }
    all
}

fn leaf_probes(kind: Kind) -> Vec<Probe> {
    let top_bit = 1u64 << (kind.bits() - 1);
    let all_bits = top_bit | (top_bit - 1);
    let pairs = match kind {
        Kind::Bool => vec![(1, 1, true), (0, 1, false)],
        // Zeros of both signs, a NaN, the least subnormal, and the number after 2.
        _ if kind.is_float() => {
            let two = top_bit >> 1;
            let signs = [(0, top_bit, true), (two, two | top_bit, false)];
            let others = [(all_bits, all_bits, false), (0, 1, false), (two, two + 1, false)];
            [&signs[..], &others, &[(two, two, true)]].concat()
        }
        // The last pair is a letter in both cases.
        _ => vec![(1, 1, true), (0, 1, false), (1, 1 | top_bit, false), (65, 97, false)],
    };
    let words = |bits: u64| {
        let words = Leaf::from_bits(kind, bits).value().constant_words();
        words.expect("it is a constant")
    };
    let probe = |(a, b, is_equal)| Probe { operands: [a, b].map(words), is_equal };
    pairs.into_iter().map(probe).collect()
}
