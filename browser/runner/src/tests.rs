//! Running a page's tests in headless Chromium, one page load for each.

use std::io::read_to_string;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use tiny_http::{Request, Response};

use crate::site::Site;

/// The longest that one test may take.
const PATIENCE: Duration = Duration::from_secs(900);

const FLAGS: [&str; 10] = [
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    // It gives the adapter's name, by which Impel chooses kernels that a CPU compiles sooner.
    "--enable-webgpu-developer-features",
    // SwiftShader zeroes shared memory by a store for each word, which is most of a kernel's compile time.
    "--enable-dawn-features=disable_workgroup_init",
    // It would stop a software device while that compiles a large kernel.
    "--disable-gpu-watchdog",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// Runs the tests whose names contain one of `filters`, or all if there are none.
pub fn run(site: &Site, filters: &[String]) -> Result<()> {
    let profile = TempDir::new()?;
    let _browser = Browser::start(&site.url(), profile.path())?;
    let (mut request, listing) = next_report(site)?;
    ensure!(request.url() == "/listed", "the page did not load: {listing}");
    let is_wanted = |name: &&str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let mut names: Vec<&str> = listing.lines().filter(is_wanted).collect();
    ensure!(!names.is_empty(), "no test matches");
    names.sort_unstable();

    let mut failures = 0;
    for name in &names {
        let start = Instant::now();
        request.respond(Response::from_string(*name))?;
        let message;
        (request, message) = next_report(site).with_context(|| name.to_string())?;
        if request.url() == "/passed" {
            println!("{name} ... ok, in {:.1} s", start.elapsed().as_secs_f64());
        } else {
            println!("{name} ... FAILED\n{message}");
            failures += 1;
        }
    }
    println!("{} passed; {failures} failed", names.len() - failures);
    ensure!(failures == 0, "tests failed");
    Ok(())
}

/// The page's next report, which waits for the name of a test, and its text.
fn next_report(site: &Site) -> Result<(Request, String)> {
    let Some(mut request) = site.next_post(PATIENCE)? else {
        bail!("the page was silent for {PATIENCE:?}");
    };
    let text = read_to_string(request.as_reader())?;
    Ok((request, text))
}

/// Chromium, which ends when this is dropped.
struct Browser(Child);

impl Browser {
    fn start(url: &str, profile: &Path) -> Result<Self> {
        let program = std::env::var("CHROMIUM").unwrap_or_else(|_| "chromium".into());
        let mut command = Command::new(&program);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.display()));
        if is_root(profile)? {
            command.arg("--no-sandbox");
        }
        let started = command.arg(url).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        started.map(Self).with_context(|| format!("starting {program}; CHROMIUM names another"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Whether root owns a `folder` that this process made. Chromium has no sandbox for root.
fn is_root(folder: &Path) -> Result<bool> {
    let metadata = folder.metadata()?;
    Ok(cfg_select! {
        unix => std::os::unix::fs::MetadataExt::uid(&metadata) == 0,
        _ => false,
    })
}
