//! Timing, as `everyday.py` has it.

use std::time::Instant;

use impel::{Device, Profile};

use super::digest::Digest;
use crate::Result;

const WARM_UPS: usize = 2;
const RUNS: usize = 9;
/// A call whose last warm-up takes over `SLOW_MILLISECONDS` is timed only this often.
const SLOW_RUNS: usize = 3;
const SLOW_MILLISECONDS: f64 = 100.0;

pub struct Timer {
    pub gpu: Device,
    /// Whether to run each call once more, for its profile.
    pub profile: bool,
}

pub struct Measurement {
    /// The median time of the call and a wait for the device.
    pub milliseconds: f64,
    /// The time of the first run, which compiles the kernels that no earlier case has used.
    pub first_call_milliseconds: f64,
    pub launches: u64,
    pub profile: Option<Profile>,
    /// The digest of the last timed run's result.
    pub digest: Digest,
}

impl Timer {
    /// Times a call that returns its result.
    pub fn time<R>(
        &self,
        call: impl Fn(&Device) -> impel::Result<R>,
        digest: impl FnOnce(R) -> Result<Digest>,
    ) -> Result<Measurement> {
        self.time_writing((), |()| Ok(()), |gpu, ()| call(gpu), |(), result| digest(result))
    }

    /// Times a call that writes to `state`, which `reset` restores before each run.
    pub fn time_writing<S, R>(
        &self,
        mut state: S,
        reset: impl Fn(&mut S) -> impel::Result<()>,
        call: impl Fn(&Device, &mut S) -> impel::Result<R>,
        digest: impl FnOnce(&S, R) -> Result<Digest>,
    ) -> Result<Measurement> {
        let gpu = &self.gpu;
        let mut times = Vec::new();
        let mut runs = RUNS;
        let (result, launches) = loop {
            reset(&mut state)?;
            gpu.sync()?;
            let earlier_launches = gpu.statistics().launches;
            let start = Instant::now();
            let result = call(gpu, &mut state)?;
            gpu.sync()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            if times.len() == WARM_UPS && times[WARM_UPS - 1] > SLOW_MILLISECONDS {
                runs = SLOW_RUNS;
            }
            if times.len() == WARM_UPS + runs {
                break (result, gpu.statistics().launches - earlier_launches);
            }
        };
        let digest = digest(&state, result)?;
        let profile = self.profile.then(|| gpu.profile(|gpu| call(gpu, &mut state))).transpose()?;
        times[WARM_UPS..].sort_by(f64::total_cmp);
        Ok(Measurement {
            milliseconds: times[WARM_UPS + runs / 2],
            first_call_milliseconds: times[0],
            launches,
            profile: profile.map(|(_, profile)| profile),
            digest,
        })
    }
}
