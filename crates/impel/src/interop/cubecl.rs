//! Running on a client of CubeCL 0.10, and sharing its handles.
//!
//! Impel's work goes to the client's stream for the thread that called [`device`], so that thread's
//! own work is in order with it. Before another thread's work uses a result, call [`Device::sync`].

use cubecl::prelude::{ComputeClient, Runtime};
use cubecl::server::Handle;
use impel_core::{Element, Error, Result};
use impel_runtime::DeviceVec;
use impel_runtime_cubecl::v10::{NAME, adopt, handle};

use super::{ReadOnly, check_backend, wrap};
use crate::Device;

/// The alignment that a binding needs on wgpu.
const ALIGNMENT: u64 = 256;

/// A device that runs on `client`, of any runtime. It takes the paths that every device has, so on
/// CUDA it is slower than [`Device::open`].
pub fn device<R: Runtime>(client: &ComputeClient<R>) -> Device {
    Device::on(adopt(client))
}

/// The items of a handle of the device's client, to read. Apply `slice` for an offset, and
/// [`pitched`](crate::Sequence::pitched) for padded rows.
pub fn import<T: Element>(gpu: &Device, handle: &Handle) -> Result<ReadOnly<T>> {
    vector(gpu, handle.clone()).map(ReadOnly::new)
}

/// The items of a handle, to change in place. It is an error if the handle has a clone.
///
/// It takes the handle out of `slot` only if it succeeds. [`export`] gives it back.
pub fn import_mut<T: Element>(gpu: &Device, slot: &mut Option<Handle>) -> Result<DeviceVec<T>> {
    match slot {
        Some(handle) if handle.can_mut() => vector(gpu, handle.clone()).inspect(|_| *slot = None),
        _ => Err(Error::InvalidArgument(
            "only a handle that has no clone can be changed in place".into(),
        )),
    }
}

fn vector<T: Element>(gpu: &Device, handle: Handle) -> Result<DeviceVec<T>> {
    let (start, end) = (handle.offset_start.unwrap_or(0), handle.offset_end.unwrap_or(0));
    let bytes =
        handle.size().checked_sub(start.saturating_add(end)).filter(|_| start % ALIGNMENT == 0);
    let why = || {
        format!(
            "a handle's offset must be a multiple of {ALIGNMENT} bytes within it; for another, slice the whole handle"
        )
    };
    wrap(gpu, NAME, Box::new(handle), bytes.ok_or_else(|| Error::InvalidArgument(why()))?)
}

/// Hands a vector's memory to the client, as a handle of exactly its items.
pub fn export<T: Element>(vector: DeviceVec<T>) -> Result<Handle> {
    let column = vector.into_column();
    check_backend(column.context(), NAME)?;
    let bytes = column.memory().1;
    let whole = handle(&column.into_memory()?).clone();
    Ok(whole.clone().offset_end(whole.size_in_used() - bytes))
}
