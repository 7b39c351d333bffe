//! Sorts a million latencies once, builds a search index, and asks it about their distribution.

use impel::prelude::*;

const LEN: usize = 1 << 20;

/// A long-tailed latency in microseconds for each request.
#[impel::functor]
fn latency(request: u32) -> u32 {
    let hash = request * 0x9E37_79B1;
    200 + (hash & 0xff) + 40_000_000 / ((hash >> 12) + 400)
}

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let mut latencies = gpu.collect(counter(0, LEN).transform(latency))?;
    gpu.sort(&mut latencies, Ascending)?;
    let index = gpu.search_index(&latencies, Ascending)?;

    let (probabilities, budgets) = ([0.5f32, 0.9, 0.99, 0.999], [400u32, 1_000, 10_000]);
    let quantiles = gpu.collect(index.quantile(&gpu.upload(&probabilities)?))?.to_vec()?;
    let shares = gpu.collect(index.cdf::<f32>(&gpu.upload(&budgets)?))?.to_vec()?;

    let mut host: Vec<u32> = (0..LEN as u32).map(*latency).collect();
    host.sort_unstable();
    for (p, quantile) in probabilities.into_iter().zip(quantiles) {
        println!("{:5.1}% take at most {quantile:.0} us", 100.0 * p);
        let rank = (f64::from(p) * (LEN - 1) as f64) as usize;
        assert!((host[rank] as f32..=host[rank + 1] as f32).contains(&quantile));
    }
    for (budget, share) in budgets.into_iter().zip(shares) {
        println!("{:5.1}% meet a budget of {budget} us", 100.0 * share);
        assert!((share - host.partition_point(|&x| x <= budget) as f32 / LEN as f32).abs() < 1e-5);
    }
    println!("the quantiles and shares match the host");
    Ok(())
}
