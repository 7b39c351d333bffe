//! The suite's build script. It writes tests of random functors: typed expressions, assignments in
//! the middle of them, branches, loops, jumps, patterns, closures, and calls of the methods and the helpers in
//! `tests/suite/generated.rs`. `FUNCTOR_SEED` gives other ones.

mod expressions;
mod statements;

use std::{env, fs};

const FUNCTORS: usize = 24;
const INTEGERS: [&str; 6] = ["u8", "i16", "u32", "i32", "u64", "i64"];
const PRIMITIVES: [&str; 8] = ["u8", "i16", "u32", "i32", "u64", "i64", "f32", "bool"];
const OPTION: &str = "Option<u32>";
const COMPOUNDS: [&str; 3] = ["Pair", "Shape", OPTION];

/// Something that has a name in the functor.
struct Place {
    text: String,
    ty: &'static str,
    is_mutable: bool,
}

#[derive(Default)]
struct Generator {
    state: u64,
    /// The places in scope.
    places: Vec<Place>,
    /// The labels of the loops around here.
    loops: Vec<String>,
    /// The type that the closure around here returns, if there is one.
    closure: Option<&'static str>,
    /// Whether operators may overflow. Plain Rust would then panic.
    wraps: bool,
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

    fn declare(&mut self, text: &str, ty: &'static str, is_mutable: bool) {
        self.places.push(Place { text: text.into(), ty, is_mutable });
    }

    fn place(&mut self, ty: &str, to_assign: bool) -> String {
        let suits = |place: &&Place| place.ty == ty && (place.is_mutable || !to_assign);
        let texts: Vec<String> =
            self.places.iter().filter(suits).map(|place| place.text.clone()).collect();
        self.pick(&texts)
    }

    /// A new name of type `ty`, and the text that `write` gives while the name is in scope.
    fn binding(
        &mut self,
        ty: &'static str,
        write: impl FnOnce(&mut Self) -> String,
    ) -> (String, String) {
        let name = self.name();
        self.declare(&name, ty, false);
        let text = write(self);
        self.places.pop();
        (name, text)
    }

    fn test(&mut self, number: usize) -> String {
        self.wraps = number % 4 == 3;
        self.places.clear();
        for (variable, types) in [("s", &PRIMITIVES[..]), ("t", &COMPOUNDS)] {
            for (field, ty) in types.iter().enumerate() {
                self.declare(&format!("{variable}.{field}"), ty, true);
            }
        }
        self.declare("t.0.low", "i16", true);
        self.declare("long[s.0 as usize % 20]", "u32", true);
        let statements: String = (0..6).map(|_| self.statement(3) + "\n").collect();
        let closure = format!(
            "|a: u64, b: u64, c: u64| -> (({}), ({}), u32) {{\n\
             let mut long = [b as u32; 20];\n\
             let mut s = (c as u8, (c >> 8) as i16, b as u32, a as i32, a, b as i64, (c % 99) as f32, c % 3 == 0);\n\
             let mut t = (Pair::from(a), shape(b), (c as u32).checked_sub(5));\n\
             {statements}(s, t, digest(&long)) }}",
            PRIMITIVES.join(", "),
            COMPOUNDS.join(", "),
        );
        let check = if self.wraps { "wrapping" } else { "as_plain_rust" };
        format!("{check}!(number_{number}, {closure});\n")
    }
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=tests/generator\ncargo::rerun-if-env-changed=FUNCTOR_SEED");
    let state =
        env::var("FUNCTOR_SEED").map_or(1, |seed| seed.parse().expect("FUNCTOR_SEED is a number"));
    let mut generator = Generator { state, ..Generator::default() };
    let tests: String = (0..FUNCTORS).map(|number| generator.test(number)).collect();
    fs::write(format!("{}/functors.rs", env::var("OUT_DIR").expect("cargo sets it")), tests)
}
