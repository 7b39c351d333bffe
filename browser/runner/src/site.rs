//! A page, and its server.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tempfile::TempDir;
use tiny_http::{Header, Method, Request, Response, Server};
use wasm_bindgen_cli_support::Bindgen;

pub struct Site {
    files: TempDir,
    server: Server,
}

impl Site {
    /// A site of the files of `folder`, and of `wasm` with its bindings, which are `module.js`.
    pub fn build(wasm: &Path, folder: &Path) -> Result<Self> {
        let files = TempDir::new()?;
        let mut bindgen = Bindgen::new();
        bindgen.input_path(wasm).out_name("module").omit_default_module_path(false).web(true)?;
        bindgen.generate(files.path())?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            fs::copy(entry.path(), files.path().join(entry.file_name()))?;
        }
        Ok(Self { files, server: Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))? })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.server.server_addr())
    }

    /// Serves the files until the process ends.
    pub fn serve(&self) -> Result<()> {
        self.server.incoming_requests().try_for_each(|request| self.send_file(request))
    }

    /// Serves the files until the page posts something, or gives `None` after `patience`.
    pub fn next_post(&self, patience: Duration) -> Result<Option<Request>> {
        let start = Instant::now();
        loop {
            match self.server.recv_timeout(patience.saturating_sub(start.elapsed()))? {
                Some(request) if *request.method() == Method::Get => self.send_file(request)?,
                other => return Ok(other),
            }
        }
    }

    fn send_file(&self, request: Request) -> Result<()> {
        let path = request.url().split('?').next().unwrap_or_default();
        let name = Path::new(path).file_name().unwrap_or("index.html".as_ref());
        let Ok(file) = File::open(self.files.path().join(name)) else {
            return Ok(request.respond(Response::empty(404))?);
        };
        let media_type = mime_guess::from_path(name).first_or_octet_stream();
        let header = Header::from_bytes("Content-Type", media_type.as_ref()).expect("it is ASCII");
        Ok(request.respond(Response::from_file(file).with_header(header))?)
    }
}
