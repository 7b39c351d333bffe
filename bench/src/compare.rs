//! Times cases beside a peer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use impel::__private::Row;
use impel::{Device, Profile};

use crate::cases::CASES;
use crate::data::HEADER;
use crate::{Result, peer};

#[derive(clap::Args)]
pub struct Options {
    /// CASE, or CASE:KERNEL=UNITSxITEMSxWORDSxRESIDENTSxAHEAD to try a tile shape [default: all]
    cases: Vec<String>,
    /// Sizes, as powers of two. With several, each case's name ends in @LOG2
    #[arg(long, default_value = "28", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(10..=30))]
    log2: Vec<u32>,
    /// A program to run in place of CUB and Thrust. Of several, the fastest counts in each case
    #[arg(long = "peer", value_name = "PEER")]
    peers: Vec<PathBuf>,
    /// The include directory of a CUB and Thrust to time as well as the toolkit's. The faster
    /// counts in each case
    #[arg(long, env = "IMPEL_BENCH_CCCL", value_name = "DIRECTORY")]
    cccl: Option<PathBuf>,
    /// Run each case again, and list its kernels, set-up and checks included, on standard error
    #[arg(long)]
    profile: bool,
}

pub fn run(options: Options) -> Result<()> {
    let Options { cases: mut requests, log2: sizes, peers, cccl, profile } = options;
    if requests.is_empty() {
        requests = CASES.iter().map(|case| case.0.to_owned()).collect();
    }
    let find = |request: &String| {
        let name = case_name(request);
        CASES.iter().find(|case| case.0 == name).ok_or(format!("there is no case `{request}`"))
    };
    let cases: Vec<_> = requests.iter().map(find).collect::<std::result::Result<_, _>>()?;

    let device = crate::open()?;
    let peers = if peers.is_empty() { peer::build_all(cccl.as_deref())? } else { peers };
    println!("{HEADER}");
    for &log2 in &sizes {
        let names = cases.iter().map(|case| case.0).collect();
        let fastest = peer::fastest(&peers, device.info().backend(), log2, &names)?;
        let suffix = if sizes.len() > 1 { format!("@{log2}") } else { String::new() };
        for (request, (name, case)) in requests.iter().zip(&cases) {
            let gpu = tuned_for(&device, request)?;
            let theirs = fastest.get(*name).ok_or(format!("the peer left out `{name}`"))?;
            case(&gpu, 1 << log2)?.report(&format!("{request}{suffix}"), theirs)?;
            if profile {
                let (timing, profile) = gpu.profile(|gpu| Ok(case(gpu, 1 << log2)))?;
                timing.map(|_| summarise(&profile))?;
            }
        }
    }
    Ok(())
}

/// Prints each kernel once, with its median time.
pub fn summarise(profile: &Profile) {
    let mut kernels: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for run in &profile.kernels {
        kernels.entry((run.name, run.cubes, &run.source)).or_default().push(run.time);
    }
    for ((name, cubes, _), mut times) in kernels {
        times.sort();
        eprintln!(
            "  {name}: {cubes} cubes, {} launches of {:.1?}",
            times.len(),
            times[times.len() / 2]
        );
    }
}

/// The case that `request` names, without its tile shapes.
pub fn case_name(request: &str) -> &str {
    request.split_once(':').map_or(request, |(name, _)| name)
}

/// The device with the tile shapes that follow the case's name in `request`.
pub fn tuned_for(device: &Device, request: &str) -> Result<Device> {
    request.split(':').skip(1).try_fold(device.clone(), retune)
}

/// The device with one row of its tuning replaced, as in `sort=384x24x32x3x0`.
fn retune(device: Device, setting: &str) -> Result<Device> {
    let (kernel, numbers) = setting.split_once('=').ok_or("a tuning has the form KERNEL=SHAPE")?;
    let numbers: Vec<u32> =
        numbers.split('x').map(str::parse).collect::<std::result::Result<_, _>>()?;
    let [units, items, words, residents, ahead] = numbers[..] else {
        return Err("a shape has the form UNITSxITEMSxWORDSxRESIDENTSxAHEAD".into());
    };
    let mut tuning = device.tuning().clone();
    let rows = tuning.rows().into_iter().find(|row| row.0 == kernel);
    *rows.ok_or(format!("there is no kernel `{kernel}`"))?.1 =
        Row { units, items, words, residents, ahead };
    Ok(device.retuned(|current| *current = tuning))
}
