//! Spans, profiles and reads that do not block.

use std::io::{Read, pipe};
use std::sync::Mutex;

use impel::Error;
use impel::kernel::cubecl::future::block_on;
use impel::prelude::*;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::common::*;

#[test]
fn each_launch_has_a_span_inside_that_of_its_call() {
    let (gpu, (mut reader, writer)) = (gpu(), pipe().unwrap());
    // With one subscriber alive, `tracing` would cache the lack of interest of other tests' threads.
    let _other = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_span_events(FmtSpan::NEW);
    let subscriber = subscriber
        .without_time()
        .with_level(false)
        .with_ansi(false)
        .with_writer(Mutex::new(writer))
        .finish();
    tracing::subscriber::with_default(subscriber, || gpu.count(counter(0u32, 9), 1).unwrap());
    let mut log = String::new();
    reader.read_to_string(&mut log).unwrap();
    assert!(log.contains("count:count_if:launch{kernel=\"reduce\" cubes=1}: impel: new"), "{log}");
}

#[test]
fn a_profile_has_the_kernels_of_its_own_calls_alone() {
    let (gpu, marked) = (gpu(), functor!(|x: u32| x ^ 123_456_789));
    let calls = |profiled: &Device| {
        gpu.collect(counter(0u32, 9))?;
        let fused = profiled.collect(counter(0u32, 9).rev().transform(marked).step_by(2))?;
        profiled.reduce(&fused, 0, Maximum)
    };
    let (_, profile) = gpu.profile(calls).unwrap();
    assert_eq!(
        profile.kernels.iter().map(|run| (run.name, run.cubes)).collect::<Vec<_>>(),
        [("map", 1), ("reduce", 1)]
    );
    assert!(profile.kernels.iter().all(|run| !run.time.is_zero()));
    let (table, whole) = (format!("{profile}"), format!("{profile:#}"));
    assert!(
        table.lines().count() == 3
            && copies_of(123_456_789, &table) == 0
            && copies_of(123_456_789, &whole) > 0,
        "{table}"
    );
}

#[test]
fn an_async_read_gives_the_items_as_they_were_when_it_was_asked_for() {
    let (gpu, data) = (gpu(), random(300_001, 1, |x| x as u8));
    let mut x = gpu.upload(&data).unwrap();
    let (items, count, found) = (
        x.to_vec_async(),
        gpu.count(&x, 7).unwrap().read_async(),
        gpu.find(&x, 7).unwrap().read_async(),
    );
    gpu.fill(0, &mut x).unwrap();
    drop(x);
    assert_same(&block_on(items).unwrap(), &data);
    assert_eq!(block_on(count), Ok(data.iter().filter(|&&x| x == 7).count()));
    assert_eq!(block_on(found), Ok(data.iter().copied().enumerate().find(|item| item.1 == 7)));
    let quotient = gpu.reduce(constant(0, 1), 1, Divides).unwrap();
    assert_eq!(block_on(quotient.read_async()), Err(Error::DivisionByZero));
}
