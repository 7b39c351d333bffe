//! Times everyday calls beside PyTorch.

mod cases;
mod digest;
mod inputs;
mod peer;
mod rows;
mod timer;

use std::path::PathBuf;

use impel::Device;

use self::cases::{Case, Set};
use self::peer::Peer;
use self::timer::Timer;
use crate::Result;
use crate::compare::tuned_for;
use crate::data::{HEADER, print_row};

#[derive(clap::Args)]
pub struct Options {
    /// CASE or the start of some cases' names, with :KERNEL=UNITSxITEMSxWORDSxRESIDENTSxAHEAD to
    /// try a tile shape [default: all]
    cases: Vec<String>,
    /// The number of items, as a power of two
    #[arg(long, default_value = "26", value_parser = clap::value_parser!(u32).range(16..=29))]
    log2: u32,
    /// A program to run in place of everyday.py
    #[arg(long)]
    peer: Option<PathBuf>,
    /// Run each call again, and list its kernels on standard error
    #[arg(long)]
    profile: bool,
}

/// A case to run, and its name in the CSV, which ends in any tile shapes.
struct Request<'a> {
    case: &'a Case,
    label: String,
}

pub fn run(options: Options) -> Result<()> {
    let cases = cases::all(1 << options.log2);
    let requests = choose(&cases, &options.cases)?;
    let device = crate::open()?;
    let tuned = |request: &Request| tuned_for(&device, &request.label);
    let devices: Vec<Device> = requests.iter().map(tuned).collect::<Result<_>>()?;
    let names = requests.iter().map(|request| request.case.name.as_str()).collect();
    let peer = Peer::run(options.peer.as_deref(), options.log2, names)?;

    println!("{HEADER}");
    let mut ratios = Vec::new();
    for (request, gpu) in requests.iter().zip(devices) {
        match compare(request, &Timer { gpu, profile: options.profile }, &peer) {
            Ok(ratio) => ratios.push((request.case.set, ratio)),
            Err(error) => {
                eprintln!("{}: FAILED: {error}", request.label);
                // A fault that the case left pending must not fail the next one.
                let _ = device.sync();
            }
        }
    }
    let core = ratios.iter().filter(|(set, _)| *set == Set::Core);
    print_mean("core", core.map(|&(_, ratio)| ratio).collect());
    print_mean("all", ratios.iter().map(|&(_, ratio)| ratio).collect());
    match requests.len() - ratios.len() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} cases failed", requests.len()).into()),
    }
}

/// The cases that `arguments` name. A name that is no case's stands for all that start with it.
fn choose<'a>(cases: &'a [Case], arguments: &[String]) -> Result<Vec<Request<'a>>> {
    if arguments.is_empty() {
        return choose(cases, &[String::new()]);
    }
    let mut requests = Vec::new();
    for argument in arguments {
        let (name, shapes) = argument.split_at(argument.find(':').unwrap_or(argument.len()));
        let chosen: Vec<&Case> = match cases.iter().find(|case| case.name == name) {
            Some(case) => vec![case],
            None => cases.iter().filter(|case| case.name.starts_with(name)).collect(),
        };
        if chosen.is_empty() {
            return Err(format!("there is no case `{name}`").into());
        }
        let request = |case: &'a Case| Request { case, label: format!("{}{shapes}", case.name) };
        requests.extend(chosen.into_iter().map(request));
    }
    Ok(requests)
}

/// Times a case. If its result is the peer's, this prints its row and gives its ratio.
fn compare(Request { case, label }: &Request, timer: &Timer, peer: &Peer) -> Result<f64> {
    let ours = (case.run)(timer)?;
    eprintln!(
        "{label}: {} launches, first call {:.0} ms",
        ours.launches, ours.first_call_milliseconds
    );
    if let Some(profile) = &ours.profile {
        crate::compare::summarise(profile);
    }
    let theirs = peer.answer(&case.name)?;
    ours.digest.check(theirs.checksum, &theirs.numbers)?;
    print_row(label, ours.milliseconds, theirs.milliseconds);
    Ok(theirs.milliseconds / ours.milliseconds)
}

/// Prints a row with the geometric mean of some ratios, and how many they are.
fn print_mean(set: &str, ratios: Vec<f64>) {
    if !ratios.is_empty() {
        let logarithm = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        println!("geometric_mean_{set}_{},,,{:.3}", ratios.len(), logarithm.exp());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(argument: &str) -> Result<Vec<String>> {
        let cases = cases::all(1 << 26);
        let requests = choose(&cases, &[argument.to_owned()])?;
        Ok(requests.into_iter().map(|request| request.label).collect())
    }

    #[test]
    fn a_whole_name_chooses_one_case_and_a_start_chooses_several() {
        assert_eq!(labels("gather").unwrap(), ["gather"]);
        assert_eq!(labels("gath:map=1").unwrap(), ["gather:map=1", "gather_64_bytes:map=1"]);
        assert!(labels("nothing").is_err());
    }

    #[test]
    fn the_core_set_has_45_cases() {
        assert_eq!(cases::all(1 << 26).iter().filter(|case| case.set == Set::Core).count(), 45);
    }
}
