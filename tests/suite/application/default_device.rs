//! An application's wgpu device for which nothing was asked, and the buffers that it lends.

use impel::prelude::*;
use impel::{Capabilities, Error, Result};

use super::wgpu::util::DeviceExt;
use super::*;
use crate::common::*;

fn adopted() -> (wgpu::Device, Device) {
    let (device, queue) = default_wgpu_device();
    let gpu = borrowed::device(&device, &queue).unwrap();
    (device, gpu)
}

fn storage(device: &wgpu::Device, contents: &[u8]) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

#[test]
fn it_is_the_device_that_the_baseline_opens() -> Result<()> {
    let (device, gpu) = adopted();
    let info = Device::list().into_iter().find(|info| info.backend() == WGPU_BACKEND).unwrap();
    let within = info.open_within(&Capabilities::BASELINE)?;
    let real = borrowed::raw_device(&within).unwrap();
    assert_eq!(real.features(), device.features());
    assert_eq!(real.limits(), device.limits());
    assert_eq!(within.capabilities(), gpu.capabilities());
    Ok(())
}

#[test]
fn it_sorts_selects_and_counts_in_usize() -> Result<()> {
    let (_, gpu) = adopted();
    let mut x = gpu.upload(&[3u32, 1, 2])?;
    gpu.sort(&mut x, Ascending)?;
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    assert_eq!(gpu.top_k(counter(0u32, 600), 3, Descending)?.1.to_vec()?, [599, 598, 597]);
    let plus_last = functor!([x: [u32]] |i: u32| x[x.len() - 1] + i);
    assert_eq!(gpu.collect(counter(0, 2).transform(plus_last))?.to_vec()?, [3, 4]);
    gpu.shuffle(&mut x, 1)?;
    assert_eq!(gpu.reduce(&x, 0, Plus)?.read()?, 6);
    Ok(())
}

#[test]
fn calls_with_more_buffers_than_its_bindings_still_run() -> Result<()> {
    let (_, gpu) = adopted();
    let a = gpu.collect(counter(0u32, 9_000))?;
    let b = gpu.collect(counter(5u32, 9_000))?;
    let count = gpu.count(constant(1, 100), 1)?;
    assert_eq!(gpu.set_union(a.slice(..&count), &b, Ascending)?.len(), 9_005);
    let (keys, sums) = gpu.reduce_by_key(a.slice(..&count), b.slice(..&count), Plus)?;
    assert!(keys.to_vec()?.into_iter().eq(0..100) && sums.to_vec()?.into_iter().eq(5..105));

    let [mut a, mut b, mut c, mut d, mut e] =
        [0, 1, 2, 3, 4].map(|first| gpu.collect(counter::<u32>(first, 4_000).rev()).unwrap());
    gpu.sort((&mut a, &mut b, &mut c, &mut d, &mut e), By(Less))?;
    for (first, column) in (0..).zip([a, b, c, d, e]) {
        assert!(column.to_vec()?.into_iter().eq(first..first + 4_000));
    }
    Ok(())
}

#[test]
fn an_aligned_struct_keeps_its_stride() -> Result<()> {
    #[repr(C, align(16))]
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Padded {
        x: f32,
        y: f32,
        z: f32,
    }

    let (device, gpu) = adopted();
    let floats = [4f32, 5., 6., 0., 1., 2., 3., 0., 7., 8., 9., 0.];
    let buffer = storage(&device, bytemuck::cast_slice(&floats));
    let mut points = gpu.collect(&borrowed::import::<Padded>(&gpu, &buffer)?)?;
    gpu.sort(&mut points, Ascending.on(functor!(|point: Padded| point.y)))?;
    assert_eq!(points.to_vec()?, [1., 4., 7.].map(|x| Padded { x, y: x + 1., z: x + 2. }));
    let words = gpu.collect(&borrowed::import::<f32>(&gpu, borrowed::buffer(&points)?)?)?;
    assert_eq!(words.to_vec()?[4..11], [4., 5., 6., 0., 7., 8., 9.]);
    Ok(())
}

#[test]
fn a_buffer_of_another_device_is_refused() -> Result<()> {
    let (_, gpu) = adopted();
    // These give the foreign buffer's number a meaning on this device.
    let _own = [(); 4].map(|()| zeros::<u32>(&gpu, 64));
    let foreign = storage(&default_wgpu_device().0, &[7; 24]);
    let items = borrowed::import::<u32>(&gpu, &foreign)?;
    assert_eq!(gpu.collect(&items).err(), Some(Error::WrongDevice));
    gpu.sync()
}

#[test]
fn a_mapped_buffer_is_refused_and_stays_mapped() -> Result<()> {
    let (device, gpu) = adopted();
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: true,
    });
    let items = borrowed::import::<u32>(&gpu, &buffer)?;
    assert!(matches!(gpu.collect(&items), Err(Error::InvalidArgument(_))));
    buffer.get_mapped_range_mut(..).unwrap().copy_from_slice(&7u32.to_le_bytes());
    buffer.unmap();
    assert_eq!(gpu.collect(&items)?.to_vec()?, [7]);
    Ok(())
}
