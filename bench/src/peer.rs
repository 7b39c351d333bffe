//! Builds `peer.cu`, and runs it or another peer.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::data::Timing;

const SOURCE: &str = include_str!("../peer.cu");

/// The peer's program, beside this one. It is built again whenever its source has changed.
pub fn build() -> Result<PathBuf> {
    let program = std::env::current_exe()?.with_file_name("peer");
    let source = program.with_extension("cu");
    if program.exists() && fs::read_to_string(&source).is_ok_and(|built| built == SOURCE) {
        return Ok(program);
    }
    eprintln!("building the peer with nvcc");
    let _ = fs::remove_file(&program);
    fs::write(&source, SOURCE)?;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-std=c++17", "-arch=native", "--extended-lambda", "-o"])
        .args([&program, &source]);
    let status = nvcc
        .status()
        .map_err(|error| format!("the peer needs the CUDA toolkit's nvcc: {error}"))?;
    if status.success() { Ok(program) } else { Err("nvcc could not build the peer".into()) }
}

/// The peer's timing of each case.
pub fn run(
    program: &Path,
    backend: &str,
    log2: u32,
    cases: BTreeSet<&str>,
) -> Result<HashMap<String, Timing>> {
    let output = Command::new(program)
        .env("IMPEL_BACKEND", backend)
        .arg(log2.to_string())
        .args(cases)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("the peer failed: {}", output.status).into());
    }
    let parse = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, time, sum] => {
            Ok((name.to_owned(), Timing { milliseconds: time.parse()?, checksum: sum.parse()? }))
        }
        _ => Err(format!("the peer printed `{line}`").into()),
    };
    String::from_utf8(output.stdout)?.lines().map(parse).collect()
}
