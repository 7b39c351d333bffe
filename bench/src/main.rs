//! Times Impel beside its peers, and prints CSV. `docs/performance.md` gives the method.

mod cases;
mod compare;
mod compile;
mod cpu;
mod data;
mod everyday;
mod first_call;
mod host;
mod keys;
mod launch;
mod narrow;
mod peer;
mod scratch;
mod segments;
mod sorts;

use std::error::Error;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use impel::Device;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Times Impel beside CUB and Thrust, and prints CSV
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(flatten)]
    comparison: compare::Options,
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(Subcommand)]
enum Mode {
    /// Time everyday calls on rows, axes and narrow types beside PyTorch's
    Everyday(everyday::Options),
    /// Time the streaming calls on 8- and 16-bit items beside a copy of as many bytes
    Narrow {
        /// Each input has 2^LOG2 items
        #[arg(long, default_value_t = 28, value_parser = clap::value_parser!(u32).range(20..=30))]
        log2: u32,
        /// CASE, or CASE:KERNEL=SHAPE [default: all]
        cases: Vec<String>,
    },
    /// Time the CPU device beside rayon
    Cpu {
        /// [default: all]
        cases: Vec<String>,
    },
    /// Time the host's work for each launch, alone and in a batch
    Launch,
    /// Time a sort of the host's memory, transfers included, beside rayon's
    Rayon,
    /// Time the first sort of a new process, with a cold and a warm kernel cache
    FirstCall,
    #[command(hide = true)]
    OneSort,
    /// Time the first calls with large functors, with a cold kernel cache
    Compile,
    #[command(hide = true)]
    CompileCases,
    /// Measure the scratch memory of the main algorithms
    Scratch,
}

/// Opens the best device, and names it. With `IMPEL_BENCH_WEBGPU` set, it has WebGPU's defaults.
fn open() -> Result<Device> {
    let mut device = Device::open()?;
    if std::env::var_os("IMPEL_BENCH_WEBGPU").is_some() {
        device = device.info().open_within(&impel::Capabilities::BASELINE)?;
    }
    eprintln!("{} on {}", device.name(), device.info().backend());
    Ok(device)
}

fn main() -> ExitCode {
    let arguments = CommandLine::parse();
    let result = match arguments.mode {
        None => compare::run(arguments.comparison),
        Some(Mode::Everyday(options)) => everyday::run(options),
        Some(Mode::Narrow { log2, cases }) => narrow::run(log2, &cases),
        Some(Mode::Cpu { cases }) => cpu::run(&cases),
        Some(Mode::Launch) => launch::run(),
        Some(Mode::Rayon) => host::run(),
        Some(Mode::FirstCall) => first_call::run(),
        Some(Mode::OneSort) => first_call::one_sort(),
        Some(Mode::Compile) => first_call::large_functors(),
        Some(Mode::CompileCases) => compile::cases(),
        Some(Mode::Scratch) => scratch::run(),
    };
    if let Err(error) = result {
        eprintln!("impel-bench: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
