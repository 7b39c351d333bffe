//! Calls on sorted input: merges, set operations and searches.

use std::ops::Range;

use impel::IndexLayout;

use super::prelude::*;
use crate::case::BLOCK;

fn two_sorted_inputs(trial: &mut Trial) -> (Vec<Bits>, Vec<Bits>) {
    let a = trial.sorted_items();
    let related = trial.related(&a);
    let b = trial.order.sorted(&related);
    if trial.random.one_in(2) { (a, b) } else { (b, a) }
}

fn merged(trial: &Trial, a: &[Bits], b: &[Bits]) -> Vec<Bits> {
    trial.order.sorted(&[a, b].concat())
}

pub fn merge<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let (a, b) = two_sorted_inputs(trial);
    let a_in = trial.input::<T>(&a);
    let b_in = trial.side::<T>(&b);
    let mut out = trial.output(a.len() + b.len());
    trial.gpu.merge_into(
        N::read(&a_in),
        N::Side::read(&b_in),
        R::order(trial),
        N::Side::write(&mut out),
    )?;
    out.expect(&merged(trial, &a, &b));
    Ok(())
}

/// Each call's name, its method, and what it keeps, as for `HostOrder::combine`.
macro_rules! set_operations {
    ($($name:ident, $method:ident, $keeps:expr;)*) => {$(
        pub fn $name<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
            let (a, b) = two_sorted_inputs(trial);
            let mut expected = trial.order.combine(&a, &b, $keeps);
            let len = expected.len();
            let a_in = trial.side::<T>(&a);
            let b_in = trial.input::<T>(&b);
            let mut out = trial.output_for(&mut expected);
            let count = trial.gpu.$method(
                N::Side::read(&a_in),
                N::read(&b_in),
                R::order(trial),
                N::Side::write(&mut out),
            )?;
            assert_count(count, len);
            out.expect(&expected);
            Ok(())
        }
    )*};
}

set_operations! {
    set_union, set_union_into, [true, true, true];
    set_intersection, set_intersection_into, [false, true, false];
    set_difference, set_difference_into, [true, false, false];
    set_symmetric_difference, set_symmetric_difference_into, [true, false, true];
}

struct Search {
    keys: Vec<Bits>,
    needles: Vec<Bits>,
    answers: Vec<Bits>,
}

impl Search {
    /// `answer` gives a needle's result from the range of the keys that tie with it.
    fn draw(trial: &mut Trial, answer: fn(Range<usize>) -> Bits) -> Self {
        let keys = trial.sorted_items();
        let mut needles = trial.related(&keys);
        // Needles that are in order take a path of their own.
        if trial.random.one_in(3) {
            needles = trial.order.sorted(&needles);
        }
        let answers = trial.order.equal_ranges(&keys, &needles).into_iter().map(answer).collect();
        Self { keys, needles, answers }
    }
}

fn both_ends(range: Range<usize>) -> Bits {
    (range.start as u32, range.end as u32).pack()
}

/// Each call's name, its method, the type of its results, and its answer for [`Search::draw`].
macro_rules! searches {
    ($($name:ident, $method:ident, $Answer:ty, $answer:expr;)*) => {$(
        pub fn $name<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
            const ANSWER: fn(Range<usize>) -> Bits = $answer;
            let search = Search::draw(trial, ANSWER);
            let keys = trial.input::<T>(&search.keys);
            let needles = trial.side::<T>(&search.needles);
            let mut out = trial.output::<$Answer>(search.needles.len());
            trial.gpu.$method(
                N::read(&keys),
                N::Side::read(&needles),
                R::order(trial),
                N::Side::write(&mut out),
            )?;
            out.expect(&search.answers);
            Ok(())
        }
    )*};
}

searches! {
    lower_bound, lower_bound_into, u32, |range| range.start as Bits;
    upper_bound, upper_bound_into, u32, |range| range.end as Bits;
    equal_range, equal_range_into, (u32, u32), both_ends;
    binary_search, binary_search_into, bool, |range| Bits::from(!range.is_empty());
}

/// The layout changes the kernel, so all the seeds of a block have the same.
fn layout(trial: &Trial) -> IndexLayout {
    let layouts =
        [IndexLayout::Eytzinger, IndexLayout::Tree4, IndexLayout::Tree8, IndexLayout::Tree16];
    crate::random::Random::new(trial.case.seed / BLOCK, "layout").pick(&layouts)
}

pub fn search_index<T: Item, N: Nest, R: Ordering>(trial: &mut Trial) -> Result<()> {
    let search = Search::draw(trial, both_ends);
    let keys = trial.input::<T>(&search.keys);
    let needles = trial.side::<T>(&search.needles);
    let mut out = trial.output(search.needles.len());
    let index = trial.gpu.search_index_as(N::read(&keys), R::order(trial), layout(trial))?;
    trial.gpu.copy(index.equal_range(N::Side::read(&needles)), N::Side::write(&mut out))?;
    out.expect(&search.answers);
    Ok(())
}
