//! Replays results of Thrust 3.2.0, from `tests/thrust.jsonl` or the file that `THRUST_CASES` names.
//!
//! Each line is an object with Thrust's name for an `algorithm`, the names of its functors, its
//! arguments under `in` and its results under `out`. An iterator that Thrust returns is an offset.

mod case;

use impel::prelude::*;
use impel::{Keys, Result};
use serde_json::{Value, json};

use crate::common::gpu;
use case::Case;

/// What a case gives, or `None` if its algorithm is of another family.
type Outcome = Result<Option<Value>>;

#[test]
fn thrust_cases() {
    let text = match std::env::var_os("THRUST_CASES") {
        Some(path) => std::fs::read_to_string(path).unwrap(),
        None => include_str!("../../thrust.jsonl").into(),
    };
    let (gpu, mut replayed) = (gpu(), 0);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            check(&Case::new(&gpu, line))
        }));
        assert!(outcome.is_ok(), "this case fails: {line}");
        replayed += 1;
    }
    assert!(replayed > 0, "there are no cases");
}

#[test]
fn a_case_that_is_wrong_or_not_understood_fails() {
    let gpu = gpu();
    let good = r#"{"algorithm":"reduce","type":"i32","functor":"plus","in":{"data":[2],"init":1},"out":{"result":3}}"#;
    check(&Case::new(&gpu, good));
    let edits = [
        (":3", ":4"),
        ("reduce", "fold"),
        ("i32", "f32"),
        ("plus", "xor"),
        ("\"init", "\"n\":1,\"init"),
        ("\"in\"", "\"mode\":1,\"in\""),
    ];
    for (from, to) in edits {
        assert!(crate::common::panics(|| check(&Case::new(&gpu, &good.replace(from, to)))), "{to}");
    }
}

fn check(case: &Case) {
    assert_eq!(case.name("type"), "i32");
    let families = [maps, folds, searches, selections, runs, ordered];
    let found = families.iter().find_map(|family| family(case).unwrap());
    assert_eq!(found.expect("the algorithm is unknown"), case.json["out"]);
    assert_eq!(case.unused(), [""; 0], "these fields are unknown");
}

fn result(items: &DeviceVec<i32>) -> Outcome {
    Ok(Some(json!({"result": items.to_vec()?})))
}

fn pairs((keys, values): (DeviceVec<i32>, DeviceVec<i32>)) -> Outcome {
    Ok(Some(json!({"keys": keys.to_vec()?, "values": values.to_vec()?})))
}

fn index<T: Element>(found: Found<T>, len: usize) -> Result<usize> {
    Ok(found.read()?.map_or(len, |found| found.0))
}

/// Evaluates `$body` with the case's stencil as a view of flags, or else with its predicate.
macro_rules! with_condition {
    ($case:ident, |$condition:ident| $body:expr) => {
        if $case.has("stencil") {
            let stencil = $case.vector("stencil");
            let $condition = stencil.transform($case.predicate());
            $body
        } else {
            let $condition = $case.predicate();
            $body
        }
    };
}

/// Runs `write` on the vector in `field`, and gives what it then holds.
fn changed(
    case: &Case,
    field: &str,
    write: impl FnOnce(&mut DeviceVec<i32>) -> Result<()>,
) -> Outcome {
    let mut items = case.vector(field);
    write(&mut items)?;
    result(&items)
}

fn maps(case: &Case) -> Outcome {
    let (gpu, data, map) = (case.gpu, || case.vector("data"), || case.vector("map"));
    let transformed = || {
        if case.has("data") {
            let x = data();
            return gpu.collect(x.slice(..case.n(x.len())).transform(case.unary("functor")));
        }
        let (a, b) = (case.vector("a"), case.vector("b"));
        gpu.collect((&a, &b).slice(..case.n(a.len())).transform(case.binary("functor")))
    };
    let flags = || {
        gpu.collect(
            case.vector(if case.has("stencil") { "stencil" } else { "data" })
                .transform(case.predicate()),
        )
    };
    match case.name("algorithm") {
        "fill" | "fill_n" | "generate" | "generate_n" => changed(case, "data", |x| {
            gpu.fill(case.number("value"), x.slice_mut(..case.n(x.len())))
        }),
        "for_each" | "for_each_n" => changed(case, "data", |x| {
            let results = gpu.collect(data().transform(case.unary("functor")))?;
            gpu.for_each(
                results.enumerate().slice(..case.n(results.len())),
                functor!([x: &mut [i32]] |i: u32, new: i32| x[i] = new),
            )
        }),
        "sequence" => {
            let (init, step) = (case.number("init"), case.number("step"));
            result(
                &gpu.collect(
                    counter(0, case.number("n") as usize)
                        .transform(functor!([init: i32, step: i32] |i: i32| init + step * i)),
                )?,
            )
        }
        "tabulate" => result(
            &gpu.collect(counter(0, case.number("n") as usize).transform(case.unary("functor")))?,
        ),
        "transform" | "transform_n" => result(&transformed()?),
        "transform_if" | "transform_if_n" => changed(case, "output", |out| {
            let (items, flags) = (transformed()?, flags()?);
            gpu.copy(&items, out.slice(..items.len()).masked(flags.slice(..items.len())))
        }),
        "adjacent_difference" => result(&gpu.adjacent_difference(&data(), case.binary("functor"))?),
        "replace" | "replace_copy" => changed(case, "data", |x| {
            gpu.replace(x, case.number("old_value"), case.number("new_value"))
        }),
        "replace_if" | "replace_copy_if" => changed(case, "data", |x| {
            with_condition!(case, |holds| gpu.replace_if(x, holds, case.number("new_value")))
        }),
        "copy" | "copy_n" => result(&gpu.collect(data().slice(..case.n(data().len())))?),
        "reverse_copy" => result(&gpu.collect(data().rev())?),
        "reverse" => changed(case, "data", |x| gpu.reverse(x)),
        "swap_ranges" => {
            let (mut a, mut b) = (case.vector("a"), case.vector("b"));
            gpu.swap(&mut a, &mut b)?;
            Ok(Some(json!({"a": a.to_vec()?, "b": b.to_vec()?})))
        }
        "gather" => result(&gpu.gather(&data(), &map())?),
        "gather_if" => {
            changed(case, "output", |out| gpu.gather_into(&data(), &map(), out.masked(&flags()?)))
        }
        "scatter" => changed(case, "output", |out| gpu.scatter(&data(), &map(), out)),
        "scatter_if" => {
            changed(case, "output", |out| gpu.copy(&data(), out.permute(&map()).masked(&flags()?)))
        }
        _ => Ok(None),
    }
}

fn folds(case: &Case) -> Outcome {
    let (gpu, data, init, op) =
        (case.gpu, || case.vector("data"), || case.number("init"), || case.binary("functor"));
    let scalar = |value: Scalar<i32>| Ok(Some(json!({"result": value.read()?})));
    let count = |count: Count| Ok(Some(json!({"count": count.read()?})));
    match case.name("algorithm") {
        "reduce" => scalar(gpu.reduce(&data(), init(), op())?),
        "transform_reduce" => {
            scalar(gpu.reduce(data().transform(case.unary("transform")), init(), op())?)
        }
        "reduce_into" => {
            let mut out = gpu.upload(&[0])?;
            gpu.reduce_into(&data(), init(), op(), &mut out)?;
            Ok(Some(json!({"result": out.to_vec()?[0]})))
        }
        "inner_product" => {
            let (a, b) = (case.vector("a"), case.vector("b"));
            match (case.name("transform"), case.name("functor")) {
                ("multiplies", "plus") => scalar(gpu.inner_product(&a, &b, init())?),
                _ => scalar(gpu.reduce(
                    (&a, &b).transform(case.binary("transform")),
                    init(),
                    op(),
                )?),
            }
        }
        "count" => count(gpu.count(&data(), case.number("value"))?),
        "count_if" => count(gpu.count_if(&data(), case.predicate())?),
        "inclusive_scan" => inclusive_scan(case, &data()),
        "transform_inclusive_scan" => {
            inclusive_scan(case, data().transform(case.unary("transform")))
        }
        "exclusive_scan" => result(&gpu.exclusive_scan(&data(), init(), op())?),
        "transform_exclusive_scan" => {
            result(&gpu.exclusive_scan(data().transform(case.unary("transform")), init(), op())?)
        }
        _ => Ok(None),
    }
}

fn inclusive_scan(case: &Case, items: impl View<Item = i32>) -> Outcome {
    let (gpu, op) = (case.gpu, case.binary("functor"));
    if !case.has("init") {
        return result(&gpu.inclusive_scan(items, op)?);
    }
    result(&gpu.collect(
        gpu.inclusive_scan(constant(case.number("init"), 1).chain(items), op)?.slice(1..),
    )?)
}

fn searches(case: &Case) -> Outcome {
    let (gpu, data) = (case.gpu, || case.vector("data"));
    let answer = |holds: Scalar<bool>| Ok(Some(json!({"result": holds.read()?})));
    let at = |index: usize| Ok(Some(json!({"index": index})));
    let is_plain = || case.name("predicate") == "equal_to";
    match case.name("algorithm") {
        "all_of" => answer(gpu.all_of(&data(), case.predicate())?),
        "any_of" => answer(gpu.any_of(&data(), case.predicate())?),
        "none_of" => answer(gpu.none_of(&data(), case.predicate())?),
        "is_partitioned" => answer(gpu.is_partitioned(&data(), case.predicate())?),
        "partition_point" => at(gpu.partition_point(&data(), case.predicate())?.read()?),
        "find" => at(index(gpu.find(&data(), case.number("value"))?, data().len())?),
        "find_if" => at(index(gpu.find_if(&data(), case.predicate())?, data().len())?),
        "find_if_not" => at(index(gpu.find_if_not(&data(), case.predicate())?, data().len())?),
        name @ ("equal" | "mismatch") => {
            let (a, b) = (&case.vector("a"), &case.vector("b"));
            match (name, is_plain()) {
                ("equal", true) => answer(gpu.equal(a, b)?),
                ("equal", false) => answer(gpu.all_of((a, b), case.equality())?),
                (_, true) => at(index(gpu.mismatch(a, b)?, a.len())?),
                (_, false) => at(index(gpu.find_if_not((a, b), case.equality())?, a.len())?),
            }
        }
        _ => Ok(None),
    }
}

fn selections(case: &Case) -> Outcome {
    let (gpu, data) = (case.gpu, || case.vector("data"));
    let removing = |remove: &dyn Fn(&mut DeviceVec<i32>) -> Result<Count>| {
        changed(case, "data", |x| remove(x)?.read().map(|left| x.truncate(left)))
    };
    match case.name("algorithm") {
        "copy_if" => result(&with_condition!(case, |holds| gpu.copy_if(&data(), holds)?)),
        "remove" | "remove_copy" => removing(&|x| gpu.remove(x, case.number("value"))),
        "remove_if" => removing(&|x| with_condition!(case, |holds| gpu.remove_if(x, holds))),
        "remove_copy_if" => {
            result(&with_condition!(case, |holds| gpu.partition(&data(), holds)?.1))
        }
        "partition" | "stable_partition" => {
            let mut x = data();
            let selected = with_condition!(case, |holds| gpu.partition_in_place(&mut x, holds)?);
            Ok(Some(json!({"result": x.to_vec()?, "index": selected.read()?})))
        }
        "partition_copy" | "stable_partition_copy" => {
            let (selected, rejected) =
                with_condition!(case, |holds| gpu.partition(&data(), holds)?);
            Ok(Some(json!({"selected": selected.to_vec()?, "rejected": rejected.to_vec()?})))
        }
        _ => Ok(None),
    }
}

fn runs(case: &Case) -> Outcome {
    let name = case.name("algorithm");
    if !name.starts_with("unique") && !name.ends_with("scan_by_key") && name != "reduce_by_key" {
        return Ok(None);
    }
    let mut keys = case.vector(if name.contains("by_key") { "keys" } else { "data" });
    let (count, outcome) = match case.name("predicate") {
        "equal_to" => of_runs(case, &mut keys)?,
        _ => of_runs(case, (&mut keys).equal_by(case.equality()))?,
    };
    let Some(count) = count else { return Ok(outcome) };
    keys.truncate(count);
    Ok(Some(match outcome {
        Some(values) => json!({"keys": keys.to_vec()?, "values": values}),
        None => json!({"result": keys.to_vec()?}),
    }))
}

/// A call in place gives how many keys are left, and the values if it has any.
fn of_runs(
    case: &Case,
    keys: impl Keys<Key = i32, View: ViewMut>,
) -> Result<(Option<usize>, Option<Value>)> {
    let (gpu, values, op) = (case.gpu, || case.vector("values"), || case.binary("functor"));
    let outcome = match case.name("algorithm") {
        "unique" => return Ok((Some(gpu.unique_in_place(keys)?.read()?), None)),
        "unique_by_key" => {
            let mut values = values();
            let left = gpu.unique_by_key_in_place(keys, &mut values)?.read()?;
            return Ok((Some(left), Some(json!(values.to_vec()?[..left]))));
        }
        "unique_copy" => result(&gpu.unique(keys)?),
        "unique_count" => Ok(Some(json!({"count": gpu.unique_count(keys)?.read()?}))),
        "unique_by_key_copy" => pairs(gpu.unique_by_key(keys, &values())?),
        "reduce_by_key" => pairs(gpu.reduce_by_key(keys, &values(), op())?),
        "inclusive_scan_by_key" => result(&gpu.inclusive_scan_by_key(keys, &values(), op())?),
        "exclusive_scan_by_key" => {
            result(&gpu.exclusive_scan_by_key(keys, &values(), case.number("init"), op())?)
        }
        _ => Ok(None),
    };
    Ok((None, outcome?))
}

/// Replays a case with its comparator, and with the radix order that means the same.
fn ordered(case: &Case) -> Outcome {
    let compared = in_order(case, By(case.comparator()))?;
    let keyed = match case.name("comparator") {
        "less" => in_order(case, Ascending)?,
        "greater" => in_order(case, Descending)?,
        _ => in_order(case, Ascending.on(functor!(|x: i32| x.abs())))?,
    };
    assert_eq!(compared, keyed);
    Ok(keyed)
}

fn in_order(case: &Case, order: impl Order<i32>) -> Outcome {
    let (gpu, data) = (case.gpu, || case.vector("data"));
    let needles = || match case.has("needles") {
        true => case.vector("needles"),
        false => gpu.upload(&[case.number("value")]).unwrap(),
    };
    let per_needle = |key: &str, all: Value| {
        if case.has("needles") { json!({"result": all}) } else { json!({key: all[0]}) }
    };
    Ok(Some(match case.name("algorithm") {
        "min_element" => json!({"index": index(gpu.min_element(&data(), order)?, data().len())?}),
        "max_element" => json!({"index": index(gpu.max_element(&data(), order)?, data().len())?}),
        "minmax_element" => {
            let ((least, greatest), len) = (gpu.minmax_element(&data(), order)?, data().len());
            json!({"min_index": index(least, len)?, "max_index": index(greatest, len)?})
        }
        "is_sorted" => json!({"result": gpu.is_sorted(&data(), order)?.read()?}),
        "is_sorted_until" => json!({"index": gpu.is_sorted_until(&data(), order)?.read()?}),
        "lower_bound" => {
            per_needle("index", json!(gpu.lower_bound(&data(), &needles(), order)?.to_vec()?))
        }
        "upper_bound" => {
            per_needle("index", json!(gpu.upper_bound(&data(), &needles(), order)?.to_vec()?))
        }
        "binary_search" => {
            per_needle("result", json!(gpu.binary_search(&data(), &needles(), order)?.to_vec()?))
        }
        "equal_range" => {
            let (lower, upper) =
                gpu.equal_range(&data(), constant(case.number("value"), 1), order)?;
            json!({"lower": lower.to_vec()?[0], "upper": upper.to_vec()?[0]})
        }
        "sort" | "stable_sort" => return changed(case, "data", |x| gpu.sort(x, order)),
        "sort_by_key" | "stable_sort_by_key" => {
            let (mut keys, mut values) = (case.vector("keys"), case.vector("values"));
            gpu.sort_by_key(&mut keys, &mut values, order)?;
            return pairs((keys, values));
        }
        name => return combined(case, name, order),
    }))
}

fn combined(case: &Case, name: &str, order: impl Order<i32>) -> Outcome {
    let Some(name) = name.strip_suffix("_by_key") else {
        return result(&combine(case.gpu, name, &case.vector("a"), &case.vector("b"), order)?);
    };
    let b_values = if name == "set_intersection" { "b_keys" } else { "b_values" };
    let [a_keys, a_values, b_keys, b_values] =
        ["a_keys", "a_values", "b_keys", b_values].map(|field| case.vector(field));
    pairs(combine(case.gpu, name, (&a_keys, &a_values), (&b_keys, &b_values), ByKey(order))?)
}

fn combine<V: View>(
    gpu: &Device,
    name: &str,
    a: V,
    b: V,
    order: impl Order<V::Item>,
) -> Result<impel::Vecs<V::Item>> {
    match name {
        "merge" => gpu.merge(a, b, order),
        "set_union" => gpu.set_union(a, b, order),
        "set_intersection" => gpu.set_intersection(a, b, order),
        "set_difference" => gpu.set_difference(a, b, order),
        "set_symmetric_difference" => gpu.set_symmetric_difference(a, b, order),
        _ => panic!("the algorithm is unknown"),
    }
}
