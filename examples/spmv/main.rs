//! Builds a CSR matrix on the device from a Matrix Market file, and multiplies it by a vector.
//!
//!     cargo run --release --example spmv -- FILE
//!
//! It prints `rows R cols C`, and then each item of `y = A x`, where `x[j] = 1 + j % 7`. Duplicate
//! entries are summed, and those of a pattern are 1.

mod market;

use std::error::Error;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use impel::prelude::*;
use market::Matrix;

struct Csr {
    row_starts: DeviceVec<u32>,
    columns: DeviceVec<u32>,
    values: DeviceVec<f64>,
}

fn build(gpu: &Device, matrix: &Matrix) -> impel::Result<Csr> {
    let (mut rows, mut columns) = (gpu.upload(matrix.row_inds())?, gpu.upload(matrix.col_inds())?);
    let mut values = gpu.upload(matrix.data())?;
    gpu.sort_by_key((&mut rows, &mut columns), &mut values, Ascending)?;
    let ((rows, columns), values) = gpu.reduce_by_key((&rows, &columns), &values, Plus)?;
    let row_starts =
        gpu.lower_bound(&rows, counter(0, matrix.rows().saturating_add(1)), Ascending)?;
    Ok(Csr { row_starts, columns, values })
}

fn multiply(gpu: &Device, a: &Csr, x: impl View<Item = f64>) -> impel::Result<DeviceVec<f64>> {
    let products = (&a.values, x.permute(&a.columns)).transform(Multiplies);
    gpu.segmented_reduce(products, offsets(&a.row_starts), 0.0, Plus)
}

fn print(matrix: &Matrix, y: &[f64]) -> std::io::Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    writeln!(out, "rows {} cols {}", matrix.rows(), matrix.cols())?;
    for item in y {
        // As C's `%.6e`, whose exponent has a sign and two digits.
        let text = format!("{item:.6e}").to_lowercase();
        match text.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
            Some((digits, Ok(exponent))) => writeln!(out, "{digits}e{exponent:+03}")?,
            _ => writeln!(out, "{text}")?,
        }
    }
    out.flush()
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file] = &arguments[..] else { return Err("usage: spmv FILE".into()) };
    let file = Path::new(file);
    let matrix = market::read(file).map_err(|error| format!("{}: {error}", file.display()))?;

    let gpu = Device::open()?;
    let x = counter(0, matrix.cols()).transform(functor!(|j: u32| f64::from(1 + j % 7)));
    let y = multiply(&gpu, &build(&gpu, &matrix)?, x)?.to_vec()?;
    match print(&matrix, &y) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        printed => Ok(printed?),
    }
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("spmv: {error}");
    ExitCode::FAILURE
}
