//! A call is one command list, over a table of primitives and a pool that gives memory back.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use impel::__private::{AnyView, Fold, ItemCount, Kernels, Methods, Primitives};
use impel::prelude::*;
use impel::{Error, Result};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::common::*;

/// The submissions and the launches of `call`.
fn cost<R>(gpu: &Device, call: impl FnOnce() -> Result<R>) -> (u64, u64) {
    let before = gpu.statistics();
    call().unwrap();
    let after = gpu.statistics();
    (after.submissions - before.submissions, after.launches - before.launches)
}

#[test]
fn a_call_of_many_launches_is_one_submission() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(uniform(0..u32::MAX, 1 << 20, 1))?;
    let mut y = gpu.collect(x.slice(..50_000))?;
    let costs = [
        cost(&gpu, || gpu.sort(&mut x, Ascending)),
        cost(&gpu, || gpu.top_k(&y, 10_000, Descending)),
        cost(&gpu, || gpu.segmented_sort(&mut y, rows(25_000), Ascending)),
    ];
    for (submissions, launches) in costs {
        assert!(submissions == 1 && launches > 2, "{costs:?}");
    }
    assert!(x.to_vec()?.is_sorted());
    Ok(())
}

#[test]
fn a_kernel_that_is_refused_stops_the_launches_before_it_too() -> Result<()> {
    let boastful = gpu().info().open_adjusted(|device| device.max_units = 4_096)?;
    let gpu = boastful.retuned(|tuning| tuning.cut.units = 4_096);
    let before: Vec<u32> = (0..100_000).rev().collect();
    let mut x = gpu.upload(&before)?;
    // A merge sort sorts each tile before it first cuts a merge.
    assert!(matches!(gpu.sort(&mut x, By(Less)), Err(Error::Backend(_))));
    assert_eq!(gpu.statistics().launches, 0);
    assert_same(&x.to_vec()?, &before);
    Ok(())
}

/// Notes the threads that compile kernels.
struct Compilers(Arc<Mutex<HashSet<ThreadId>>>);

impl<S: tracing::Subscriber> Layer<S> for Compilers {
    fn on_new_span(&self, span: &tracing::span::Attributes, _: &tracing::Id, _: Context<S>) {
        if span.metadata().name() == "compile" {
            self.0.lock().unwrap().insert(thread::current().id());
            // This holds each thread to one kernel until the others have started.
            thread::sleep(Duration::from_millis(300));
        }
    }
}

#[test]
fn a_cold_call_compiles_its_kernels_side_by_side() -> Result<()> {
    let gpu = gpu();
    let mut x = gpu.collect(counter(0u32, 100_000))?;
    // With one subscriber alive, `tracing` would cache the lack of interest of other tests' threads.
    let _other = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let subscriber = tracing_subscriber::registry().with(Compilers(threads.clone()));
    let order = By(functor!(|a: u32, b: u32| a ^ 77 < b ^ 77));
    tracing::subscriber::with_default(subscriber, || gpu.sort(&mut x, order))?;
    let cores = thread::available_parallelism().unwrap().get();
    assert!(threads.lock().unwrap().len() >= cores.min(2));
    assert!(x.to_vec()?.is_sorted_by_key(|item| item ^ 77));
    Ok(())
}

/// Counts the folds, and leaves them to Impel's kernel.
struct CountedFolds(Arc<AtomicUsize>);

impl Methods for CountedFolds {
    fn fold(
        &self,
        device: &Primitives,
        len: &ItemCount,
        input: &AnyView,
        init: Option<&AnyView>,
        fold: &Fold,
        output: &AnyView,
    ) -> Result<()> {
        self.0.fetch_add(1, Relaxed);
        Kernels.fold(device, len, input, init, fold, output)
    }
}

#[test]
fn algorithms_follow_a_primitive_that_is_replaced() -> Result<()> {
    let folds = Arc::new(AtomicUsize::new(0));
    let gpu = gpu().with_methods(CountedFolds(folds.clone()));
    let x = gpu.upload(&[4u32, 9, 4])?;
    assert_eq!(gpu.inclusive_scan(&x, Plus)?.to_vec()?, [4, 13, 17]);
    assert_eq!(folds.load(Relaxed), 0);
    assert_eq!(gpu.count(&x, 4)?.read()?, 2);
    assert_eq!(gpu.max_element(&x, Ascending)?.read()?, Some((1, 9)));
    assert_eq!(folds.load(Relaxed), 2);
    Ok(())
}

#[test]
fn trimming_frees_only_what_is_spare() -> Result<()> {
    let gpu = gpu();
    let kept = gpu.collect(counter(0u32, 1 << 16))?;
    // The copy is still queued when its source is freed.
    let copy = gpu.collect(&gpu.collect(counter(0u32, 1 << 18))?)?;
    assert_eq!(gpu.trim(), 4 << 18);
    assert_eq!(gpu.trim(), 0);
    assert!(kept.to_vec()?.into_iter().eq(0..1 << 16) && copy.to_vec()?.into_iter().eq(0..1 << 18));
    Ok(())
}

#[test]
fn spare_memory_goes_back_by_itself() -> Result<()> {
    let gpu = gpu();
    let churn = || gpu.upload(&[0u8; 1 << 20]).map(|_| gpu.statistics().allocations);
    assert_eq!(churn()?, churn()?);
    thread::sleep(Duration::from_secs(14));
    assert_eq!(gpu.trim(), 0);
    Ok(())
}

#[test]
fn spare_memory_outlasts_a_slow_compile() -> Result<()> {
    #[derive(Clone, Copy, Element)]
    struct Slow(u32);

    impl Default for Slow {
        fn default() -> Self {
            static DELAY: std::sync::Once = std::sync::Once::new();
            DELAY.call_once(|| thread::sleep(Duration::from_secs(13)));
            Self(1)
        }
    }

    let gpu = gpu();
    let mut x = gpu.upload(&[0u32])?;
    drop(gpu.upload(&[0u8; 1 << 20])?);
    gpu.transform_in_place(&mut x, functor!(|x: u32| x + Slow::default().0))?;
    assert!(gpu.trim() >= 1 << 20);
    Ok(())
}

#[test]
fn tiles_shrink_until_their_cubes_share_a_smaller_multiprocessor() {
    use impel::__private::Tuning;

    let scan_bytes = |kib: u32| {
        let mut device = impel::Capabilities::BASELINE;
        device.plane_width = Some(32);
        device.cubes_may_wait = true;
        device.max_units = 1_024;
        device.max_shared_bytes = (kib - 1) << 10;
        device.multiprocessor_shared_bytes = Some(kib << 10);
        let tuning = Tuning::new(&device);
        let shape = tuning.staged(tuning.scan, 1);
        assert_eq!(shape.residents, 3);
        4 * shape.tile()
    };
    assert_eq!(scan_bytes(228), 256 * 63 * 4);
    assert!((28 << 10..32 << 10).contains(&scan_bytes(100)));
}
