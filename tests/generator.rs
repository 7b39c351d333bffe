//! The suite's build script. It writes tests of random functors: typed expressions, assignments in
//! the middle of them, branches, loops and jumps. `FUNCTOR_SEED` gives other ones.

use std::{env, fs};

const FUNCTORS: usize = 24;
const INTEGERS: [&str; 6] = ["u8", "i16", "u32", "i32", "u64", "i64"];
/// The variables that every functor starts with, and returns.
const STATE: [&str; 8] = ["u8", "i16", "u32", "i32", "u64", "i64", "f32", "bool"];

struct Generator {
    state: u64,
    /// Each place in scope, with its type and whether it can be assigned.
    places: Vec<(String, &'static str, bool)>,
    /// The labels of the loops around here.
    loops: Vec<String>,
    names: usize,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % count
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn place(&mut self, ty: &str, to_assign: bool) -> String {
        let suits = |place: &&(String, &str, bool)| place.1 == ty && (place.2 || !to_assign);
        let names: Vec<String> =
            self.places.iter().filter(suits).map(|place| place.0.clone()).collect();
        self.pick(&names)
    }

    fn leaf(&mut self, ty: &'static str) -> String {
        match (self.below(4), ty) {
            (0, "bool") => self.pick(&["true", "false"]).into(),
            (0, "f32") => format!("{}.25f32", self.below(99)),
            (0, _) => self.pick(&[
                format!("{ty}::MAX"),
                format!("{ty}::MIN"),
                format!("1{ty}"),
                format!("77{ty}"),
            ]),
            _ => self.place(ty, false),
        }
    }

    fn expr(&mut self, ty: &'static str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match (self.below(12), ty) {
            (0, _) => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.expr("bool", depth),
                self.expr(ty, depth),
                self.leaf(ty)
            ),
            (1, _) => format!("({})", self.block(ty, depth)),
            (2, _) => self.choice(ty, depth),
            (3, _) => format!(
                "[{}, {}][{} as usize % 2]",
                self.expr(ty, depth),
                self.leaf(ty),
                self.expr("u8", depth)
            ),
            (_, "bool") => self.condition(depth),
            // Floats stay small and normal, where every device is exact.
            (_, "f32") => {
                let (operator, whole) =
                    (self.pick(&["+", "-", "*", "/", "%"]), self.expr("i16", depth));
                format!(
                    "(({}.abs() + 0.3 {operator} (({whole} | 1) as f32).abs()).abs().clamp(0.1, 1e6))",
                    self.expr(ty, depth)
                )
            }
            _ => self.integer(ty, depth),
        }
    }

    fn integer(&mut self, ty: &'static str, depth: u32) -> String {
        let (a, other) = (self.expr(ty, depth), self.pick(&STATE));
        match self.below(8) {
            0 => format!("({a} ^ {} as {ty})", self.expr(other, depth)),
            1 => format!("({a} {} ({} | 1))", self.pick(&["/", "%"]), self.expr(ty, depth)),
            2 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.expr("u32", depth)),
            3 => format!(
                "{a}.{}({})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub"]),
                self.expr(ty, depth)
            ),
            4 => format!(
                "((!{a}).{}() as {ty})",
                self.pick(&["count_ones", "leading_zeros", "trailing_zeros", "reverse_bits"])
            ),
            _ => format!(
                "({a} {} {})",
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.expr(ty, depth)
            ),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, operator) = match self.below(3) {
            0 => ("bool", self.pick(&["&&", "||", "&", "|", "^"])),
            _ => (self.pick(&STATE), self.pick(&["<", "<=", ">", ">=", "==", "!="])),
        };
        format!(
            "({}({} {operator} {}))",
            self.pick(&["", "!"]),
            self.expr(ty, depth),
            self.expr(ty, depth)
        )
    }

    fn choice(&mut self, ty: &'static str, depth: u32) -> String {
        let (subject, name) =
            (format!("({} % 8, {})", self.expr("u8", depth), self.leaf("bool")), self.name());
        let (first, second) = (self.leaf(ty), self.expr(ty, depth));
        self.places.push((name.clone(), "u8", false));
        let (guard, third) = (self.expr("bool", depth), self.leaf(ty));
        self.places.pop();
        format!(
            "(match {subject} {{ (0 | 7, _) => {first}, (1..=3, true) => {second}, ({name}, _) if {guard} => {third}, _ => {} }})",
            self.leaf(ty)
        )
    }

    /// A few statements, and then a value of type `ty` unless that is `()`.
    fn block(&mut self, ty: &'static str, depth: u32) -> String {
        let outer = self.places.len();
        let statements: String = (0..=self.below(2)).map(|_| self.statement(depth)).collect();
        let value = if ty == "()" { String::new() } else { self.expr(ty, depth) };
        self.places.truncate(outer);
        format!("{{ {statements} {value} }}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (ty, inner) = (self.pick(&STATE), depth.saturating_sub(1));
        match self.below(if depth == 0 { 4 } else { 9 }) {
            0 => {
                let (name, value) = (self.name(), self.expr(ty, depth));
                self.places.push((name.clone(), ty, true));
                format!("let mut {name} = {value};")
            }
            1 => format!("{} = {};", self.place(ty, true), self.expr(ty, depth)),
            2 if !self.loops.is_empty() => {
                let (jump, label) =
                    (self.pick(&["break", "continue"]), self.pick(&self.loops.clone()));
                format!("if {} {{ {jump} '{label}; }}", self.condition(inner))
            }
            2 | 3 => {
                let ty = self.pick(&INTEGERS);
                format!(
                    "{} {}= {};",
                    self.place(ty, true),
                    self.pick(&["+", "-", "*", "^"]),
                    self.expr(ty, depth)
                )
            }
            4 => format!(
                "if {} {} else {}",
                self.expr("bool", inner),
                self.block("()", inner),
                self.block("()", inner)
            ),
            5 => format!(
                "if {} % 16 == 3 {{ return (s, {}); }}",
                self.expr("u32", inner),
                self.leaf("u32")
            ),
            _ => self.repetition(inner),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (name, turns) = (self.name(), format!("({} % 5)", self.leaf("u8")));
        self.loops.push(name.clone());
        self.places.push((name.clone(), "u8", false));
        let body = self.block("()", depth);
        self.loops.pop();
        self.places.pop();
        self.pick(&[
            format!("'{name}: for {name} in 0..{turns} {body}"),
            format!("'{name}: for {name} in (1..={turns}).rev() {body}"),
            format!("let mut {name} = {turns}; '{name}: while {name} > 0 {{ {name} -= 1; {body} }}"),
            format!("let mut {name} = {turns}; '{name}: loop {{ {name} += 1; if {name} > 4 {{ break; }} {body} }}"),
        ])
    }

    fn test(&mut self, number: usize) -> String {
        self.places = (0..).zip(STATE).map(|(n, ty)| (format!("s.{n}"), ty, true)).collect();
        let body: String = (0..6).map(|_| self.statement(3) + "\n").collect();
        format!(
            "#[test]\nfn number_{number}() {{\nagrees((edgy(), edgy(), edgy()), functor!(|a: u64, b: u64, c: u64| -> (({}), u32) {{\n\
             let mut s = (c as u8, (c >> 8) as i16, b as u32, a as i32, a, b as i64, (c % 99) as f32, c % 3 == 0);\n{body}(s, 0) }}));\n}}\n",
            STATE.join(", "),
        )
    }
}

fn main() -> std::io::Result<()> {
    println!(
        "cargo::rerun-if-changed=tests/generator.rs\ncargo::rerun-if-env-changed=FUNCTOR_SEED"
    );
    let state =
        env::var("FUNCTOR_SEED").map_or(1, |seed| seed.parse().expect("FUNCTOR_SEED is a number"));
    let mut generator = Generator { state, places: Vec::new(), loops: Vec::new(), names: 0 };
    let tests: String = (0..FUNCTORS).map(|number| generator.test(number)).collect();
    fs::write(format!("{}/functors.rs", env::var("OUT_DIR").expect("cargo sets it")), tests)
}
