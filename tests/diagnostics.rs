//! What rustc says when a view, a sink, an order or a functor is misused.

use std::fs;
use std::process::Command;

use serde_json::Value;

const MISTAKES: [&str; 13] = [
    "gpu.reduce(x, 0, Plus)",
    "gpu.collect(discard::<u32>())",
    "gpu.copy(&x, &x)",
    "gpu.sort((&mut x).permute(counter(0u32, 1)), Ascending)",
    "gpu.sort(&mut x, Less)",
    "gpu.sort(&mut points, Ascending)",
    "gpu.reduce(&x, 0, |a: u32, b: u32| a + b)",
    "gpu.reduce(&points, Point(0.0), Plus)",
    "gpu.collect(counter(0u32, 1).transform(functor!([x: &mut [u32]] |i: u32| x[i] = 1)))",
    "{ let v = vec![1u32]; gpu.collect(x.transform(functor!([v: [u32]] |i: u32| v[i]))) }",
    "gpu.copy_if(&x, 7)",
    "gpu.unique(&points)",
    "gpu.upload(&[String::new()])",
];

/// Bodies that are right as plain Rust, and that a functor of a `u32` `x` and a `Point` `p` cannot have.
const UNTRANSLATABLE: [&str; 15] = [
    "p + p",
    "{ let mut q = p; q += p; q }",
    "-p",
    "p[0]",
    "p < p",
    "Point::from(x)",
    "p.length()",
    "Point::new(1.0)",
    "unmarked(x)",
    "x.isqrt()",
    "[x; 3].iter().sum::<u32>()",
    "for _ in [x; 3].iter().skip(1) {}",
    "x as f32 * p",
    "x + outside",
    "{ let f = 1.5f32; f.total_cmp(&p.0) }",
];

/// Marked items that a functor cannot use, each with a use of it.
const UNSUITABLE: [&str; 11] = [
    "#[impel::functor] fn f(n: u32) -> u32 { f(n) } functor!(|x: u32| f(x))",
    "#[impel::functor] const fn f(n: u32) -> u32 { n } functor!(|x: u32| f(x))",
    "#[impel::functor] fn f(n: u32) -> u32 { dbg!(n) } functor!(|x: u32| f(x))",
    "#[impel::functor] impl Point { fn f(self) -> f32 { self.f() } } functor!(|p: Point| p.f())",
    "#[impel::functor] fn f(n: u32) -> u32 { n } functor!(|x: u32| { let f = f(x); f })",
    "#[impel::functor] fn f(a: &[Atomic<u32>]) { a[0].compare_exchange(0, 1); }",
    "trait Long { fn length(self) -> f32; } #[impel::functor] impl Long for Point { fn length(self) -> f32 { 9.0 } }",
    "#[derive(Clone, Copy, Element)] struct Scene<'a> { points: &'a [f32] }",
    "struct Scene<'a>(&'a [f32]); #[impel::functor] fn f(scene: &Scene<'_>) -> f32 { scene.0[0] }",
    "struct Scene<'a>(&'a [f32]); #[impel::functor] impl Scene<'_> { fn f(&self) -> f32 { self.0[0] } }",
    "struct Scene<'a> { x: &'a [f32] } #[impel::functor] fn f(x: &[f32]) -> f32 { Scene { x }.x[0] }",
];

/// What the mistakes are made with. Nothing has `#[impel::functor]`.
const ITEMS: &str = "
    use impel::prelude::*;
    use std::ops::*;
    #[derive(Clone, Copy, PartialEq, PartialOrd, Element)] pub struct Point(f32);
    impl Mul<Point> for f32 { type Output = Point; fn mul(self, p: Point) -> Point { p } }
    impl Point { fn new(x: f32) -> Self { Self(x) } fn length(self) -> f32 { self.0 } }
    impl Add for Point { type Output = Self; fn add(self, _: Self) -> Self { self } }
    impl AddAssign for Point { fn add_assign(&mut self, _: Self) {} }
    impl Neg for Point { type Output = Self; fn neg(self) -> Self { self } }
    impl Index<usize> for Point { type Output = f32; fn index(&self, _: usize) -> &f32 { &self.0 } }
    impl From<u32> for Point { fn from(_: u32) -> Self { Self(0.0) } }
    fn unmarked(x: u32) -> u32 { x }";

/// The errors that rustc reports for the expression `mistake`.
fn errors(mistake: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let libraries = std::env::current_exe().unwrap().with_file_name("");
    let files = fs::read_dir(&libraries).unwrap().map(|entry| entry.unwrap());
    let builds = files.filter(|file| {
        file.file_name()
            .to_str()
            .is_some_and(|name| name.starts_with("libimpel-") && name.ends_with(".rlib"))
    });
    let impel =
        builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    let source = format!(
        "{ITEMS}
         pub fn f(gpu: Device, mut x: DeviceVec<u32>, mut points: DeviceVec<Point>, outside: u32) {{
             let _ = {mistake};
         }}"
    );
    fs::write(folder.path().join("user.rs"), source).unwrap();
    let output = Command::new("rustc")
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=json"])
        .args(["-Awarnings", "-L"])
        .arg(libraries)
        .arg(format!("--extern=impel={}", impel.display()))
        .arg("user.rs")
        .current_dir(&folder)
        .output()
        .unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stderr).into_iter::<Value>();
    let has_place = |message: &Value| message["spans"].get(0).is_some();
    messages.map(Result::unwrap).filter(has_place).collect()
}

/// An error's message, and those of its notes that are Impel's.
fn complaint(error: &Value) -> String {
    let notes = error["children"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|child| child["level"] == "note")
        .map(|note| note["message"].as_str().unwrap());
    let rustcs_words = ["required", "the trait bound", "implement", "the full name", "--verbose"];
    let notes: String = notes
        .filter(|note| !rustcs_words.iter().any(|words| note.contains(words)))
        .map(|note| format!("  {note}\n"))
        .collect();
    format!("  {}\n{notes}", error["message"].as_str().unwrap())
}

#[test]
fn type_errors_say_what_is_wrong() {
    let first_error = |mistake| format!("{mistake}\n{}", complaint(&errors(mistake)[0]));
    insta::assert_snapshot!(MISTAKES.map(first_error).concat());
}

/// The one error that `source` gives, with its token and its advice.
fn only_error(source: &str) -> String {
    let errors = errors(source);
    let rendered: String = errors.iter().map(|it| it["rendered"].as_str().unwrap()).collect();
    assert_eq!(errors.len(), 1, "{rendered}");
    // Only rustc's own line about a missing trait may name an item of Impel's.
    let mut lines = rendered.lines().filter(|line| !line.contains("is not implemented for"));
    assert!(lines.all(|line| !line.contains("__") && !line.contains("impel_")), "{rendered}");
    let spans = errors[0]["spans"].as_array().unwrap();
    let place = spans.iter().find(|span| span["is_primary"] == true).unwrap();
    let line = &place["text"][0];
    let [start, end] = ["highlight_start", "highlight_end"].map(|it| line[it].as_u64().unwrap());
    let token = &line["text"].as_str().unwrap()[start as usize - 1..end as usize - 1];
    let advice = place["label"].as_str().filter(|label| !label.contains("trait"));
    let advice = advice.map_or(String::new(), |label| format!("  {label}\n"));
    format!("  at `{token}`:{}{advice}", &complaint(&errors[0])[1..])
}

#[test]
fn an_unsuitable_item_gets_one_error_however_it_is_used() {
    let report = |source| format!("{source}\n{}", only_error(&format!("{{ {source} }}")));
    insta::assert_snapshot!(UNSUITABLE.map(report).concat());
}

#[test]
fn an_untranslatable_body_gets_one_error_at_its_token() {
    let report =
        |body| format!("{body}\n{}", only_error(&format!("functor!(|x: u32, p: Point| {body})")));
    insta::assert_snapshot!(UNTRANSLATABLE.map(report).concat());
}
