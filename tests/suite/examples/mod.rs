//! The examples, run as a user runs them. `cargo test` builds them unless it is given a target.

mod spmv;
mod voxels;
mod words;

use std::process::{Command, Output};

use crate::common::*;

fn example(name: &str) -> Command {
    Command::new(
        std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name),
    )
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn one_line_error(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let error = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout.len(), error.lines().count()), (Some(1), 0, 1), "{error}");
    error
}

#[test]
fn the_sample_passes_its_own_assertions() {
    assert_eq!(printed(&mut example("sample")), "");
}

#[test]
fn the_kernel_and_the_quantiles_match_the_host() {
    assert!(printed(&mut example("custom_kernel")).ends_with("match the host\n"));
    assert!(printed(&mut example("quantiles")).ends_with("match the host\n"));
}

#[test]
fn sampled_tokens_match_the_host() {
    assert!(printed(&mut example("sampling")).ends_with("match the host\n"));
}

#[test]
fn the_demo_names_the_device_and_checks_three_results() {
    let output = printed(&mut example("demo"));
    assert!(
        output.starts_with(gpu().name()) && output.matches("matches std").count() == 3,
        "{output}"
    );
}

#[test]
fn an_unknown_backend_is_an_error_that_lists_the_known_ones() {
    let error = one_line_error(example("demo").env("IMPEL_BACKEND", "metal"));
    assert_eq!(
        error,
        "demo: no usable device: IMPEL_BACKEND is \"metal\", but this build has the backends [\"cuda\", \"wgpu\", \"cpu\"]\n"
    );
}

#[test]
fn an_absent_backend_is_an_error_and_no_other_takes_its_place() {
    let error = one_line_error(
        example("demo").envs([("IMPEL_BACKEND", "cuda"), ("CUDA_VISIBLE_DEVICES", "")]),
    );
    assert!(error.starts_with("demo: no usable device: ") && error.contains("CUDA"), "{error}");
}

#[test]
fn splat_binning_neither_waits_nor_allocates_after_its_first_frame() {
    let expected = "59 more frames: 0 waits, 0 allocations, 0 compiles\nthe last frame's bins match the host\n";
    assert_eq!(printed(&mut example("splat_binning")), expected);
}

const NO_DRIVERS: [(&str, &str); 3] =
    [("CUDA_VISIBLE_DEVICES", ""), ("VK_DRIVER_FILES", "/none"), ("VK_ICD_FILENAMES", "/none")];

#[test]
fn with_no_driver_at_all_the_cpu_runs_it() {
    let output = printed(example("demo").envs(NO_DRIVERS).env("IMPEL_BACKEND", ""));
    assert!(output.contains(" on cpu, ") && output.matches("matches std").count() == 3, "{output}");
}

#[test]
fn wgpu_with_no_driver_gives_one_line_that_says_what_to_install() {
    let error = one_line_error(example("demo").envs(NO_DRIVERS).env("IMPEL_BACKEND", "wgpu"));
    assert!(error.contains("mesa-vulkan-drivers"), "{error}");
}

#[test]
fn each_short_example_passes_its_own_checks() {
    for name in [
        "saxpy",
        "views",
        "summary_statistics",
        "bounding_box",
        "monte_carlo",
        "summed_area",
        "weld",
        "breadth_first",
        "bvh",
    ] {
        assert_eq!(printed(&mut example(name)).lines().count(), 1, "{name}");
    }
}

mod interop {
    use super::*;

    #[test]
    fn the_top_k_of_a_cubecl_tensor_passes_its_own_check() {
        assert_eq!(printed(&mut example("cubecl_top_k")).lines().count(), 1);
    }

    #[test]
    fn the_depth_sort_runs_wherever_wgpu_has_an_adapter() {
        let has_adapter = impel::Device::list().iter().any(|info| info.backend() == "wgpu");
        assert_eq!(example("wgpu_depth_sort").output().unwrap().status.success(), has_adapter);
    }
}

#[test]
fn the_doctor_finds_the_device_and_names_what_is_missing() {
    let report = printed(
        example("doctor")
            .env("CUDA_VISIBLE_DEVICES", if gpu().info().backend() == "cuda" { "0" } else { "" }),
    );
    assert!(report.contains(gpu().name()) && report.contains("  works\n"), "{report}");
    assert_eq!(
        report.contains("cuda: no usable device"),
        gpu().info().backend() != "cuda",
        "{report}"
    );
}
