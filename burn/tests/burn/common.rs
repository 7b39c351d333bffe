use burn::tensor::kind::Basic;
use burn::tensor::{Device, DeviceKind, Tensor, TensorData};

pub fn device() -> Device {
    Device::wgpu(DeviceKind::DefaultDevice)
}

/// Whole numbers around zero that all differ, in no order.
pub fn distinct<const D: usize>(shape: [usize; D], device: &Device) -> Tensor<D> {
    let len: usize = shape.iter().product();
    let mut items: Vec<f32> = (0..len).map(|i| i as f32 - (len / 2) as f32).collect();
    items.sort_by_key(|x| (x.to_bits() ^ x.to_bits() >> 15).wrapping_mul(0x9e37_79b9));
    Tensor::from_data(TensorData::new(items, shape), device)
}

/// Tensors of this shape whose items differ, each with a name for how it lies in memory.
pub fn layouts([a, b, c]: [usize; 3]) -> Vec<(&'static str, Tensor<3>)> {
    let device = device();
    let padded = distinct([a + 1, b + 2, c + 3], &device);
    vec![
        ("contiguous", distinct([a, b, c], &device)),
        ("permuted", distinct([c, a, b], &device).permute([1, 2, 0])),
        ("sliced", padded.slice([1..a + 1, 0..b, 2..c + 2])),
        ("not yet computed", distinct([a, b, c], &device) * 2.0 + 1.0),
    ]
}

pub fn numbers<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Vec<f64> {
    tensor.into_data().iter::<f64>().collect()
}

#[track_caller]
pub fn assert_same<const D: usize, K: Basic>(ours: Tensor<D, K>, burns: Tensor<D, K>, case: &str) {
    assert_eq!((ours.dims(), ours.dtype()), (burns.dims(), burns.dtype()), "{case}");
    assert!(numbers(ours) == numbers(burns), "{case}");
}
