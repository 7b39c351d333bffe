//! An open device.

use std::fmt;
use std::sync::Arc;

use impel_core::{Capabilities, Element, Result};
use impel_kernels::Tuning;
use impel_primitives::{Methods, Primitives};
use impel_runtime::{Context, DeviceVec, Profile, Scalar, Statistics};

use crate::DeviceInfo;

/// An open GPU or CPU, whose methods are the algorithms. It is cheap to clone, and threads can share it.
///
/// Calls queue their work and return. Only reads wait ([`DeviceVec::to_vec`], `read`,
/// [`Self::sync`]), and plain calls whose result's length is known only on the device.
///
/// An error that the host can see is returned by the call, before anything is written. One that
/// only a kernel can see, such as an index out of range, is returned once, by the first of these: a
/// wait of the thread that made the call, a read of a result that depends on the call, or any
/// [`Self::sync`].
#[derive(Clone)]
pub struct Device {
    pub(crate) primitives: Primitives,
}

impl DeviceInfo {
    /// Opens it as a device that can do no more than `limits`, to see how a program fares on a weaker
    /// one, or to cap the size of its vectors. On wgpu that is a real device of its own, with just those
    /// features and limits.
    ///
    /// ```
    /// use impel::{Capabilities, Device};
    ///
    /// let gpu = Device::open()?.info().open_within(&Capabilities::BASELINE)?;
    /// assert!(!gpu.capabilities().int64);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn open_within(&self, limits: &Capabilities) -> Result<Device> {
        Context::open(&self.0, Some(limits), |device| *device = device.within(limits))
            .map(Device::on)
    }

    /// Opens it with other capabilities, so that tests can reach every path on one device.
    #[doc(hidden)]
    pub fn open_adjusted(&self, adjust: impl FnOnce(&mut Capabilities)) -> Result<Device> {
        Context::open(&self.0, None, adjust).map(Device::on)
    }
}

impl Device {
    #[doc(hidden)]
    pub fn on(context: Context) -> Self {
        Self { primitives: Primitives::new(context) }
    }

    #[doc(hidden)]
    pub fn context(&self) -> &Context {
        &self.primitives.context
    }

    /// What its driver calls it.
    pub fn name(&self) -> &str {
        &self.context().adapter().name
    }

    /// Which device of which backend it is.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo(self.context().adapter().clone())
    }

    /// What it can do.
    pub fn capabilities(&self) -> &Capabilities {
        self.context().capabilities()
    }

    /// Copies `items` to a new vector on the device.
    pub fn upload<T: Element>(&self, items: &[T]) -> Result<DeviceVec<T>> {
        let mut vector = self.scratch(items.len())?;
        vector.write_from(items).map(|()| vector)
    }

    /// A new vector of `len` items whose numbers are all zero, and whose `bool`s are `false`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.zeros::<u8>(5)?;
    /// x.write_at(1, &[7, 8])?;
    /// assert_eq!(x.to_vec()?, [0, 7, 8, 0, 0]);
    /// assert_eq!(x.get(2)?, 8);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn zeros<T: Element>(&self, len: usize) -> Result<DeviceVec<T>> {
        self.scratch::<T>(len)?.into_column().cleared().map(DeviceVec::from_column)
    }

    /// Copies `value` to a new scalar on the device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let len = gpu.scalar(2i32)?;
    /// assert_eq!(gpu.collect(counter(5u32, 9).slice(..&len))?.to_vec()?, [5, 6]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn scalar<T: Element>(&self, value: T) -> Result<Scalar<T>> {
        Scalar::upload(self.context(), value)
    }

    /// A vector whose items are undefined.
    pub(crate) fn scratch<T: Element>(&self, len: usize) -> Result<DeviceVec<T>> {
        DeviceVec::undefined(self.context(), len)
    }

    /// Gives the memory of dropped vectors and of scratch back to the driver, and says how many bytes
    /// that was. Impel keeps such memory for later calls, and frees it by itself once it has gone
    /// unused for ten seconds.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// drop(gpu.collect(counter(0u32, 1 << 20))?);
    /// assert_eq!((gpu.trim(), gpu.trim()), (4 << 20, 0));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn trim(&self) -> u64 {
        self.context().trim()
    }

    /// Waits for all queued work, and returns an error that any thread's kernels have raised. If they
    /// have raised several kinds, each later wait returns the next.
    pub fn sync(&self) -> Result<()> {
        self.context().sync()
    }

    /// Hands the calls that this thread makes in `calls` to the driver as one submission. On wgpu that
    /// saves most of the host's time for short calls.
    ///
    /// Results and errors are those of the same calls outside a batch. A wait among them submits the calls
    /// before it, and so does another thread that uses their vectors. If `calls` fails, those of them that
    /// succeeded still run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// # let gpu = Device::open()?;
    /// let mut x = gpu.upload(&[3u32, 1, 2])?;
    /// let sums = gpu.batch(|gpu| {
    ///     gpu.sort(&mut x, Ascending)?;
    ///     gpu.inclusive_scan(&x, Plus)
    /// })?;
    /// assert_eq!((sums.to_vec()?, gpu.statistics().submissions), (vec![1, 3, 6], 1));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn batch<R>(&self, calls: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        self.context().batch(|| calls(self))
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
        let (result, profile) = self.context().profile(|context| {
            calls(&Self { primitives: Primitives { context, ..self.primitives.clone() } })
        });
        Ok((result?, profile))
    }

    /// What it and its clones have done so far.
    pub fn statistics(&self) -> Statistics {
        self.context().statistics()
    }

    #[doc(hidden)]
    pub fn tuning(&self) -> &Tuning {
        &self.primitives.tuning
    }

    /// The same device with other tile shapes.
    #[doc(hidden)]
    pub fn retuned(&self, adjust: impl FnOnce(&mut Tuning)) -> Self {
        let mut device = self.clone();
        adjust(Arc::make_mut(&mut device.primitives.tuning));
        device
    }

    /// The same device with other methods for its primitives.
    #[doc(hidden)]
    pub fn with_methods(&self, methods: impl Methods + 'static) -> Self {
        Self { primitives: Primitives { methods: Arc::new(methods), ..self.primitives.clone() } }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(self.context()).finish()
    }
}
