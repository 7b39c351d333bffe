//! The quick set: for each kernel family, a few seeds that cover every pair of choices that matters.

use std::collections::{BTreeSet, HashSet};

use crate::calls::{FAMILIES, Family};
use crate::case::{BLOCK, Case, Data, LARGEST, Lengths, Size, Spelling, Tiles};
use crate::devices;

/// How many blocks of seeds each family's quick set is chosen from.
const CANDIDATES: usize = 1_200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Axis {
    Call,
    Element,
    Class,
    Rule,
    Nesting,
    Tiles,
    Size,
    Data,
    Spelling,
    Lengths,
}

/// The pairs of choices that decide which kernel is compiled. An axis that is paired with itself
/// needs only each of its values: the calls of a family share a kernel, and so nearly do the
/// elements of a class.
const COMPILED_PAIRS: [(Axis, Axis); 8] = [
    (Axis::Call, Axis::Call),
    (Axis::Element, Axis::Element),
    (Axis::Class, Axis::Rule),
    (Axis::Class, Axis::Nesting),
    (Axis::Class, Axis::Tiles),
    (Axis::Rule, Axis::Nesting),
    (Axis::Rule, Axis::Tiles),
    (Axis::Nesting, Axis::Tiles),
];

/// [`COMPILED_PAIRS`], and for segments those with their spelling, which chooses a call's method.
fn compiled_pairs(family: &Family) -> Vec<(Axis, Axis)> {
    let others = [Axis::Call, Axis::Class, Axis::Rule, Axis::Nesting, Axis::Tiles];
    let spelt = others.map(|other| (other, Axis::Spelling));
    COMPILED_PAIRS.into_iter().chain(spelt.into_iter().filter(|_| family.segmented)).collect()
}

/// The pairs in which one choice is only a kernel's input.
fn input_pairs(family: &Family) -> Vec<(Axis, Axis)> {
    let mut inputs = vec![Axis::Size, Axis::Data];
    inputs.extend(family.segmented.then_some(Axis::Lengths));
    let mut others = vec![Axis::Call, Axis::Class, Axis::Rule, Axis::Nesting, Axis::Tiles];
    others.extend(family.segmented.then_some(Axis::Spelling));
    let mut pairs = Vec::new();
    for input in inputs {
        pairs.extend(others.iter().map(|&other| (other, input)));
        others.push(input);
    }
    pairs
}

/// An axis, and the number of a value on it.
type Choice = (Axis, usize);

fn choice(case: &Case, axis: Axis) -> Choice {
    let element = case.instance.element;
    let value = match axis {
        Axis::Call => case.family.calls.iter().position(|call| call.name == case.call.name),
        Axis::Element => {
            let instances = &case.family.calls[0].instances;
            instances.iter().position(|instance| instance.element.name == element.name)
        }
        Axis::Class => Some(element.class as usize),
        Axis::Rule => Some(case.instance.rule as usize),
        Axis::Nesting => Some(case.instance.nesting as usize),
        Axis::Tiles => Some(case.tiles as usize),
        Axis::Size => Some(case.size as usize),
        Axis::Data => Some(case.data as usize),
        Axis::Spelling => Some(case.spelling as usize),
        Axis::Lengths => Some(case.lengths as usize),
    };
    (axis, value.expect("the first call of a family takes every element"))
}

fn pairs_of(case: &Case, axes: &[(Axis, Axis)]) -> Vec<(Choice, Choice)> {
    // With one item or none, the data and the segments are all alike.
    let counts = |&&(a, b): &&(Axis, Axis)| {
        case.size != Size::Trivial || a == Axis::Size || !matches!(b, Axis::Data | Axis::Lengths)
    };
    axes.iter().filter(counts).map(|&(a, b)| (choice(case, a), choice(case, b))).collect()
}

/// Adds to `chosen` the candidate with the most new pairs, until none has any.
fn cover(chosen: &mut Vec<Case>, candidates: &[Case], axes: &[(Axis, Axis)]) {
    let mut covered: HashSet<_> = chosen.iter().flat_map(|case| pairs_of(case, axes)).collect();
    let mut left: Vec<_> = candidates.iter().map(|case| (case, pairs_of(case, axes))).collect();
    loop {
        left.iter_mut().for_each(|(_, pairs)| pairs.retain(|pair| !covered.contains(pair)));
        left.retain(|(_, pairs)| !pairs.is_empty());
        let Some((case, pairs)) = left.iter().rev().max_by_key(|(_, pairs)| pairs.len()) else {
            return;
        };
        chosen.push(**case);
        covered.extend(pairs);
    }
}

fn quick_set(name: &str, float64: bool) -> Vec<Case> {
    let index = FAMILIES.iter().position(|family| family.name == name).unwrap();
    let cases_of = |block: u64| {
        let cases = (block * BLOCK..(block + 1) * BLOCK).map(move |seed| Case::draw(seed, float64));
        cases.filter(|case| Size::QUICK.contains(&case.size))
    };
    let blocks = (index as u64..).step_by(FAMILIES.len()).take(CANDIDATES);

    // Kernels cost the most, so first take as few as cover their pairs, each on several tiles.
    let medium = |block| cases_of(block).find(|case| case.size == Size::Medium);
    let kernels: Vec<Case> = blocks.filter_map(medium).collect();
    let mut chosen = Vec::new();
    cover(&mut chosen, &kernels, &compiled_pairs(&FAMILIES[index]));

    // Then cover the inputs with other seeds of those blocks, and last with those of any block.
    let axes = input_pairs(&FAMILIES[index]);
    let siblings: Vec<Case> = chosen.iter().flat_map(|case| cases_of(case.seed / BLOCK)).collect();
    cover(&mut chosen, &siblings, &axes);
    let others = kernels[..CANDIDATES / 8].iter().flat_map(|case| cases_of(case.seed / BLOCK));
    cover(&mut chosen, &others.collect::<Vec<Case>>(), &axes);
    chosen.sort_by_key(|case| case.seed);
    chosen
}

fn run(family: &str) {
    let gpu = devices::open();
    let cases = quick_set(family, gpu.capabilities().float64);
    let failures: Vec<String> =
        cases.iter().filter_map(|case| case.run(&gpu, LARGEST).err()).collect();
    let blocks: BTreeSet<u64> = cases.iter().map(|case| case.seed / BLOCK).collect();
    let kernels = gpu.statistics().compiles;
    println!("{family}: {} calls in {} blocks, {kernels} kernels", cases.len(), blocks.len());
    assert!(failures.is_empty(), "{} calls failed\n{}", failures.len(), failures.join("\n"));
}

macro_rules! tests {
    ($($family:ident),*) => {
        const TESTED: &[&str] = &[$(stringify!($family)),*];

        $(#[test]
        fn $family() {
            run(stringify!($family));
        })*
    };
}

tests! {
    map, reduce, extrema, find, scan, by_key, compact, sort, select, merge, search, histogram, expand,
    segmented_fold, segmented_sort, segmented_select, segmented_sample
}

/// Every value that `axis` can have in the family of `sample`.
fn values(sample: Case, axis: Axis, float64: bool) -> HashSet<Choice> {
    let mut cases = Vec::new();
    for call in &sample.family.calls {
        let instances =
            call.instances.iter().filter(|instance| float64 || !instance.needs_float64());
        cases.extend(instances.map(|instance| Case { call, instance, ..sample }));
    }
    cases.extend([Tiles::Normal, Tiles::Tiny].map(|tiles| Case { tiles, ..sample }));
    cases.extend(Size::QUICK.map(|size| Case { size, ..sample }));
    cases.extend(Data::ALL.map(|data| Case { data, ..sample }));
    cases.extend(Spelling::ALL.map(|spelling| Case { spelling, ..sample }));
    cases.extend(Lengths::ALL.map(|lengths| Case { lengths, ..sample }));
    cases.iter().map(|case| choice(case, axis)).collect()
}

#[test]
fn every_family_runs_every_pair_that_matters() {
    assert_eq!(FAMILIES.iter().map(|family| family.name).collect::<Vec<_>>(), TESTED);
    for (family, float64) in FAMILIES.iter().flat_map(|family| [(family, true), (family, false)]) {
        let cases = quick_set(family.name, float64);
        let axes = [compiled_pairs(family), input_pairs(family)].concat();
        let covered: HashSet<_> = cases.iter().flat_map(|case| pairs_of(case, &axes)).collect();
        for (first_axis, second_axis) in axes {
            let seconds = values(cases[0], second_axis, float64);
            for first in values(cases[0], first_axis, float64) {
                for &second in
                    seconds.iter().filter(|&&second| first_axis != second_axis || first == second)
                {
                    assert!(
                        covered.contains(&(first, second)),
                        "{} lacks {first:?} with {second:?}",
                        family.name
                    );
                }
            }
        }
    }
}
