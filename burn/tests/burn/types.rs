use burn::tensor::kind::Ordered;
use burn::tensor::wgpu::WgpuBackend;
use burn::tensor::{DType, Device, DeviceConfig, DeviceKind, Int, IntDType, Tensor};
use impel_burn::{Ascending, Error};

use crate::common::{assert_same, device, distinct, numbers};

fn check_dtype<K: Ordered>(x: Tensor<2, K>) {
    let case = &format!("{:?}", x.dtype());
    let (values, indices) = impel_burn::sort_with_indices(x.clone(), 1, Ascending).unwrap();
    let burns = x.clone().sort_with_indices(1);
    assert_same(values, burns.0, case);
    // For an integer tensor, Burn gives these indices the tensor's dtype, and those of `argsort` the device's.
    assert_same(indices, burns.1.cast(DType::I32), case);
    assert_same(impel_burn::cumsum(x.clone(), 0).unwrap(), x.cumsum(0), case);
}

#[test]
fn every_dtype_of_the_device_gives_burns_results() {
    use DType::{BF16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let device = device();
    let all = [F16, BF16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64];
    let supported: Vec<DType> = all.into_iter().filter(|&it| device.supports_dtype(it)).collect();
    assert!([F16, F32, I32, I64, U32].iter().all(|it| supported.contains(it)), "{supported:?}");
    for dtype in supported {
        // An odd number of 16-bit items ends in the middle of a word.
        let lift = if dtype.is_uint() { 10.0 } else { 0.0 };
        let data = (distinct([3, 7], &device) + lift).into_data();
        match dtype.is_float() {
            true => check_dtype(Tensor::<2>::from_data(data, (&device, dtype))),
            false => check_dtype(Tensor::<2, Int>::from_data(data, (&device, dtype))),
        }
    }
}

#[test]
fn sums_of_f16_are_carried_in_f32() {
    let ones = Tensor::<1>::ones([5000], (&device(), DType::F16));
    assert_eq!(numbers(impel_burn::cumsum(ones, 0).unwrap())[4999], 5000.0);
}

#[test]
fn indices_have_the_devices_dtype() {
    // A device of its own, since its settings are fixed at its first use.
    let options = Device::wgpu_options().device_kind(DeviceKind::DefaultDevice);
    let mut own = options.graphics_api(WgpuBackend::Vulkan).init().unwrap();
    own.configure(DeviceConfig::default().int_dtype(IntDType::I64)).unwrap();
    let x = distinct([2, 5], &own);
    let order = impel_burn::argsort(x.clone(), 1, Ascending).unwrap();
    assert_eq!(order.dtype(), DType::I64);
    assert_same(order, x.clone().argsort(1), "argsort");

    let elsewhere = distinct([2, 5], &device());
    let mixed = impel_burn::searchsorted(x, elsewhere, 1, impel_burn::Side::Left);
    assert_eq!(mixed.unwrap_err(), Error::WrongDevice);
}

#[test]
fn indices_that_might_not_fit_are_refused() {
    let long = distinct([1], &device()).expand([(1usize << 31) + 1]);
    let refused = impel_burn::topk_with_indices(long, 1, 0).unwrap_err();
    assert!(matches!(refused, Error::TooLarge { limit: 0x7fff_ffff, .. }), "{refused}");
}
