//! The entries of a Matrix Market file.

use std::error::Error;
use std::io::Read;
use std::panic;
use std::path::Path;

use sprs::TriMatI;
use sprs::io::{IoError, read_matrix_market_from_bufread as parse};
use sprs::num_kinds::{NumKind, Pattern};

/// A matrix as coordinates, with a symmetric file's other half filled in.
pub type Matrix = TriMatI<f64, u32>;

pub fn read(file: &Path) -> Result<Matrix, Box<dyn Error>> {
    let bytes = std::fs::read(file)?;
    // sprs panics on an entry outside the matrix.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let parsed = panic::catch_unwind(|| of_any_kind(&bytes));
    panic::set_hook(hook);
    Ok(parsed.map_err(|_| "the entries do not fit the size in the header")??)
}

fn of_any_kind(bytes: &[u8]) -> Result<Matrix, IoError> {
    // sprs never returns if a file ends in its header, and a blank line stops it.
    let text = || bytes.chain(&b"\n\n"[..]);
    match parse(&mut text()) {
        Err(IoError::MismatchedMatrixMarketRead(_, NumKind::Integer)) => {
            Ok(with_values(parse(&mut text())?, |&x: &i64| x as f64))
        }
        Err(IoError::MismatchedMatrixMarketRead(_, NumKind::Pattern)) => {
            Ok(with_values(parse(&mut text())?, |_: &Pattern| 1.0))
        }
        real => real,
    }
}

fn with_values<T>(matrix: TriMatI<T, u32>, value: impl Fn(&T) -> f64) -> Matrix {
    let values = matrix.data().iter().map(value).collect();
    Matrix::from_triplets(
        matrix.shape(),
        matrix.row_inds().into(),
        matrix.col_inds().into(),
        values,
    )
}
