//! Sharing memory with other libraries. Each test uses the library that goes with the backend.

use impel::Error;
use impel::interop::{cubecl as shared, cuda, wgpu as borrowed};
use impel::prelude::*;

use crate::common::*;

const LEN: usize = 100_003;

mod clients {
    use impel::kernel::prelude::*;

    use super::*;

    #[cube(launch)]
    fn triple(items: &mut Array<u32>) {
        if ABSOLUTE_POS < items.len() {
            items[ABSOLUTE_POS] *= 3;
        }
    }

    fn check<R: Runtime>(client: ComputeClient<R>) -> impel::Result<()> {
        let tripled = |handle: cubecl::server::Handle| {
            // SAFETY: the handle has that many words.
            let items = unsafe { ArrayArg::from_raw_parts(handle.clone(), LEN) };
            triple::launch::<R>(
                &client,
                CubeCount::Static(LEN.div_ceil(64) as u32, 1, 1),
                CubeDim::new_1d(64),
                items,
            );
            handle
        };
        let (gpu, mut data) = (shared::device(&client), random(LEN, 1, |x| x as u32 >> 4));
        let handle = tripled(client.create_from_slice(bytemuck::cast_slice(&data)));
        data.iter_mut().for_each(|x| *x *= 3);

        let window = shared::import::<u32>(&gpu, &handle.clone().offset_start(256).offset_end(8))?;
        let rows: Vec<u32> =
            data[65..LEN - 2].chunks(10).flat_map(|row| row.iter().take(7).copied()).collect();
        assert_same(&gpu.collect(window.slice(1..).pitched(7, 10))?.to_vec()?, &rows);
        assert!(is_invalid(shared::import::<u32>(&gpu, &handle.clone().offset_start(4))));
        assert!(
            is_invalid(shared::import::<u64>(&gpu, &handle))
                && is_invalid(shared::import::<u32>(&super::gpu(), &handle))
        );

        let again = shared::device(&client);
        again.collect(shared::import::<u32>(&again, &handle)?.slice(1..).pitched(7, 10))?;
        assert_eq!(again.statistics().compiles, 0);

        let mut slot = Some(handle);
        assert!(is_invalid(shared::import_mut::<u32>(&gpu, &mut slot)));
        drop(window);
        let mut x = shared::import_mut::<u32>(&gpu, &mut slot)?;
        gpu.sort(&mut x, Ascending)?;
        let reversed = tripled(shared::export(gpu.collect(x.rev())?)?);
        // Impel has given that memory up, so this cannot reuse it.
        gpu.collect(constant(0u32, LEN))?;
        data.sort_unstable();
        assert_same(bytemuck::cast_slice(&client.read_one(shared::export(x)?).unwrap()), &data);
        assert_same(
            bytemuck::cast_slice(&client.read_one(reversed).unwrap()),
            &data.iter().rev().map(|x| x * 3).collect::<Vec<_>>(),
        );

        let bytes = random(5_000_001, 2, |x| x as u8);
        assert_same(&gpu.upload(&bytes)?.clone().to_vec()?, &bytes);
        assert_eq!(
            shared::import::<u8>(&gpu, &client.create_from_slice(b"abcde"))?.to_vec()?,
            b"abcde"
        );
        assert_eq!(gpu.gather(counter(0u32, 1), constant(1, 1))?.to_vec(), Err(Error::OutOfBounds));
        Ok(())
    }

    #[test]
    fn a_cubecl_client_and_impel_take_turns_on_one_buffer() -> impel::Result<()> {
        match gpu().info().backend() {
            "cuda" => check(cubecl_cuda::CudaRuntime::client(&Default::default())),
            _ => check(cubecl_wgpu::WgpuRuntime::client(&Default::default())),
        }
    }
}

fn check_cuda(gpu: &Device) -> impel::Result<()> {
    use cudarc::driver::{CudaContext, DevicePtr, result};

    let (len, stream) = (1 << 26, CudaContext::new(0).unwrap().new_stream().unwrap());
    let (other, own) = (stream.cu_stream(), stream.alloc_zeros::<u32>(len).unwrap());
    let pointer = own.device_ptr(&stream).0;
    // SAFETY: `own` has `len` words and outlives the work, and the two streams are ordered at each turn.
    unsafe {
        assert!(is_invalid(cuda::import::<u64>(gpu, pointer + 4, 1)));
        let input = cuda::import::<u32>(gpu, pointer, len)?;
        for byte in 1..4 {
            // Long enough that work which did not wait would see an earlier value.
            (0..50).rev().for_each(|back| {
                result::memset_d8_async(pointer, byte + back, 4 * len, other).unwrap()
            });
            cuda::wait_for(gpu, other.cast())?;
            let sums = gpu.inclusive_scan(&input, Plus)?;
            cuda::signal(gpu, other.cast())?;
            let mut last = [0u32];
            result::memcpy_dtoh_async(
                &mut last,
                cuda::pointer(&sums)? + 4 * (len as u64 - 1),
                other,
            )
            .unwrap();
            stream.synchronize().unwrap();
            assert_eq!(last, [u32::from_ne_bytes([byte; 4]).wrapping_mul(len as u32)]);
        }
        // On the application's own stream, nothing more orders the work.
        let on_stream = cuda::device_on(other.cast())?;
        let mut items = cuda::import_mut::<u32>(&on_stream, pointer, len)?;
        (0..50)
            .rev()
            .for_each(|back| result::memset_d8_async(pointer, 1 + back, 4 * len, other).unwrap());
        on_stream.inclusive_scan_in_place(&mut items, Plus)?;
        let mut last = [0u32];
        result::memcpy_dtoh_async(&mut last, pointer + 4 * (len as u64 - 1), other).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(last, [0x0101_0101u32.wrapping_mul(len as u32)]);
        let again = cuda::device_on(other.cast())?;
        again.inclusive_scan_in_place(&mut cuda::import_mut::<u32>(&again, pointer, len)?, Plus)?;
        assert_eq!((again.statistics().compiles, cuda::stream(&again)?), (0, other.cast()));

        let mut bytes = cuda::import_mut::<u8>(&on_stream, pointer, 3)?;
        bytes.write_from(&[7, 8, 9])?;
        assert_eq!(items.get(0)?, 0x0109_0807);
        assert!(
            is_invalid(bytes.resize(9, 0))
                && is_invalid(cuda::import_mut::<u8>(gpu, pointer + 1, 3))
        );

        let x = gpu.upload(&[0u8; 4])?;
        result::memset_d8_async(cuda::pointer(&x)?, 9, 4, cuda::stream(gpu)?.cast()).unwrap();
        assert_eq!(x.to_vec()?, [9; 4]);
        assert!(is_invalid(borrowed::buffer(&x)));
    }
    // A new thread has no current context, and a call leaves it so.
    let on_new_thread = || {
        assert_eq!(gpu.reduce(&gpu.upload(&[1u32, 2])?, 0, Plus)?.read()?, 3);
        assert!(result::ctx::get_current().unwrap().is_none());
        Ok(())
    };
    std::thread::scope(|scope| scope.spawn(on_new_thread).join().unwrap())
}

#[test]
fn an_application_and_impel_take_turns_on_the_backends_own_memory() -> impel::Result<()> {
    let gpu = gpu();
    if gpu.info().backend() == "cuda" {
        return check_cuda(&gpu);
    }
    // The tests of `application` take those turns on wgpu.
    assert!(is_invalid(cuda::stream(&gpu)) && is_invalid(cuda::pointer(&gpu.upload(&[0u8])?)));
    Ok(())
}
