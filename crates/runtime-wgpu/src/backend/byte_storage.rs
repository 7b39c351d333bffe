//! Opening a Vulkan device whose kernels can store single bytes, which is not among wgpu's features.

use ash::{khr, vk};
use impel_core::Result;

use super::adapter::takes_spirv;
use super::wgpu;
use super::wgpu::Features;
use super::wgpu::hal::api::Vulkan;
use super::wgpu::hal::vulkan::{Adapter, CreateDeviceCallback};
use crate::failed;

/// Opens the device that `descriptor` asks for, with 8- and 16-bit integers in buffers and in shared
/// memory. It is `None` if the adapter cannot, or if its kernels would not be SPIR-V.
pub fn open_with_bytes(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
) -> Option<Result<(wgpu::Device, wgpu::Queue)>> {
    let wgpu::DeviceDescriptor {
        required_features: features, required_limits, memory_hints, ..
    } = descriptor;
    // SAFETY: nothing that the adapter owns is destroyed.
    let raw = unsafe { adapter.as_hal::<Vulkan>() }?;
    let has_half_words = features.contains(Features::SHADER_F16 | Features::SHADER_I16);
    if !takes_spirv(wgpu::Backend::Vulkan, *features) || !has_half_words || !has_bytes(&raw) {
        return None;
    }

    let mut storage =
        vk::PhysicalDevice8BitStorageFeatures::default().storage_buffer8_bit_access(true);
    let storage = &mut storage;
    let add_storage: Box<CreateDeviceCallback> = Box::new(move |arguments| {
        arguments.extensions.push(khr::_8bit_storage::NAME);
        *arguments.create_info = arguments.create_info.push_next(storage);
    });
    // SAFETY: the features and limits are within the adapter's, and the callback only adds what it has.
    let opened = unsafe {
        raw.open_with_callback(*features, required_limits, memory_hints, Some(add_storage))
    };
    // SAFETY: the device is this adapter's, and has the descriptor's features.
    let wrap =
        |device| unsafe { adapter.create_device_from_hal(device, descriptor) }.map_err(failed);
    Some(opened.map_err(failed).and_then(wrap))
}

/// Whether the adapter has bytes in buffers, and as a type, which wgpu enables wherever it can.
fn has_bytes(adapter: &Adapter) -> bool {
    let properties = adapter.physical_device_capabilities();
    if !properties.supports_extension(khr::_8bit_storage::NAME)
        || !properties.supports_extension(khr::shader_float16_int8::NAME)
    {
        return false;
    }
    let mut storage = vk::PhysicalDevice8BitStorageFeatures::default();
    let mut types = vk::PhysicalDeviceShaderFloat16Int8Features::default();
    let mut features =
        vk::PhysicalDeviceFeatures2::default().push_next(&mut storage).push_next(&mut types);
    let instance = adapter.shared_instance().raw_instance();
    // SAFETY: the device is the instance's, and has Vulkan 1.1 and both structures' extensions.
    unsafe { instance.get_physical_device_features2(adapter.raw_physical_device(), &mut features) };
    storage.storage_buffer8_bit_access == vk::TRUE && types.shader_int8 == vk::TRUE
}
