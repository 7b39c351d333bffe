//! The kernels that Apple's, AMD's and Intel's GPUs get, through naga's writers of MSL and HLSL.

use std::collections::BTreeSet;

use impel::{Device, DeviceInfo, Error, Result};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};

/// Metal gives a kernel fewer units as its registers grow, but never fewer than this.
const SAFE_METAL_UNITS: u32 = 384;

/// Runs `calls` as each stand-in, on a short and a long input, and translates each kernel.
pub fn translate(calls: impl Fn(&Device, usize) -> Result<()>) {
    for info in DeviceInfo::offline_wgpu() {
        let gpu = info.open().unwrap();
        let mut sources = BTreeSet::new();
        for len in [8_000, 1 << 26] {
            let (result, profile) = gpu.profile(|gpu| Ok(calls(gpu, len))).unwrap();
            let lacks_f64 = Err(Error::Unsupported("`f64` arithmetic".into()));
            assert!(result.is_ok() || result == lacks_f64, "{}: {result:?}", info.name());
            for kernel in profile.kernels {
                let fits_metal =
                    !info.name().starts_with("Apple") || kernel.units <= SAFE_METAL_UNITS;
                assert!(fits_metal, "`{}` has {} units", kernel.name, kernel.units);
                sources.insert(kernel.source);
            }
        }
        assert!(!sources.is_empty() || !gpu.capabilities().float64);
        // A Vulkan stand-in has validated each kernel itself, as it wrote the SPIR-V.
        if !info.name().ends_with("Vulkan") {
            sources.iter().for_each(|source| write(info.name(), source));
        }
    }
}

/// Validates `wgsl`, and writes it in the language of the stand-in with this `name`.
fn write(name: &str, wgsl: &str) {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .subgroup_stages(ShaderStages::COMPUTE)
        .subgroup_operations(SubgroupOperationSet::all())
        .validate(&module)
        .unwrap();
    if name.starts_with("Apple") {
        let options = msl::Options { lang_version: (3, 0), ..Default::default() };
        let (_, written) =
            msl::write_string(&module, &info, &options, &Default::default()).unwrap();
        assert!(written.entry_point_names[0].is_ok(), "{:?}", written.entry_point_names);
    } else {
        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_0,
            immediates_target: Some(Default::default()),
            ..Default::default()
        };
        let mut text = String::new();
        let pipeline = Default::default();
        let written =
            hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None).unwrap();
        assert!(written.entry_point_names[0].is_ok(), "{:?}", written.entry_point_names);
    }
}
