//! `--model local`: a llama-server of our own, on a model that is downloaded once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;
use tokio::time::Instant;
use url::Url;

use crate::sys::env::Env;
use crate::sys::os;
use crate::sys::os::{Process, Scratch};
use crate::types::error::{Error, Result};
use crate::types::event::Reporter;

/// Trained on screenshots of interfaces, under Apache-2.0, and 3 GB in all, so that it fits a laptop.
const REPOSITORY: &str = "Qwen/Qwen3-VL-4B-Instruct-GGUF";
const WEIGHTS: &str = "Qwen3VL-4B-Instruct-Q4_K_M.gguf";
const PROJECTOR: &str = "mmproj-Qwen3VL-4B-Instruct-Q8_0.gguf";
const CONTEXT: &str = "16384";
/// Small models repeat themselves without it.
const PRESENCE_PENALTY: &str = "1.5";
const START_LIMIT: Duration = Duration::from_secs(300);

/// Dropping it stops the server.
pub(crate) struct LocalServer {
    pub(super) base: Url,
    /// Keeps other users of this machine, and pages in the browser, from using the server.
    pub(super) key: String,
    process: Process,
    _scratch: Scratch,
}

pub(crate) fn llama_server(env: &Env) -> Result<PathBuf> {
    let missing = || {
        Error::Missing("--model local needs llama-server: run `browse-url setup --model local`, or put it on the PATH".into())
    };
    env.program("llama-server").ok_or_else(missing)
}

impl LocalServer {
    pub(super) async fn start(
        file: Option<PathBuf>,
        env: &Env,
        reporter: &Reporter,
    ) -> Result<Self> {
        let mut command = Command::new(llama_server(env)?);
        let (weights, projector) = match file {
            Some(file) => (gguf(file.clone())?, projector_beside(&file)),
            None => Self::download(env, reporter)
                .await
                .map(|(weights, projector)| (weights, Some(projector)))?,
        };
        let cannot = |why: String| {
            Error::Missing(format!(
                "llama-server did not start on {}: {why}",
                weights.display()
            ))
        };
        let port = os::free_port().map_err(|why| cannot(why.to_string()))?;
        let key: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(32)
            .collect();
        command.arg("--model").arg(&weights).args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command
            .args([
                "--ctx-size",
                CONTEXT,
                "--parallel",
                "1",
                "--presence-penalty",
                PRESENCE_PENALTY,
            ])
            .env("LLAMA_API_KEY", &key);
        if let Some(projector) = projector {
            command.arg("--mmproj").arg(projector);
        }
        reporter.notice(format!("starting llama-server on {}", weights.display()));
        let scratch = Scratch::new()?;
        let process = Process::start(command, &scratch.path().join("server.log"))
            .map_err(|why| cannot(why.to_string()))?;
        let base = Url::parse(&format!("http://127.0.0.1:{port}/v1"))
            .map_err(|why| cannot(why.to_string()))?;
        let mut server = Self {
            base,
            key,
            process,
            _scratch: scratch,
        };
        let health = format!("http://127.0.0.1:{port}/health");
        server
            .process
            .wait_until_healthy(&health, Instant::now() + START_LIMIT)
            .await
            .map_err(cannot)?;
        Ok(server)
    }

    /// The default model's weights and projector.
    pub(crate) async fn download(env: &Env, reporter: &Reporter) -> Result<(PathBuf, PathBuf)> {
        let hub = env
            .get("HF_ENDPOINT")
            .unwrap_or("https://huggingface.co".into());
        let folder = env.home()?.join("models");
        for name in [WEIGHTS, PROJECTOR]
            .into_iter()
            .filter(|name| !folder.join(name).exists())
        {
            let url = format!(
                "{}/{REPOSITORY}/resolve/main/{name}",
                hub.trim_end_matches('/')
            );
            let hint = |why| {
                Error::Missing(format!(
                    "{why}. Try again, or download a model yourself and pass --model local/FILE.gguf"
                ))
            };
            crate::sys::download::download(&url, &folder.join(name), b"GGUF", reporter)
                .await
                .map_err(hint)?;
        }
        Ok((folder.join(WEIGHTS), folder.join(PROJECTOR)))
    }
}

fn gguf(file: PathBuf) -> Result<PathBuf> {
    let mut magic = [0; 4];
    match std::fs::File::open(&file)
        .and_then(|mut open| std::io::Read::read_exact(&mut open, &mut magic))
    {
        Ok(()) if &magic == b"GGUF" => Ok(file),
        Ok(()) => Err(Error::Input(format!(
            "{} is not a GGUF model",
            file.display()
        ))),
        Err(why) => Err(Error::Input(format!(
            "the model {} cannot be read: {why}",
            file.display()
        ))),
    }
}

/// A vision model's second file: the `mmproj` beside it whose name is most like its own.
fn projector_beside(weights: &Path) -> Option<PathBuf> {
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    };
    let files = std::fs::read_dir(weights.canonicalize().ok()?.parent()?)
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    let likeness = |path: &PathBuf| {
        name(path)
            .replace("mmproj-", "")
            .chars()
            .zip(name(weights).chars())
            .take_while(|(a, b)| a == b)
            .count()
    };
    files
        .filter(|path| name(path).contains("mmproj") && name(path).ends_with(".gguf"))
        .max_by_key(likeness)
}
