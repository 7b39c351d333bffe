//! A kernel's [functions](impel_core::trace::cut_functions) in WGSL.

use std::collections::BTreeMap;

use impel_core::trace::{FunctionText, call_marker, cut_functions};

/// Moves a kernel's functions to the end of its `text`. Each takes a pointer to its frame.
pub fn define_functions(mut text: String) -> String {
    let functions = cut_functions(&mut text);
    // Each declares a local array, as in `var a_7: array<u32, 64>;`.
    let declaration = |line: &str| {
        let (name, ty) = line.strip_prefix("var ")?.strip_suffix(';')?.split_once(": ")?;
        name.starts_with("a_").then(|| (name.to_owned(), ty.to_owned()))
    };
    let arrays: BTreeMap<String, String> = text.lines().filter_map(declaration).collect();
    for FunctionText { number, body } in &functions {
        let frame = format!("a_{number}");
        let is_own =
            |(name, _): &(&String, &String)| **name != frame && body.contains(&format!("{name}["));
        let own_arrays: String =
            arrays.iter().filter(is_own).map(|(name, ty)| format!("var {name}: {ty};\n")).collect();
        let body = body.replace(&format!("{frame}["), "(*frame)[");
        text += &format!(
            "fn function_{number}(frame: ptr<function, {}>) {{\n{own_arrays}{body}}}\n",
            arrays[&frame]
        );
    }
    functions.iter().fold(text, |text, FunctionText { number, .. }| {
        text.replace(&call_marker(*number), &format!("function_{number}(&a_{number});\n"))
    })
}
