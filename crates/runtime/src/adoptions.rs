//! The kernels of the devices that an application has lent, for when it lends one again.

use std::sync::Mutex;

use crate::{KernelCache, lock};

/// How many devices are remembered. Each is kept alive, so the list must be short.
const MOST_DEVICES: usize = 4;

/// The devices that were adopted last, each with its kernels. The newest is last.
pub struct Adoptions<Device>(Mutex<Vec<(Device, KernelCache)>>);

impl<Device> Adoptions<Device> {
    /// An empty list.
    #[expect(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The kernels of `device`, which are none unless it `is_same` as one that is remembered.
    pub fn kernels(
        &self,
        device: Device,
        is_same: impl Fn(&Device, &Device) -> bool,
    ) -> KernelCache {
        let mut known = lock(&self.0);
        let position = known.iter().position(|(other, _)| is_same(other, &device));
        let kernels = position.map_or_else(KernelCache::default, |at| known.remove(at).1);
        if known.len() == MOST_DEVICES {
            known.remove(0);
        }
        known.push((device, kernels.clone()));
        kernels
    }
}
