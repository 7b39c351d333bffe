//! The count, extremes, mean and variance of a million numbers in one pass, as a reduction of structs.

use impel::prelude::*;

#[derive(Clone, Copy, Element)]
struct Summary {
    count: f32,
    least: f32,
    greatest: f32,
    mean: f32,
    /// The sum of the squared distances from the mean.
    squares: f32,
}

#[impel::functor]
fn combine(a: Summary, b: Summary) -> Summary {
    let (count, gap) = (a.count + b.count, b.mean - a.mean);
    Summary {
        count,
        least: a.least.min(b.least),
        greatest: a.greatest.max(b.greatest),
        mean: a.mean + gap * b.count / count,
        squares: a.squares + b.squares + gap * gap * a.count * b.count / count,
    }
}

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let samples = gpu.collect(normal(10.0f32, 2.0, 1_000_000, 1))?;
    let alone =
        functor!(|x: f32| Summary { count: 1.0, least: x, greatest: x, mean: x, squares: 0.0 });
    let none = Summary {
        count: 0.0,
        least: f32::INFINITY,
        greatest: f32::NEG_INFINITY,
        mean: 0.0,
        squares: 0.0,
    };
    let all = gpu.reduce(samples.transform(alone), none, combine)?.read()?;
    let variance = all.squares / all.count;
    println!(
        "{} numbers from {} to {}: mean {}, variance {variance}",
        all.count, all.least, all.greatest, all.mean
    );

    let host: Vec<f64> = samples.to_vec()?.into_iter().map(f64::from).collect();
    let mean = host.iter().sum::<f64>() / 1e6;
    assert!((f64::from(all.mean) - mean).abs() < 1e-4);
    assert!(
        (f64::from(variance) - host.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 1e6).abs()
            < 1e-4
    );
    assert_eq!(f64::from(all.least), host.into_iter().fold(f64::INFINITY, f64::min));
    Ok(())
}
