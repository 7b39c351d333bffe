//! What rustc says when a view, a sink, an order or a functor is misused.

use std::fs;
use std::process::Command;

const MISTAKES: [&str; 10] = [
    "gpu.reduce(x, 0, Plus)",
    "gpu.collect(discard::<u32>())",
    "gpu.copy(&x, &x)",
    "gpu.sort((&mut x).permute(counter(0u32, 1)), Ascending)",
    "gpu.sort(&mut x, Less)",
    "gpu.sort(&mut points, Ascending)",
    "gpu.reduce(&x, 0, |a: u32, b: u32| a + b)",
    "gpu.copy_if(&x, 7)",
    "gpu.unique(&points)",
    "gpu.upload(&[String::new()])",
];

/// The first error for `mistake`: its message, and those of its notes that are Impel's.
fn complaint(mistake: &str) -> String {
    let (folder, libraries) =
        (tempfile::tempdir().unwrap(), std::env::current_exe().unwrap().with_file_name(""));
    let files = fs::read_dir(&libraries).unwrap().map(|entry| entry.unwrap());
    let builds = files.filter(|file| {
        file.file_name()
            .to_str()
            .is_some_and(|name| name.starts_with("libimpel-") && name.ends_with(".rlib"))
    });
    let impel =
        builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    let source = format!(
        "use impel::prelude::*; #[derive(Clone, Copy, Element)] pub struct Point(f32);
         pub fn f(gpu: Device, mut x: DeviceVec<u32>, mut points: DeviceVec<Point>) {{ let _ = {mistake}; }}"
    );
    fs::write(folder.path().join("user.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--error-format=json",
            "-Awarnings",
            "-L",
        ])
        .arg(libraries);
    let output = rustc
        .arg(format!("--extern=impel={}", impel.display()))
        .arg("--out-dir")
        .args([folder.path(), &folder.path().join("user.rs")])
        .output()
        .unwrap();
    let error: serde_json::Value =
        serde_json::from_slice(output.stderr.split(|&byte| byte == b'\n').next().unwrap()).unwrap();
    let notes = error["children"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|child| child["level"] == "note")
        .map(|note| note["message"].as_str().unwrap());
    let notes: String = notes
        .filter(|note| {
            !["required", "the trait bound", "implement"].iter().any(|s| note.contains(s))
        })
        .map(|note| format!("  {note}\n"))
        .collect();
    format!("{mistake}\n  {}\n{notes}", error["message"].as_str().unwrap())
        .replace(folder.path().to_str().unwrap(), "")
}

#[test]
fn type_errors_say_what_is_wrong() {
    insta::assert_snapshot!(MISTAKES.map(complaint).concat());
}
