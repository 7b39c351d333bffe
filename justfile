# Mesa complains on each start if this is unset, as it is in containers.
export XDG_RUNTIME_DIR := env("XDG_RUNTIME_DIR", "/tmp")

nvrtc_dir := justfile_directory() / "target/nvrtc"
wasm_dir := "target/wasm32-unknown-unknown"
cccl_version := "13.3.5.0.6"
cccl_dir := justfile_directory() / "target/cccl-" + cccl_version
python_tools := justfile_directory() / "target/ruff-0.17.5-mypy-2.4.1"

# List the recipes
default:
    @just --list --unsorted

# Sort, scan and search generated data, check it, and print the rates
demo:
    cargo run --example demo

# List the devices and their limits, and say what is missing
doctor:
    @cargo run --quiet --example doctor

# Run the tests on a backend (cuda, wgpu or cpu; the best if left out), or those that match a filter
test backend=env("IMPEL_BACKEND", "") *filter:
    scripts/test "{{ backend }}" {{ filter }}

# On lavapipe and the CPU, test the paths that other devices take
test-paths: _lavapipe
    scripts/test-webgpu
    IMPEL_BACKEND=cpu IMPEL_TEST_AS=webgpu cargo test --test model
    IMPEL_TEST_AS=unreliable just _suite families::as_opened waits:: errors:: batch:: counts::three
    for bits in 128 256 512; do LP_NATIVE_VECTOR_WIDTH=$bits just _suite blocks::bitonic blocks::collective || exit; done
    cargo test --test cubecl

# The same, and then the paths for which lavapipe must compile every kernel again
test-paths-all: test-paths
    IMPEL_BACKEND=wgpu IMPEL_TEST_AS=webgpu cargo test --test model
    IMPEL_TEST_AS=weak just _suite families::as_opened the_operator_need_not segmented::any merge::any
    IMPEL_TEST_AS=unbounded-waits LP_NUM_THREADS=1 just _look_back
    for bits in 128 256 512; do LP_NATIVE_VECTOR_WIDTH=$bits just _suite families::as_opened || exit; done

# Test an application's device and every kernel family on each later version of wgpu
test-wgpu-versions: _lavapipe
    for version in wgpu30 wgpu31; do IMPEL_BACKEND=$version cargo test --features wgpu-versions --test wgpu_versions -- $version:: families:: || exit; done

# Test impel-burn against Burn's own results, on Burn's wgpu backend
test-burn: _lavapipe
    cargo test -p impel-burn

# Test every kernel family and the quick model set in headless Chromium, or the tests that match a filter
test-browser *filter: _chromium (_wasm "impel-browser-tests")
    cargo run --quiet -p impel-browser-runner -- test {{ wasm_dir }}/debug/impel_browser_tests.wasm browser/tests/page {{ filter }}

# Serve a page that sorts and draws a million points in every frame
points: (_wasm "impel-browser-points" "--release")
    cargo run --quiet -p impel-browser-runner -- serve {{ wasm_dir }}/release/impel_browser_points.wasm browser/points/page

_wasm package *options: _wasm-target
    cargo build --target wasm32-unknown-unknown -p {{ package }} {{ options }}

_chromium:
    @command -v "${CHROMIUM:-chromium}" >/dev/null || scripts/install-debian chromium

_wasm-target:
    @test -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" || rustup target add wasm32-unknown-unknown

# On lavapipe, test the algorithms that pass prefixes between cubes while other processes load the CPU
test-loaded: _lavapipe
    #!/usr/bin/env bash
    set -euo pipefail
    cargo test --test suite --test model --no-run
    trap 'kill $(jobs -p)' EXIT
    for _ in $(seq "$(nproc)"); do yes >/dev/null & done
    just _suite thousands_of_tiles_keep held_back families::as_opened::compactions
    IMPEL_TEST_AS=unbounded-waits LP_NUM_THREADS=1 just _suite scan::thousands held_back
    IMPEL_BACKEND=wgpu LP_NUM_THREADS=4 cargo test --test model -- --ignored --test-threads 1 overlap::

# On lavapipe, test the look-back with cubes that really overlap
test-overlap: _lavapipe
    IMPEL_BACKEND=wgpu IMPEL_TEST_AS=unbounded-waits LP_NUM_THREADS=2 cargo test --test model -- --ignored --nocapture --test-threads 1 overlap::

# Compare thousands of seeded calls with host models; docs/testing.md has the settings
test-model *cargo_options:
    cargo test {{ cargo_options }} --test model -- --ignored --nocapture long::

# Run the slow tests: those for any device, and with cuda those that need a large GPU
test-huge backend="wgpu":
    {{ if backend == "wgpu" { "scripts/install-lavapipe" } else { "" } }}
    IMPEL_BACKEND={{ backend }} cargo test --test suite -- --ignored --test-threads 1 huge::{{ if backend == "cuda" { "" } else { "anywhere" } }}

# Run every kernel family under compute-sanitizer (needs an NVIDIA GPU and the CUDA toolkit)
sanitize: bundle
    bundle/sanitize

_look_back: (_suite "compact:: counts:: families::as_opened hybrid_sort::buckets_too hybrid_sort::floats large::every segmented::any segmented::long scan:: sort::digits sort::lopsided sort::thousands")

_lavapipe:
    @scripts/install-lavapipe

_suite *filter:
    IMPEL_BACKEND=wgpu cargo test --test suite -- {{ filter }}

# Compile every kernel family's CUDA source with NVRTC, which this installs with pip, and write its WGSL as MSL and HLSL
nvrtc:
    test -d "{{ nvrtc_dir }}" || python3 -m pip install -q --no-deps --target "{{ nvrtc_dir }}" nvidia-cuda-nvrtc==13.0.88
    LD_LIBRARY_PATH="{{ nvrtc_dir }}/nvidia/cu13/lib" cargo test --test nvrtc

# Build and run the sample in a crate of its own, from the packages and from git
test-package: _lavapipe
    scripts/test-package

# The same, and then for the later versions of wgpu, for Burn and for the browser
test-package-all: _lavapipe _wasm-target _chromium
    scripts/test-package --all

# Build and run the last release's examples against the current library
test-release-examples: _lavapipe
    scripts/test-release-examples

# Check formatting, lints and docs
lint: _lint-python
    cargo fmt --all --check
    cargo clippy --all-targets -- -D warnings
    cargo clippy --features wgpu-versions --test nvrtc --test cubecl --test wgpu_versions -- -D warnings
    RUSTDOCFLAGS="-D warnings" cargo doc --no-deps --lib --examples

_lint-python:
    test -d "{{ python_tools }}" || python3 -m pip install -q --target "{{ python_tools }}" ruff==0.17.5 mypy==2.4.1
    "{{ python_tools }}/bin/ruff" format --no-cache --check bench/everyday.py
    "{{ python_tools }}/bin/ruff" check --no-cache bench/everyday.py
    PYTHONPATH="{{ python_tools }}" python3 -m mypy --config-file bench/pyproject.toml bench/everyday.py

# The same for impel-burn
lint-burn:
    cargo clippy -p impel-burn --all-targets -- -D warnings
    RUSTDOCFLAGS="-D warnings" cargo doc --no-deps -p impel-burn --examples --lib

# The same for what runs in a browser
lint-browser: _wasm-target
    cargo clippy -p impel-browser-runner -- -D warnings
    cargo clippy --target wasm32-unknown-unknown -p impel-browser-tests -p impel-browser-points -- -D warnings

# The same for the benchmark's peer outside the workspace
lint-massively:
    cargo fmt --check --manifest-path bench/massively/Cargo.toml
    cargo clippy --locked --manifest-path bench/massively/Cargo.toml -- -D warnings

# Time Impel beside CUB and Thrust, and print CSV (needs an NVIDIA GPU and nvcc), with `everyday` beside PyTorch, or with `cpu` beside rayon; see --help
bench *arguments: _cccl
    @IMPEL_BENCH_CCCL="{{ cccl_dir }}/nvidia/cu13/include/cccl" cargo run --quiet --release --bin impel-bench -- {{ arguments }}

# Install the newest CUB and Thrust with pip, where there is an nvcc to build them
_cccl:
    @! command -v nvcc >/dev/null || test -d "{{ cccl_dir }}" || python3 -m pip install -q --no-deps --target "{{ cccl_dir }}" nvidia-cuda-cccl=={{ cccl_version }}

# Time Impel beside the massively crate, on any device
bench-massively log2="26":
    cargo build --quiet --release --locked --manifest-path bench/massively/Cargo.toml
    @just bench --log2 {{ log2 }} --peer bench/massively/target/release/massively-peer reduce scan sort sort_comparator lower_bound

# Time impel-burn beside Burn's own calls, on Burn's best wgpu device
bench-burn:
    @cargo run --quiet --release -p impel-burn --example beside_burn

# Draw a file of the benchmark's CSV as docs/performance.svg (needs gnuplot)
chart csv:
    gnuplot -c bench/chart.gnuplot {{ csv }} >docs/performance.svg

# Build bundle/: the tests, examples and benchmark, for a GPU machine with no Rust
bundle:
    scripts/bundle
