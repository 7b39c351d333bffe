//! Elements of every promised width fit the least shared memory, in every kernel that stages them.

use impel::__private::Tuning;
use impel::prelude::*;
use impel::{Capabilities, DeviceInfo, RadixKey, Result, f16};

/// Long enough that rows and columns are cut into pieces.
const LEN: usize = 3 << 18;

/// Stand-ins with 16 KiB of shared memory: one with the narrowest planes, and one with WebGPU's defaults, and so none.
fn cramped_devices() -> [Device; 2] {
    let open = |info: &DeviceInfo| {
        info.open_adjusted(|device| device.max_shared_bytes = 16 << 10).unwrap()
    };
    let stand_ins = DeviceInfo::offline_wgpu();
    let narrowest = stand_ins.iter().map(open).min_by_key(|gpu| gpu.capabilities().plane_width);
    [narrowest.unwrap(), stand_ins[0].open_within(&Capabilities::BASELINE).unwrap()]
}

/// Gives each call elements of `LEAVES` numbers. A key beside them would make one more, so those of 24 have none.
fn check<T: Number + RadixKey, const LEAVES: usize>(gpu: &Device) -> Result<()> {
    let zero = [T::zero(); LEAVES];
    let x = gpu.zeros::<[T; LEAVES]>(LEN)?;
    let mut y = gpu.zeros::<[T; LEAVES]>(LEN)?;
    let starts = counter(0u32, 999);
    let columns = along(&[LEN / 64, 64], 0);
    let thin = along(&[LEN / 2, 2], 0);
    let order = Ascending.on(functor!(|item: [T; LEAVES]| item[0]));

    gpu.reduce_into(&x, zero, Plus, y.slice_mut(..1))?;
    gpu.inclusive_scan_into(&x, Plus, &mut y)?;
    gpu.inclusive_scan_in_place(&mut y, Plus)?;
    for axis in [along(&[3, LEN / 3], 1), along(&[LEN / 64, 64], 1), columns, thin] {
        gpu.segmented_reduce_into(&x, axis, zero, Plus, discard())?;
        gpu.segmented_inclusive_scan_into(&x, axis, Plus, &mut y)?;
    }
    gpu.segmented_reduce_into(&x, offsets(starts), zero, Plus, discard())?;
    gpu.segmented_reduce_into(&x, spans(starts, starts), zero, Plus, discard())?;
    gpu.segmented_inclusive_scan_into(&x, offsets(starts), Plus, &mut y)?;
    gpu.segmented_min_element_into(&x, columns, order, discard(), discard::<u32>())?;
    gpu.copy_if_into(&x, constant(true, LEN), &mut y)?;
    gpu.partition_in_place(&mut y, constant(true, LEN))?;
    gpu.merge_into(x.slice(..9), x.slice(9..), order, &mut y)?;
    gpu.set_union_into(&x, &x, order, &mut y)?;
    gpu.sort(&mut y, order)?;
    gpu.sort(y.slice_mut(..100), order)?;
    gpu.segmented_sort(&mut y, rows(256), order)?;
    gpu.segmented_sort(&mut y, offsets(starts), Ascending)?;
    gpu.segmented_top_k_into(&x, rows(4_096), 10, order, discard(), discard::<u32>())?;
    if LEAVES < 24 {
        let bytes = gpu.zeros::<u8>(LEN)?;
        let mut keys = gpu.zeros::<u32>(LEN)?;
        gpu.reduce_by_key_into(&bytes, &x, Plus, discard(), &mut y)?;
        gpu.reduce_by_key_into(&keys, &x, Plus, discard(), &mut y)?;
        gpu.inclusive_scan_by_key_into(&keys, &x, Plus, &mut y)?;
        gpu.sort_by_key(&mut keys, &mut y, Ascending)?;
        gpu.sort_by_key(&mut keys, &mut y, By(Less))?;
    }
    Ok(())
}

#[test]
fn elements_of_up_to_24_words_fit() {
    for gpu in cramped_devices() {
        macro_rules! check_each {
            ($($words:literal)*) => {$(
                assert_eq!(check::<u32, $words>(&gpu), Ok(()), "{} words on {:?}", $words, gpu.capabilities());
            )*};
        }
        check_each!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);
    }
}

/// The room that a narrow element takes depends on whether the device has access to bytes.
#[test]
fn narrow_elements_fit() -> Result<()> {
    let mut devices = Vec::from(cramped_devices());
    for info in &DeviceInfo::offline_wgpu()[..2] {
        for (kib, byte_access) in [(16, false), (16, true), (48, false)] {
            devices.push(info.open_adjusted(|device| {
                device.max_shared_bytes = kib << 10;
                device.byte_access = byte_access;
            })?);
        }
    }
    for gpu in devices {
        let gpu = gpu.retuned(Tuning::treat_all_inputs_as_long);
        let checks = [check::<u8, 1>, check::<u8, 2>, check::<u8, 3>, check::<f16, 1>];
        for (n, check) in checks.into_iter().enumerate() {
            assert_eq!(check(&gpu), Ok(()), "check {n} on {:?}", gpu.capabilities());
        }
    }
    Ok(())
}

#[test]
fn scans_of_columns_of_narrow_items_fit() -> Result<()> {
    for gpu in cramped_devices() {
        for width in (2..=9).chain([1_001]) {
            let len = LEN / width * width;
            let columns = along(&[len / width, width], 0);
            gpu.segmented_inclusive_scan_in_place(&mut gpu.zeros::<u8>(len)?, columns, Plus)?;
            gpu.segmented_inclusive_scan_in_place(&mut gpu.zeros::<f16>(len)?, columns, Plus)?;
        }
    }
    Ok(())
}
