//! Builds `peer.cu`, and runs it or other peers.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::data::Timing;

const SOURCE: &str = include_str!("../peer.cu");

/// The peer with the toolkit's CUB and Thrust, and the peer with those in the directory `cccl`.
pub fn build_all(cccl: Option<&Path>) -> Result<Vec<PathBuf>> {
    let toolkit = build("peer-toolkit", None)?;
    let Some(cccl) = cccl else {
        eprintln!("timing only the toolkit's CUB and Thrust; --cccl adds newer ones");
        return Ok(vec![toolkit]);
    };
    // nvcc would fall back on the toolkit's headers without a word.
    if !cccl.join("cub/cub.cuh").exists() {
        return Err(format!("{} has no cub/cub.cuh", cccl.display()).into());
    }
    Ok(vec![toolkit, build("peer-cccl", Some(&cccl.canonicalize()?))?])
}

/// The program `name`, beside this one. It is built again whenever its source or its include
/// directory has changed.
fn build(name: &str, include: Option<&Path>) -> Result<PathBuf> {
    let program = std::env::current_exe()?.with_file_name(name);
    let source = program.with_extension("cu");
    let text = format!("{SOURCE}// Include directory: {include:?}\n");
    if program.exists() && fs::read_to_string(&source).is_ok_and(|built| built == text) {
        return Ok(program);
    }
    eprintln!("building {name} with nvcc");
    let _ = fs::remove_file(&program);
    fs::write(&source, text)?;
    let mut nvcc = Command::new("nvcc");
    if let Some(include) = include {
        nvcc.arg("-I").arg(include);
    }
    nvcc.args(["-O3", "-std=c++17", "-arch=native", "--extended-lambda", "-o"])
        .args([&program, &source]);
    let status = nvcc
        .status()
        .map_err(|error| format!("the peer needs the CUDA toolkit's nvcc: {error}"))?;
    if status.success() { Ok(program) } else { Err("nvcc could not build the peer".into()) }
}

/// The fastest timing of each case among all that `programs` print, whose checksums must agree.
pub fn fastest(
    programs: &[PathBuf],
    backend: &str,
    log2: u32,
    cases: &BTreeSet<&str>,
) -> Result<HashMap<String, Timing>> {
    let mut fastest = HashMap::new();
    for program in programs {
        for (case, timing) in run(program, backend, log2, cases)? {
            let best = fastest.entry(case.clone()).or_insert(timing);
            if best.checksum != timing.checksum {
                return Err(format!("the peers' results of `{case}` differ").into());
            }
            best.milliseconds = best.milliseconds.min(timing.milliseconds);
        }
    }
    Ok(fastest)
}

/// One peer's timings. A case has several if the peer has several ways to run it.
fn run(
    program: &Path,
    backend: &str,
    log2: u32,
    cases: &BTreeSet<&str>,
) -> Result<Vec<(String, Timing)>> {
    let output = Command::new(program)
        .env("IMPEL_BACKEND", backend)
        .arg(log2.to_string())
        .args(cases)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("{} failed: {}", program.display(), output.status).into());
    }
    let parse = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [name, time, sum] => {
            Ok((name.to_owned(), Timing { milliseconds: time.parse()?, checksum: sum.parse()? }))
        }
        _ => Err(format!("the peer printed `{line}`").into()),
    };
    String::from_utf8(output.stdout)?.lines().map(parse).collect()
}
