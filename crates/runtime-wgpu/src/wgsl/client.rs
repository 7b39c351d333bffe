//! WGSL for CubeCL 0.11's wgpu runtime, which takes a kernel as text and lets wgpu derive its layout.

use impel_core::Result;
use impel_core::trace::Trace;

use super::{VECTOR_WORDS, generate_with};

/// A kernel whose buffers, and after them its values, are in one bind group.
pub fn wgsl_for_client(mut trace: Trace) -> Result<String> {
    let buffers = trace.bindings.len();
    // The client's handles are slices of large buffers, and wgpu allows a launch only one use of each buffer.
    trace.bindings.iter_mut().for_each(|binding| binding.written = true);
    let text = generate_with(trace, &format!("@group(0) @binding({buffers}) var<uniform>"))?;

    // A derived layout has only the bindings that the kernel uses, but the client binds them all.
    let use_buffer = |n: usize| format!("let length_{n} = arrayLength(&buffer_{n}_global);\n");
    let uses: String = (0..buffers).map(use_buffer).collect();
    let (declarations, kernel) = text.split_once("@compute").expect("a kernel has an entry point");
    let (signature, body) = kernel.split_once("{\n").expect("the entry point has a body");
    Ok(format!("{declarations}@compute{signature}{{\n{uses}let first_values = values.v0;\n{body}"))
}

/// A launch's `words` as the client takes them: in pairs, and padded to the size that the kernel declares.
pub fn values_for_client(words: &[u32]) -> Vec<u64> {
    let mut padded = words.to_vec();
    padded.resize(words.len().next_multiple_of(VECTOR_WORDS), 0);
    bytemuck::pod_collect_to_vec(&padded)
}
