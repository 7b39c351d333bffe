//! Random nestings of views, against the same steps on a `Vec`.

use impel::__private::{AnyView, Counts, Erase, Seal};
use impel::Result;
use impel::prelude::*;
use proptest::prelude::*;

use crate::common::*;

/// A view of any type. Each test uses it only as what it is: a view or a sink.
struct Any<'a>(Box<dyn Erase + 'a>);

fn any_view<'a>(view: impl Sequence<Item = u32> + 'a) -> Any<'a> {
    Any(Box::new(view))
}

impl Erase for Any<'_> {
    fn erase(&self, counts: Counts) -> Result<AnyView> {
        self.0.erase(counts)
    }
}

impl Sequence for Any<'_> {
    type Item = u32;
}

impl View for Any<'_> {
    fn fetch(&self, _: usize) -> Result<u32> {
        unreachable!("no functor captures it")
    }
}

impl Sink for Any<'_> {
    // SAFETY: the tests write only through those that are made of sinks.
    const SEAL: Seal<Self> = unsafe { Seal::vouch() };
}

/// One adaptor. Fractions are in 256ths of the length.
#[derive(Clone, Debug)]
enum Step {
    Slice(u8, u8),
    Counted,
    Reverse,
    Stride(usize),
    Rotate(u8),
    ChainTail(usize),
    Transform(u32),
    Zip,
    Enumerate,
    ChainCounter(usize),
}

/// The number that the tests' `Count` holds.
const COUNT: usize = 150;

fn writable_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        (0..64u8, 192..=255u8).prop_map(|(from, to)| Step::Slice(from, to)),
        Just(Step::Counted),
        Just(Step::Reverse),
        (1..4usize).prop_map(Step::Stride),
        any::<u8>().prop_map(Step::Rotate),
        (0..300usize).prop_map(Step::ChainTail),
    ]
}

fn readable_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => writable_step(),
        1 => any::<u32>().prop_map(Step::Transform),
        1 => Just(Step::Zip),
        1 => Just(Step::Enumerate),
        1 => (0..300usize).prop_map(Step::ChainCounter),
    ]
}

/// What a tail reads as, and what marks a discarded position in a sink's model.
const TAIL: u32 = u32::MAX;

/// Applies `step` to a view and to its model. `tail(n)` is `n` more positions.
fn apply<'a>(
    view: Any<'a>,
    model: &mut Vec<u32>,
    step: &Step,
    count: &'a Count,
    tail: fn(usize) -> Any<'a>,
) -> Any<'a> {
    let len = model.len();
    let part = |fraction: u8| len * usize::from(fraction) / 256;
    let mix = functor!(|a: u32, b: u32| a * 3 + b);
    let (view, next): (Any, Vec<u32>) = match *step {
        Step::Slice(from, to) => {
            (any_view(view.slice(part(from)..part(to))), model[part(from)..part(to)].to_vec())
        }
        Step::Counted if len < COUNT => return view,
        Step::Counted => (any_view(view.slice(..count)), model[..COUNT].to_vec()),
        Step::Reverse => (any_view(view.rev()), model.iter().rev().copied().collect()),
        Step::Stride(step) => {
            (any_view(view.step_by(step)), model.iter().step_by(step).copied().collect())
        }
        Step::Rotate(by) => {
            let indices = counter(part(by) as u64, len - part(by)).chain(counter(0, part(by)));
            (any_view(view.permute(indices)), [&model[part(by)..], &model[..part(by)]].concat())
        }
        Step::ChainTail(more) => {
            (any_view(view.chain(tail(more))), [&model[..], &vec![TAIL; more]].concat())
        }
        Step::Transform(salt) => (
            any_view(view.transform(functor!([salt: u32] |x: u32| x ^ salt))),
            model.iter().map(|x| x ^ salt).collect(),
        ),
        Step::Zip => (
            any_view((view, counter(9, len).rev()).transform(mix)),
            model.iter().zip((9..9 + len as u32).rev()).map(|(&a, b)| mix.call((a, b))).collect(),
        ),
        Step::Enumerate => (
            any_view(view.enumerate().transform(mix)),
            (0..).zip(model.iter()).map(|(i, &x)| mix.call((i, x))).collect(),
        ),
        Step::ChainCounter(more) => (
            any_view(counter(5, more).chain(view)),
            (5..5 + more as u32).chain(model.iter().copied()).collect(),
        ),
    };
    *model = next;
    view
}

fn count(gpu: &Device) -> Count {
    gpu.copy_if_into(counter(0u32, COUNT), constant(true, COUNT), discard()).unwrap()
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn nested_views_read_what_a_vec_would(len in 0..6_000usize, steps in prop::collection::vec(readable_step(), 1..8)) {
        let gpu = gpu();
        let mut model = random(len, 1, |x| x as u32);
        let (x, count) = (gpu.upload(&model).unwrap(), count(&gpu));
        let tail = |len| any_view(constant(TAIL, len));
        let view = steps.iter().fold(any_view(&x), |view, step| apply(view, &mut model, step, &count, tail));
        prop_assert_eq!(gpu.collect(view).unwrap().to_vec().unwrap(), model);
    }

    #[test]
    fn nested_sinks_write_where_a_vec_would(len in 0..6_000usize, steps in prop::collection::vec(writable_step(), 1..8)) {
        let gpu = gpu();
        let mut positions: Vec<u32> = (0..len as u32).collect();
        let (mut x, count) = (gpu.upload(&vec![0; len]).unwrap(), count(&gpu));
        let tail = |len| any_view(discard().slice(..len));
        let sink = steps.iter().fold(any_view(&mut x), |sink, step| apply(sink, &mut positions, step, &count, tail));
        gpu.copy(counter(1u32, positions.len()), sink).unwrap();
        let mut expected = vec![0; len];
        for (value, position) in (1..).zip(positions).filter(|pair| pair.1 != TAIL) {
            expected[position as usize] = value;
        }
        prop_assert_eq!(x.to_vec().unwrap(), expected);
    }
}
