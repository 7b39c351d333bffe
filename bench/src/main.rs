//! Times Impel beside CUB and Thrust, and prints CSV. `docs/performance.md` gives the method.
//!
//! Usage: `impel-bench [LOG2_ITEMS] [CASE[:KERNEL=UNITSxITEMSxWORDSxRESIDENTSxAHEAD]...]...`

mod cases;
mod data;
mod peer;
mod segments;

use std::error::Error;
use std::process::ExitCode;

use impel::__private::Row;
use impel::Device;

use cases::CASES;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("impel-bench: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let mut requests: Vec<String> = std::env::args().skip(1).collect();
    let log2: Option<u32> = requests.first().and_then(|first| first.parse().ok());
    requests.drain(..usize::from(log2.is_some()));
    let log2 = log2.unwrap_or(28);
    if !(10..=30).contains(&log2) {
        return Err("LOG2_ITEMS must be from 10 to 30".into());
    }
    if requests.is_empty() {
        requests = CASES.iter().map(|case| case.0.to_owned()).collect();
    }
    let find = |request: &String| {
        let name = request.split(':').next();
        CASES
            .iter()
            .find(|case| Some(case.0) == name)
            .ok_or(format!("there is no case `{request}`"))
    };
    let cases: Vec<_> = requests.iter().map(find).collect::<std::result::Result<_, _>>()?;

    let device = Device::open()?;
    eprintln!("{} on {}, 2^{log2} items", device.name(), device.info().backend());
    let peers = peer::run(log2, cases.iter().map(|case| case.0).collect())?;
    println!("case,impel_ms,peer_ms,ratio");
    for (request, (name, case)) in requests.iter().zip(cases) {
        let gpu = request.split(':').skip(1).try_fold(device.clone(), retune)?;
        let (ours, theirs) = (case(&gpu, 1 << log2)?, &peers[*name]);
        if ours.checksum != theirs.checksum {
            return Err(format!("the result of `{request}` differs from the peer's").into());
        }
        let (ours, theirs) = (ours.milliseconds, theirs.milliseconds);
        println!("{request},{ours:.4},{theirs:.4},{:.3}", theirs / ours);
    }
    Ok(())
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
