//! Profiles: the kernels that some calls launched, with their times.

use std::fmt;
use std::time::Duration;

/// The kernels that some calls launched. It displays as a table, and `{:#}` adds their sources.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The launches, in order.
    pub kernels: Vec<KernelRun>,
}

/// One launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelRun {
    /// Which of Impel's kernels it was. These names may change in any release.
    pub name: &'static str,
    /// The number of cubes.
    pub cubes: usize,
    /// The number of units in each cube.
    pub units: u32,
    /// The time from the launch to the end of the wait for it. Compiling is not included.
    pub time: Duration,
    /// The text that the backend compiled.
    pub source: String,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<16}{:>10}{:>7}{:>11}", "kernel", "cubes", "units", "ms")?;
        for KernelRun { name, cubes, units, time, source } in &self.kernels {
            writeln!(f, "{name:<16}{cubes:>10}{units:>7}{:>11.3}", time.as_secs_f64() * 1e3)?;
            if f.alternate() {
                writeln!(f, "{source}")?;
            }
        }
        Ok(())
    }
}
