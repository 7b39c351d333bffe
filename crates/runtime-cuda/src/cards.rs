//! The limits of a typical card of each architecture, and whether a compiled kernel keeps within them.

use impel_core::{Capabilities, Error, Result, Shape};

use crate::source::Source;

/// The registers of a multiprocessor, in every architecture that CUDA supports.
const REGISTERS: u32 = 64 << 10;

/// One card. Its limits are for each multiprocessor.
#[derive(Clone, Copy)]
pub struct Card {
    pub architecture: u32,
    multiprocessors: u32,
    units: u32,
    cubes: u32,
    shared_kib: u32,
    /// The shared memory that the driver keeps for itself in each cube.
    reserved_kib: u32,
}

const fn card(architecture: u32, [multiprocessors, units, cubes, shared_kib]: [u32; 4]) -> Card {
    let reserved_kib = if architecture < 80 { 0 } else { 1 };
    Card { architecture, multiprocessors, units, cubes, shared_kib, reserved_kib }
}

/// A T4, an RTX 3060, an RTX 4090, an H100 and an RTX 5090.
const CARDS: [Card; 5] = [
    card(75, [40, 1024, 16, 64]),
    card(86, [28, 1536, 16, 100]),
    card(89, [128, 1536, 24, 100]),
    card(90, [132, 2048, 32, 228]),
    card(120, [170, 1536, 24, 100]),
];

impl Card {
    pub fn of(architecture: u32) -> Result<Self> {
        let found = CARDS.into_iter().find(|card| card.architecture == architecture);
        found.ok_or_else(|| {
            Error::NoDevice(format!("the limits of sm_{architecture} are not listed"))
        })
    }

    pub fn capabilities(self) -> Capabilities {
        let shared_bytes = (self.shared_kib - self.reserved_kib) << 10;
        let mut capabilities = crate::capabilities(self.architecture, shared_bytes, 80 << 30);
        capabilities.multiprocessor_shared_bytes = Some(self.shared_kib << 10);
        capabilities.multiprocessors = Some(self.multiprocessors);
        capabilities.multiprocessor_units = Some(self.units);
        capabilities.multiprocessor_cubes = Some(self.cubes);
        capabilities.multiprocessor_registers = Some(REGISTERS);
        capabilities
    }

    /// Fails if the kernel spills registers, or if fewer than `shape.residents` of its cubes fit a
    /// multiprocessor. `report` is what the assembler says of it.
    pub fn check_fit(self, source: &Source, shape: Shape, report: &str) -> Result<()> {
        let number_before = |words: &str| {
            let number = report.split_once(words)?.0.rsplit(' ').next()?;
            number.parse::<u32>().ok()
        };
        let (registers, spilled_bytes) = number_before(" registers")
            .zip(number_before(" bytes spill stores"))
            .ok_or_else(|| Error::Backend(format!("the assembler reported `{report}`")))?;
        let by_registers = REGISTERS / (registers.next_multiple_of(8) * shape.units);
        let shared_bytes = source.shared_bytes + (self.reserved_kib << 10);
        let by_shared = (self.shared_kib << 10) / shared_bytes.max(1);
        let residents = by_registers.min(by_shared).min(self.units / shape.units).min(self.cubes);
        // The rows were timed on an H100, where a few gain more from a resident than they lose by a spill.
        let may_spill = self.architecture == 90;
        if (spilled_bytes == 0 || may_spill) && residents >= shape.residents {
            return Ok(());
        }
        Err(Error::Backend(format!(
            "on sm_{}, {residents} cubes of `{}` fit with {shape:?}, {registers} registers and \
             {shared_bytes} shared bytes, and it spills {spilled_bytes} bytes",
            self.architecture, source.name
        )))
    }
}
