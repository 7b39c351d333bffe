//! A kernel's [functions](impel_core::trace::cut_functions) in CUDA C++. Each takes the kernel's own
//! parameters and its frame.

use impel_core::trace::{FunctionText, call_marker, cut_functions};

use crate::source::INFO_PARAMETER;

/// The start of the kernel's definition.
const KERNEL: &str = "extern \"C\" __global__";

/// Moves the functions in a kernel's `text` to before the kernel.
pub fn define_functions(mut text: String) -> String {
    let functions = cut_functions(&mut text);
    if functions.is_empty() {
        return text;
    }
    let (prelude, kernel) = text.split_at(text.find(KERNEL).expect("it has a kernel"));
    let (before_info, _) = kernel.split_once(INFO_PARAMETER).expect("every kernel has values");
    let (_, buffers) = before_info.rsplit_once('(').expect("they are parameters");
    let names = buffers.split(',').filter_map(|buffer| buffer.split_whitespace().last());
    let arguments: String = names.map(|name| format!("{name}, ")).collect();
    // Each declares a local array, as in `uint32 l_arr_7[64];`.
    let arrays: Vec<(&str, &str)> =
        kernel.lines().filter_map(|line| Some((declared_array(line)?, line))).collect();

    let with_calls = |code: &str| {
        functions.iter().fold(code.to_owned(), |code, FunctionText { number, .. }| {
            code.replace(
                &call_marker(*number),
                &format!("function_{number}({arguments}info, l_arr_{number});\n"),
            )
        })
    };
    let define = |FunctionText { number, body }: &FunctionText| {
        let frame = format!("l_arr_{number}");
        let is_own =
            |(name, _): &&(&str, &str)| *name != frame && body.contains(&format!("{name}["));
        let own_arrays: String =
            arrays.iter().filter(is_own).map(|(_, line)| format!("{line}\n")).collect();
        let body = with_calls(body);
        format!(
            "__device__ __noinline__ void function_{number}({buffers}const info_st& info, uint32* {frame}) {{\n\
             {own_arrays}{body}}}\n"
        )
    };
    [prelude.to_owned(), functions.iter().map(define).collect(), with_calls(kernel)].concat()
}

/// The name of the local array that `line` declares.
fn declared_array(line: &str) -> Option<&str> {
    let (name, _) = line.trim().strip_prefix("uint32 ")?.split_once('[')?;
    (name.starts_with("l_arr_") && !line.contains('=')).then_some(name)
}
