//! An open device.

use std::fmt;
use std::sync::Arc;

use impel_core::{Capabilities, Element, Result};
use impel_kernels::Tuning;
use impel_runtime::{Context, DeviceVec, Profile, Statistics};

use crate::DeviceInfo;

/// An open GPU, whose methods are the algorithms. It is cheap to clone, and threads can share it.
///
/// Calls queue their work and return. Only reads wait ([`DeviceVec::to_vec`], `read`,
/// [`Self::sync`]), and plain calls whose result's length is known only on the device.
///
/// An error that the host can see is returned by the call, before anything is written. One that
/// only a kernel can see, such as an index out of range, is returned once, by the next wait on this
/// device or on a clone of it.
#[derive(Clone)]
pub struct Device {
    pub(crate) context: Context,
    pub(crate) tuning: Arc<Tuning>,
}

impl DeviceInfo {
    /// Opens it as a device that can do no more than `limits`, to see how a program fares on a weaker
    /// one, or to cap the size of its vectors.
    ///
    /// ```
    /// use impel::{Capabilities, Device};
    ///
    /// let gpu = Device::list()[0].open_within(&Capabilities::BASELINE)?;
    /// assert!(!gpu.capabilities().int64);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn open_within(&self, limits: &Capabilities) -> Result<Device> {
        self.open_adjusted(|device| *device = device.within(limits))
    }

    /// Opens it with other capabilities, so that tests can reach every path on one device.
    #[doc(hidden)]
    pub fn open_adjusted(&self, adjust: impl FnOnce(&mut Capabilities)) -> Result<Device> {
        Context::open(&self.0, adjust).map(Device::on)
    }
}

impl Device {
    pub(crate) fn on(context: Context) -> Self {
        Self { tuning: Arc::new(Tuning::new(context.capabilities())), context }
    }

    /// What its driver calls it.
    pub fn name(&self) -> &str {
        &self.context.adapter().name
    }

    /// Which device of which backend it is.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo(self.context.adapter().clone())
    }

    /// What it can do.
    pub fn capabilities(&self) -> &Capabilities {
        self.context.capabilities()
    }

    /// Copies `items` to a new vector on the device.
    pub fn upload<T: Element>(&self, items: &[T]) -> Result<DeviceVec<T>> {
        let mut vector = self.scratch(items.len())?;
        vector.write_from(items).map(|()| vector)
    }

    /// A vector whose items are undefined.
    pub(crate) fn scratch<T: Element>(&self, len: usize) -> Result<DeviceVec<T>> {
        DeviceVec::undefined(&self.context, len)
    }

    /// Waits for all queued work, and returns any error that it deferred.
    pub fn sync(&self) -> Result<()> {
        self.context.sync()
    }

    /// Runs `calls`, and gives the kernels that they launch on the device that they are passed, with
    /// each one's time and source. It waits for every kernel, so the calls take longer.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let (sum, profile) = gpu.profile(|gpu| gpu.reduce(counter(0u32, 100), 0, Plus))?;
    /// assert_eq!((sum.read()?, profile.kernels.len()), (4950, 1));
    /// println!("{profile}");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn profile<R>(&self, calls: impl FnOnce(&Self) -> Result<R>) -> Result<(R, Profile)> {
        let (result, profile) =
            self.context.profile(|context| calls(&Self { context, tuning: self.tuning.clone() }));
        Ok((result?, profile))
    }

    /// What it and its clones have done so far.
    pub fn statistics(&self) -> Statistics {
        self.context.statistics()
    }

    #[doc(hidden)]
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The same device with other tile shapes.
    #[doc(hidden)]
    pub fn retuned(&self, adjust: impl FnOnce(&mut Tuning)) -> Self {
        let mut device = self.clone();
        adjust(Arc::make_mut(&mut device.tuning));
        device
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.context).finish()
    }
}
