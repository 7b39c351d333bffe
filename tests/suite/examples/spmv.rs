use std::fs;
use std::process::Command;

use super::{example, one_line_error, printed};

fn on(text: &str, check: fn(&mut Command) -> String) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.mtx"), text).unwrap();
    check(example("spmv").current_dir(&folder).arg("a.mtx"))
}

const HEADER: &str = "%%MatrixMarket matrix coordinate";

#[test]
fn every_kind_of_file_is_multiplied() {
    let cases = [
        (
            "real general\r\n% a comment\r\n3 9 4\r\n3  9 2.5e-1\r\n1 2 -1e10\r\n3 1 1\r\n3 9 0.25",
            "rows 3 cols 9\n-2.000000e+10\n0.000000e+00\n2.000000e+00\n",
        ),
        (
            "integer symmetric\n2 2 2\n1 1 5\n2 1 -3\n",
            "rows 2 cols 2\n-1.000000e+00\n-3.000000e+00\n",
        ),
        (
            "pattern symmetric\n3 3 2\n3 2\n2 2\n",
            "rows 3 cols 3\n0.000000e+00\n5.000000e+00\n2.000000e+00\n",
        ),
        ("real skew-symmetric\n2 2 1\n2 1 0.001\n", "rows 2 cols 2\n-2.000000e-03\n1.000000e-03\n"),
        ("real general\n1 0 0\n", "rows 1 cols 0\n0.000000e+00\n"),
    ];
    for (text, expected) in cases {
        assert_eq!(on(&format!("{HEADER} {text}"), printed), expected);
    }
}

#[test]
fn a_broken_file_gets_one_line() {
    let texts = [
        "real general",
        "real general\n2 2 2\n1 1 1",
        "real general\n2 2 1\n3 1 1",
        "real general\n2 2 1\n1 1 x",
        "complex general\n1 1 0",
    ];
    let errors = texts.map(|text| on(&format!("{HEADER} {text}"), one_line_error)).concat();
    insta::assert_snapshot!(errors + &on("", one_line_error) + &one_line_error(&mut example("spmv")), @r"
    spmv: a.mtx: Bad matrix market file.
    spmv: a.mtx: Bad matrix market file.
    spmv: a.mtx: the entries do not fit the size in the header
    spmv: a.mtx: Bad matrix market file.
    spmv: a.mtx: Tried to load complex file into real matrix.
    spmv: a.mtx: Bad matrix market file.
    spmv: usage: spmv FILE
    ");
}
