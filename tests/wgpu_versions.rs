//! The suite's tests of an application's device for each later version of wgpu, and its kernel families.

#![allow(clippy::duplicate_mod, reason = "each version has its own copy of the tests")]

#[path = "suite/common.rs"]
#[expect(dead_code, reason = "the rest of the suite uses it")]
mod common;
#[path = "suite/families.rs"]
mod families;

#[path = "suite"]
mod wgpu30 {
    mod application;
    use impel::interop::wgpu30 as borrowed;
    const WGPU_BACKEND: &str = "wgpu30";
}

#[path = "suite"]
mod wgpu31 {
    mod application;
    use impel::interop::wgpu31 as borrowed;
    const WGPU_BACKEND: &str = "wgpu31";
}
