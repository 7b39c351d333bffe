//! Draws the next token for a batch of `bf16` logits: temperature, softmax, top-k and top-p.

use impel::prelude::*;
use impel::{Result, bf16};

const BATCH: usize = 8;
const VOCABULARY: usize = 50_257;
const TEMPERATURE: f32 = 0.8;
const TOP_K: usize = 50;
const TOP_P: f32 = 0.9;

/// One token for each row, and the probabilities of each row's `TOP_K` candidates.
fn sample(
    gpu: &Device,
    logits: &DeviceVec<bf16>,
    seed: u64,
) -> Result<(DeviceVec<u32>, DeviceVec<f32>)> {
    let (best, tokens) = gpu.segmented_top_k(logits, rows(VOCABULARY), TOP_K, Descending)?;

    // A softmax of the candidates. The first of each row is its largest.
    let best = best.cast::<f32>();
    let largest = best.step_by(TOP_K).repeat_each(TOP_K);
    let temperature = TEMPERATURE;
    let weight = functor!([temperature: f32] |logit: f32, largest: f32| ((logit - largest) / temperature).exp());
    let weights = (best, largest).transform(weight);
    let totals = gpu.segmented_reduce(weights, rows(TOP_K), 0.0, Plus)?;
    let softmax = (weights, totals.repeat_each(TOP_K)).transform(Divides);

    // A candidate stays while the better ones have less than `TOP_P` together.
    let better = gpu.segmented_exclusive_scan(softmax, rows(TOP_K), 0.0, Plus)?;
    let top_p = TOP_P;
    let keep =
        functor!([top_p: f32] |own: f32, better: f32| if better < top_p { own } else { 0.0 });
    let probabilities = gpu.collect((softmax, &better).transform(keep))?;

    let drawn = gpu.segmented_sample_weighted(&probabilities, rows(TOP_K), 1, seed)?;
    let k = TOP_K as u32;
    let places =
        drawn.enumerate().transform(functor!([k: u32] |row: u32, rank: u32| row * k + rank));
    Ok((gpu.gather(&tokens, places)?, probabilities))
}

/// A row's candidates and their probabilities, which are zero outside the top-p.
fn candidates_on_host(logits: &[bf16]) -> Vec<(u32, f32)> {
    let mut best: Vec<(u32, f32)> = (0..).zip(logits.iter().map(|logit| logit.to_f32())).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    best.truncate(TOP_K);
    let weight = |logit: f32| ((logit - best[0].1) / TEMPERATURE).exp();
    let total: f32 = best.iter().map(|&(_, logit)| weight(logit)).sum();
    let mut better = 0.0;
    let mut candidates = Vec::new();
    for &(token, logit) in &best {
        let own = weight(logit) / total;
        candidates.push((token, if better < TOP_P { own } else { 0.0 }));
        better += own;
    }
    candidates
}

fn main() -> Result<()> {
    let gpu = Device::open()?;
    let logits = gpu.collect(normal(0.0f32, 3.0, BATCH * VOCABULARY, 1).cast::<bf16>())?;

    let before = gpu.statistics();
    let (tokens, probabilities) = sample(&gpu, &logits, 42)?;
    let tokens = tokens.to_vec()?;
    let launches = gpu.statistics().launches - before.launches;
    let waits = gpu.statistics().waits - before.waits;
    assert!(launches <= 12 && waits == 1, "{launches} launches and {waits} waits");

    let logits = logits.to_vec()?;
    let probabilities = probabilities.to_vec()?;
    let batch = logits.chunks(VOCABULARY).zip(probabilities.chunks(TOP_K));
    for ((logits, probabilities), &token) in batch.zip(&tokens) {
        let candidates = candidates_on_host(logits);
        let mut pairs = candidates.iter().zip(probabilities);
        assert!(pairs.all(|(expected, found)| (expected.1 - found).abs() < 1e-5));
        assert!(
            candidates
                .iter()
                .any(|&(candidate, probability)| candidate == token && probability > 0.0)
        );
    }
    println!("tokens {tokens:?}, in {launches} launches and one wait, match the host");
    Ok(())
}
