//! The changes that a kernel's WGSL needs in a browser.

mod uniformity;

use self::uniformity::prove_uniformity;

/// The same kernel, which a browser accepts. It takes one more word of shared memory.
pub fn for_browser(text: &str) -> String {
    // CubeCL ends some statements with no line break.
    let statements = text.replace(';', ";\n").replace(";\n ", "; ").replace("\n\n", "\n");
    prove_uniformity(&split_branches(&statements))
}

/// Turns each `else` into an `if` of its own. The time that SwiftShader takes to compile a nest of loops
/// doubles with each `else` in it.
fn split_branches(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    // The line at which each open block starts.
    let mut open: Vec<usize> = Vec::new();
    for line in text.lines() {
        let start = if line.starts_with('}') { open.pop() } else { None };
        if line.ends_with('{') {
            open.push(lines.len());
        }
        // A kernel's conditions are single values. CubeCL's helpers have others, and may return from both arms.
        let branch = start.filter(|&at| line == "} else {" && lines[at].split(' ').count() == 3);
        let edited = match branch {
            Some(start) => {
                // The first arm may change the variable that is the condition.
                let condition = lines[start].trim_start_matches("if ").trim_end_matches(" {");
                lines[start] = format!("let taken_{start} = {condition};\nif taken_{start} {{");
                format!("}}\nif !taken_{start} {{")
            }
            None => line.to_owned(),
        };
        lines.push(edited);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_else_tests_its_own_condition_as_it_was() {
        let split = super::split_branches("if a {\nif b {\n} else {\n}\na = false;\n} else {\n}");
        let expected = "let taken_0 = a;\nif taken_0 {\n\
                        let taken_1 = b;\nif taken_1 {\n}\nif !taken_1 {\n}\n\
                        a = false;\n}\nif !taken_0 {\n}";
        assert_eq!(split, expected);
    }
}
