//! Makes a page of a wasm module and a folder, and serves it on this machine, or runs its tests in Chromium.

mod site;
mod tests;

use std::path::Path;

use anyhow::{Result, bail};

use crate::site::Site;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [verb, wasm, folder] if verb == "serve" => {
            let site = Site::build(Path::new(wasm), Path::new(folder))?;
            println!("Open {}", site.url());
            site.serve()
        }
        [verb, wasm, folder, filters @ ..] if verb == "test" => {
            tests::run(&Site::build(Path::new(wasm), Path::new(folder))?, filters)
        }
        _ => bail!("usage: serve WASM FOLDER, or test WASM FOLDER [FILTER...]"),
    }
}
