//! How many cubes a multiprocessor holds, and how many fill a device.

use impel_core::Capabilities;

use super::Row;

/// The shared memory that the driver keeps for itself in each cube.
const RESERVED_WORDS: u32 = 256;

/// The units and the registers of the multiprocessor that the rows' residents were chosen for.
const TUNED_UNITS: u32 = 2048;
const TUNED_REGISTERS: u32 = 64 << 10;

/// The limits of one multiprocessor. One that the driver does not give constrains no row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Multiprocessor {
    /// How many multiprocessors there are, if the driver says.
    pub count: Option<u32>,
    shared_words: u32,
    units: u32,
    cubes: u32,
    registers: u32,
}

impl Multiprocessor {
    pub fn of(device: &Capabilities) -> Self {
        Self {
            count: device.multiprocessors,
            shared_words: device.multiprocessor_shared_bytes.unwrap_or(u32::MAX) / 4,
            units: device.multiprocessor_units.unwrap_or(TUNED_UNITS),
            cubes: device.multiprocessor_cubes.unwrap_or(u32::MAX),
            registers: device.multiprocessor_registers.unwrap_or(TUNED_REGISTERS),
        }
    }

    /// How many of the cubes that `row` asks for fit, if each takes `shared` words. They fill the same
    /// share of its units as they were tuned to, and keep at least as many registers.
    pub fn residents(self, row: Row, shared: u32) -> u32 {
        let by_registers = row.residents * self.registers / TUNED_REGISTERS;
        let by_shared = self.shared_words / (shared + RESERVED_WORDS);
        let by_units =
            (row.residents * self.units).div_ceil(TUNED_UNITS).min(self.units / row.units);
        let most = by_registers.min(by_shared).min(by_units).min(self.cubes);
        most.clamp(1, row.residents)
    }

    /// The words of shared memory that each of this many `residents` may take.
    pub fn share(self, residents: u32) -> u32 {
        self.shared_words / residents - RESERVED_WORDS
    }
}

/// About as many cubes of 256 units as the device holds at a time: a power of two.
pub(super) fn cubes_to_fill(device: &Capabilities) -> usize {
    let Some((count, units)) = device.multiprocessors.zip(device.multiprocessor_units) else {
        return 1024;
    };
    let cubes = (count * units / 256).max(1) as usize;
    1 << (cubes + cubes / 2).ilog2()
}
