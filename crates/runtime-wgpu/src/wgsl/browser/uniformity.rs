//! Proving to a browser that every unit of a cube reaches each barrier.
//!
//! A browser refuses a barrier under a condition that WGSL's uniformity analysis cannot prove the same in all
//! units. That is any condition that depends on the unit's number, or on memory that the kernel can write, such
//! as a ticket or a flag. Such a condition is the same in all units, or the kernel would be wrong on any device.
//! So unit 0 passes it through `workgroupUniformLoad`, which the analysis trusts.

use std::fmt::Write;

use foldhash::HashSet;

/// The builtins that differ between the units of a cube.
const VARYING_BUILTINS: [&str; 3] = ["global_id", "local_idx", "local_invocation_id"];

const UNIT_PARAMETER: &str = "@builtin(local_invocation_index) local_idx: u32,\n";

/// Passes each condition that needs it through shared memory. `text` has one statement on each line.
pub fn prove_uniformity(text: &str) -> String {
    let (declarations, kernel) = text.split_once("@compute").expect("a kernel has an entry point");
    let (parameters, body) = kernel.split_once(") {\n").expect("the entry point has a body");
    let mut lines = body.lines();
    let statements = parse(&mut lines);

    let mut varying = Varying(VARYING_BUILTINS.into_iter().collect());
    varying.0.extend(declarations.lines().filter_map(writable_memory));
    varying.spread_fully(&statements);

    let unit = if parameters.contains(UNIT_PARAMETER) { "" } else { UNIT_PARAMETER };
    let mut proved =
        format!("{declarations}var<workgroup> agreed: bool;\n@compute{parameters}{unit}) {{\n");
    varying.write(&statements, false, &mut proved);
    proved += "}\n";
    lines.fold(proved, |text, line| text + line + "\n")
}

enum Statement<'a> {
    Line(&'a str),
    Block(Block<'a>),
}

/// A branch or a loop.
struct Block<'a> {
    header: &'a str,
    body: Vec<Statement<'a>>,
}

/// The statements up to the brace that closes them.
fn parse<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Vec<Statement<'a>> {
    let mut statements = Vec::new();
    while let Some(line) = lines.next().filter(|&line| line != "}") {
        statements.push(match line.ends_with('{') && !line.starts_with('}') {
            true => Statement::Block(Block { header: line, body: parse(lines) }),
            false => Statement::Line(line),
        });
    }
    statements
}

impl Block<'_> {
    fn is_loop(&self) -> bool {
        self.header.starts_with("loop") || self.header.starts_with("for")
    }

    fn has_barrier(&self) -> bool {
        self.body.iter().any(|statement| match statement {
            Statement::Line(line) => line.contains("Barrier()") || is_uniform_load(line),
            Statement::Block(block) => block.has_barrier(),
        })
    }

    /// Whether it can break out of the loop around it.
    fn breaks(&self) -> bool {
        let breaks = |statement: &Statement| match statement {
            Statement::Line(line) => *line == "break;",
            Statement::Block(block) => block.breaks(),
        };
        !self.is_loop() && self.body.iter().any(breaks)
    }

    /// Whether all units must take it together. `in_step` says that of the loop around it.
    fn must_be_uniform(&self, in_step: bool) -> bool {
        self.has_barrier() || (in_step && self.breaks())
    }

    /// Whether all units must take the innermost loop around its body together.
    fn keeps_step(&self, in_step: bool) -> bool {
        if self.is_loop() { self.has_barrier() } else { in_step }
    }
}

fn is_uniform_load(line: &str) -> bool {
    line.contains("workgroupUniformLoad(")
}

fn names(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// The name that a declaration gives to shared memory, or to a buffer that may be written.
fn writable_memory(line: &str) -> Option<&str> {
    let prefixes = ["var<workgroup> ", "var<storage, read_write> "];
    names(prefixes.into_iter().find_map(|prefix| line.strip_prefix(prefix))?).next()
}

/// The names whose values a browser may take to differ between units. It may have more than the browser's.
struct Varying<'a>(HashSet<&'a str>);

impl<'a> Varying<'a> {
    fn is_in(&self, line: &str) -> bool {
        !is_uniform_load(line) && names(line).any(|name| self.0.contains(name))
    }

    /// Repeats [`Self::spread`] until that adds nothing, since a loop may read what it assigns later.
    fn spread_fully(&mut self, statements: &[Statement<'a>]) {
        let mut known = 0;
        while known < self.0.len() {
            known = self.0.len();
            self.spread(statements, false, false);
        }
    }

    /// Adds each variable that is assigned a varying value, or any value where the units have `diverged`.
    fn spread(&mut self, statements: &[Statement<'a>], diverged: bool, in_step: bool) {
        for statement in statements {
            match statement {
                // A function may write anything to its frame.
                Statement::Line(line) if line.starts_with("function_") => {
                    self.0.extend(names(line))
                }
                Statement::Line(line) if line.contains(" = ") && (diverged || self.is_in(line)) => {
                    self.0.extend(names(line).find(|name| !["let", "var"].contains(name)));
                }
                Statement::Line(_) => {}
                Statement::Block(block) => {
                    let may_diverge = block.is_loop() || self.is_in(block.header);
                    let diverges = may_diverge && !block.must_be_uniform(in_step);
                    self.spread(&block.body, diverged || diverges, block.keeps_step(in_step));
                }
            }
        }
    }

    fn write(&self, statements: &[Statement], in_step: bool, text: &mut String) {
        for statement in statements {
            let block = match statement {
                Statement::Block(block) => block,
                Statement::Line(line) => {
                    _ = writeln!(text, "{line}");
                    continue;
                }
            };
            let condition = block.header.strip_prefix("if ").and_then(|it| it.strip_suffix(" {"));
            match condition.filter(|it| self.is_in(it) && block.must_be_uniform(in_step)) {
                Some(condition) => {
                    _ = writeln!(text, "if local_idx == 0u {{ agreed = {condition}; }}");
                    *text += "if workgroupUniformLoad(&agreed) {\n";
                }
                None => _ = writeln!(text, "{}", block.header),
            }
            self.write(&block.body, block.keeps_step(in_step), text);
            *text += "}\n";
        }
    }
}

#[cfg(test)]
mod tests {
    /// The conditions in `body` that go through shared memory.
    fn proved(body: &str) -> Vec<String> {
        let memory = "var<storage, read> input: A;\nvar<storage, read_write> output: A;\n";
        let text = super::prove_uniformity(&format!("{memory}@compute\nfn f(\n) {{\n{body}}}\n"));
        let condition = |line: &str| Some(line.split_once("agreed = ")?.1.replace("; }", ""));
        text.lines().filter_map(condition).collect()
    }

    #[test]
    fn only_a_varying_condition_around_a_barrier_is_proved() {
        let body = "let a = input[0];\nlet b = output[0];\nlet c = workgroupUniformLoad(&output);\n\
                    if a {\nstorageBarrier();\n}\n\
                    if b {\nf();\n}\n\
                    if c {\nif b {\nf();\nworkgroupBarrier();\n}\n}\n";
        assert_eq!(proved(body), ["b"]);
    }

    #[test]
    fn a_break_is_proved_only_in_a_loop_with_a_barrier() {
        let body = "loop {\nif early {\nbreak;\n}\n\
                    loop {\nlet inner = output[0];\nif inner {\nbreak;\n}\n}\n\
                    if local_idx {\nearly = true;\n}\nworkgroupBarrier();\n}\n";
        assert_eq!(proved(body), ["early"]);
    }
}
