# Mesa complains on each start if this is unset, as it is in containers.
export XDG_RUNTIME_DIR := env("XDG_RUNTIME_DIR", "/tmp")

nvrtc_dir := justfile_directory() / "target/nvrtc"

# List the recipes
default:
    @just --list --unsorted

# Sort, scan and search generated data, check it, and print the rates
demo:
    cargo run --example demo

# Run the tests on a backend (cuda or wgpu; the best if left out), or those that match a filter
test backend=env("IMPEL_BACKEND", "") *filter:
    IMPEL_BACKEND={{ backend }} cargo test -- {{ filter }}

# On lavapipe, test the algorithms on the paths that other devices take
test-paths:
    IMPEL_TEST_AS=weak just _algorithms
    IMPEL_TEST_AS=single-pass LP_NUM_THREADS=1 just _algorithms
    for bits in 128 512; do LP_NATIVE_VECTOR_WIDTH=$bits IMPEL_BACKEND=wgpu cargo test --test suite -- blocks:: || exit; done
    cargo test --test cubecl

_algorithms:
    IMPEL_BACKEND=wgpu cargo test --test suite -- compact:: counts:: large:: merge:: partition:: reduce:: runs:: scan:: segmented:: sort::

# Compile every kernel family's CUDA source with NVRTC, which this installs with pip
nvrtc:
    test -d "{{ nvrtc_dir }}" || python3 -m pip install -q --no-deps --target "{{ nvrtc_dir }}" nvidia-cuda-nvrtc==13.0.88
    LD_LIBRARY_PATH="{{ nvrtc_dir }}/nvidia/cu13/lib" cargo test --test nvrtc

# Check formatting, lints and docs
lint:
    cargo fmt --all --check
    cargo clippy --all-targets -- -D warnings
    cargo clippy --test nvrtc --test cubecl -- -D warnings
    RUSTDOCFLAGS="-D warnings" cargo doc --no-deps

# Time Impel beside CUB and Thrust, and print CSV (needs an NVIDIA GPU and nvcc)
bench *arguments:
    @cargo run --quiet --release --bin impel-bench -- {{ arguments }}

# Build bundle/: the tests, examples and benchmark, for a GPU machine with no Rust
bundle:
    scripts/bundle
