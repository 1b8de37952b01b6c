//! `--model local`: a llama-server of our own, on a model that is downloaded once.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::process::Command;
use tokio::time::Instant;
use url::Url;

use super::endpoint::Endpoint;
use super::hub::download_missing;
use super::price::Price;
use super::wire::Llama;
use crate::sys::env::Env;
use crate::sys::os::{Process, Scratch, free_port};
use crate::types::error::{Error, Result};
use crate::types::reporter::Reporter;

/// Trained on screenshots of interfaces, under Apache-2.0, and 3 GB in all, so that it fits a
/// laptop.
const REPOSITORY: &str = "Qwen/Qwen3-VL-4B-Instruct-GGUF";
const WEIGHTS: &str = "Qwen3VL-4B-Instruct-Q4_K_M.gguf";
const PROJECTOR: &str = "mmproj-Qwen3VL-4B-Instruct-Q8_0.gguf";
const GGUF_MAGIC: &[u8; 4] = b"GGUF";
const CONTEXT_TOKENS: &str = "16384";
/// Small models repeat themselves without it.
const PRESENCE_PENALTY: &str = "1.5";
const START_TIMEOUT: Duration = Duration::from_secs(300);
const KEY_VARIABLE: &str = "LLAMA_API_KEY";
const KEY_LENGTH: usize = 32;

/// Dropping it stops the server.
pub(crate) struct LocalServer {
    base_url: Url,
    /// Keeps other users of this machine, and pages in the browser, from using the server.
    key: String,
    /// That of its weights' file, which tells its family.
    model_name: String,
    process: Process,
    _scratch: Scratch,
}

pub(crate) struct ModelFiles {
    weights: PathBuf,
    /// The `mmproj` file, without which a model takes no images.
    projector: Option<PathBuf>,
}

pub(crate) fn llama_server(env: &Env) -> Result<PathBuf> {
    env.program("llama-server").ok_or_else(|| {
        Error::Missing(
            "--model local needs llama-server: \
             run `browse-url setup --model local`, or put it on the PATH"
                .into(),
        )
    })
}

impl LocalServer {
    /// Serves the user's GGUF file, or else the default model.
    pub(super) async fn start(
        file: Option<PathBuf>,
        env: &Env,
        reporter: &Reporter,
    ) -> Result<Self> {
        let program = llama_server(env)?;
        let files = match file {
            Some(weights) => ModelFiles::at(weights)?,
            None => Self::download(env, reporter).await?,
        };
        let weights = files.weights.display();
        let not_started =
            |why: String| Error::Missing(format!("llama-server did not start on {weights}: {why}"));
        let port = free_port().map_err(|why| not_started(why.to_string()))?;
        let key: String = std::iter::repeat_with(fastrand::alphanumeric)
            .take(KEY_LENGTH)
            .collect();
        let command = server_command(&program, &files, port, &key);

        reporter.notice(format!("starting llama-server on {weights}"));
        let scratch = Scratch::new()?;
        let process = Process::start(command, &scratch.path().join("server.log"))
            .map_err(|why| not_started(why.to_string()))?;
        let base_url = Url::parse(&format!("http://127.0.0.1:{port}/v1"))
            .map_err(|why| not_started(why.to_string()))?;
        let mut server = Self {
            base_url,
            key,
            model_name: files
                .weights
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            process,
            _scratch: scratch,
        };
        let health = format!("http://127.0.0.1:{port}/health");
        server
            .process
            .wait_until_healthy(&health, Instant::now() + START_TIMEOUT)
            .await
            .map_err(not_started)?;
        tracing::info!(program = %program.display(), %weights, port, "model server started");
        Ok(server)
    }

    pub(super) fn endpoint(&self) -> Endpoint {
        Endpoint {
            key: Some(self.key.clone()),
            key_variable: KEY_VARIABLE,
            price: Some(Price::FREE),
            ..Endpoint::new(&Llama, self.base_url.clone(), &self.model_name)
        }
    }

    /// Downloads those of the default model's files that are missing.
    pub(crate) async fn download(env: &Env, reporter: &Reporter) -> Result<ModelFiles> {
        let hub = env.get("HF_ENDPOINT");
        let hub = hub.as_deref().unwrap_or("https://huggingface.co");
        let hub = hub.trim_end_matches('/');
        let folder = env.home()?.join("models");
        let with_advice = |why| {
            Error::Missing(format!(
                "{why}. Try again, or download a model yourself and pass --model local/FILE.gguf"
            ))
        };
        let repository = format!("{hub}/{REPOSITORY}");
        download_missing(&repository, &[WEIGHTS, PROJECTOR], &folder, reporter)
            .await
            .map_err(with_advice)?;
        Ok(ModelFiles {
            weights: folder.join(WEIGHTS),
            projector: Some(folder.join(PROJECTOR)),
        })
    }
}

impl ModelFiles {
    fn at(weights: PathBuf) -> Result<Self> {
        check_gguf(&weights)?;
        Ok(Self {
            projector: projector_beside(&weights),
            weights,
        })
    }
}

fn server_command(program: &Path, files: &ModelFiles, port: u16, key: &str) -> Command {
    let mut command = Command::new(program);
    command
        .arg("--model")
        .arg(&files.weights)
        .args(["--host", "127.0.0.1"])
        .args(["--port", &port.to_string()])
        .args(["--ctx-size", CONTEXT_TOKENS])
        .args(["--parallel", "1"])
        .args(["--presence-penalty", PRESENCE_PENALTY])
        .env(KEY_VARIABLE, key);
    if let Some(projector) = &files.projector {
        command.arg("--mmproj").arg(projector);
    }
    command
}

fn check_gguf(path: &Path) -> Result<()> {
    let shown = path.display();
    let mut magic = [0; GGUF_MAGIC.len()];
    File::open(path)
        .and_then(|mut file| file.read_exact(&mut magic))
        .map_err(|why| Error::Input(format!("the model {shown} cannot be read: {why}")))?;
    if &magic != GGUF_MAGIC {
        return Err(Error::Input(format!("{shown} is not a GGUF model")));
    }
    Ok(())
}

/// A vision model's second file: the `mmproj` beside it whose name is most like its own.
fn projector_beside(weights: &Path) -> Option<PathBuf> {
    let weights_name = lowercase_name(weights);
    let is_projector = |path: &PathBuf| {
        let name = lowercase_name(path);
        name.contains("mmproj") && name.ends_with(".gguf")
    };
    let common_prefix = |path: &PathBuf| {
        let name = lowercase_name(path).replace("mmproj-", "");
        let pairs = name.chars().zip(weights_name.chars());
        pairs.take_while(|(a, b)| a == b).count()
    };
    let resolved = weights.canonicalize().ok()?;
    let entries = std::fs::read_dir(resolved.parent()?).ok()?;
    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(is_projector)
        .max_by_key(common_prefix)
}

fn lowercase_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}
