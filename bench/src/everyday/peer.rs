//! Runs `everyday.py`, or another program that prints what it does.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::Result;

const SOURCE: &str = include_str!("../../everyday.py");

/// A peer that has run its cases. Its process idles until this is dropped, and so holds the CUDA
/// context that keeps the card's clock up while Vulkan is timed.
pub struct Peer {
    process: Child,
    /// What it printed after each case's name.
    lines: HashMap<String, String>,
}

/// The peer's time for one case, and the digest of its result.
pub struct Answer {
    pub milliseconds: f64,
    pub checksum: u64,
    pub numbers: Vec<f64>,
}

impl Peer {
    pub fn run(program: Option<&Path>, log2: u32, cases: BTreeSet<&str>) -> Result<Self> {
        let mut command = Command::new(program.unwrap_or(Path::new("python3")));
        if program.is_none() {
            command.args(["-c", SOURCE]);
        }
        command.arg(log2.to_string()).args(cases).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command
            .spawn()
            .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut peer = Self { process, lines: HashMap::new() };
        for line in output.lines() {
            let line = line?;
            if line == "end" {
                return Ok(peer);
            }
            let (case, rest) = line.split_once(' ').ok_or(format!("the peer printed `{line}`"))?;
            peer.lines.insert(case.to_owned(), rest.to_owned());
        }
        Err(format!("the peer stopped before its end: {}", peer.process.wait()?).into())
    }

    pub fn answer(&self, case: &str) -> Result<Answer> {
        let line = self.lines.get(case).ok_or("the peer left it out")?;
        Answer::parse(line).ok_or_else(|| format!("the peer printed `{line}`").into())
    }
}

impl Answer {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split(' ');
        Some(Self {
            milliseconds: fields.next()?.parse().ok()?,
            checksum: fields.next()?.parse().ok()?,
            numbers: fields.map(|number| number.parse().ok()).collect::<Option<_>>()?,
        })
    }
}

impl Drop for Peer {
    /// `wait` first closes the peer's standard input, which tells it to end.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
