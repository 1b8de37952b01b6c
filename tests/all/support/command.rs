//! Running the binary in a folder of its own, and a model's server for it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::{Script, Site, browser_flags, serve};

/// A user's machine with nothing set up: no keys, and empty working, data and temporary folders.
pub struct Machine {
    folder: tempfile::TempDir,
    /// The whole environment of the programs that are started here.
    pub env: HashMap<&'static str, String>,
}

/// A process that has ended, with what it printed.
pub struct Ended {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Waits for the process to end, and fails if that takes over 150 seconds.
    pub async fn of(child: Child) -> Self {
        let output = tokio::time::timeout(Duration::from_secs(150), child.wait_with_output())
            .await
            .expect("it did not end")
            .unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Its stdout, parsed as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|why| panic!("{why}:\n{}\n{}", self.stdout, self.stderr))
    }

    /// Asserts that it exited with `code` and that its stderr contains `said`.
    #[track_caller]
    pub fn was(&self, code: i32, said: &str) -> &Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        super::has(&self.stderr, said);
        self
    }
}

impl Machine {
    /// Makes the folders, which are removed when the machine is dropped.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("m").tempdir().unwrap();
        std::fs::create_dir(folder.path().join("t")).unwrap();
        let within = |name: &str| folder.path().join(name).to_string_lossy().into_owned();
        // `setup` puts drivers in the real data folder.
        let path = format!(
            "{}:{}/tools/bin",
            std::env::var("PATH").unwrap(),
            browse_url::internal::data_folder().unwrap().display()
        );
        let runtime = browse_url::internal::find_runtime().expect("run `browse-url setup`");
        // Nothing listens on port 1, so a developer's own Ollama is not found.
        let env = [
            ("PATH", path),
            ("HOME", within("")),
            ("BROWSE_URL_HOME", within("home")),
            ("TMPDIR", within("t")),
            ("ORT_DYLIB_PATH", runtime.display().to_string()),
            ("OLLAMA_HOST", "127.0.0.1:1".into()),
        ];
        Self {
            env: env.into(),
            folder,
        }
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.env.insert(name, value.into());
        self
    }

    /// The full path of a file in the working folder. `home` there is the data folder, and `t` the
    /// temporary one.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in the working folder, and makes the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Starts `browse-url` without waiting for it. The words are split as a shell would.
    pub fn start(&self, words: &str) -> Child {
        self.command(words).spawn().unwrap()
    }

    /// The command that [`Self::start`] spawns, for a test that must adjust it first.
    pub fn command(&self, words: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_browse-url").as_ref(), words)
    }

    /// A command for any program, with this machine's environment and working folder.
    pub fn program(&self, program: &std::path::Path, words: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(words).unwrap())
            .env_clear()
            .envs(&self.env)
            .current_dir(self.folder.path());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    /// Reads a text file in the working folder.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|why| panic!("{name}: {why}"))
    }

    /// Runs a task on the site with a scripted model.
    pub async fn task(
        &self,
        site: &super::Site,
        steps: impl IntoIterator<Item = Value>,
        flags: &str,
    ) -> Ended {
        let model = model_flags(&Script::new(steps)).await;
        let words = format!(
            "--task Shop --start-url {} {model} {} {flags}",
            site.origin,
            super::browser_flags()
        );
        self.run(&words).await
    }

    /// Runs `browse-url` with these arguments to its end.
    pub async fn run(&self, words: &str) -> Ended {
        Ended::of(self.start(words)).await
    }

    /// The live processes that were started on this machine, each with its command line.
    pub fn processes(&self) -> Vec<(i32, String)> {
        let listing = std::process::Command::new("ps")
            .args(["-axww", "-o", "pid=,args="])
            .output()
            .unwrap()
            .stdout;
        let ours = |line: &&str| line.contains(self.path("t").to_str().unwrap());
        let split = |line: &str| {
            line.trim()
                .split_once(' ')
                .map(|(id, words)| (id.parse().unwrap(), words.to_owned()))
        };
        String::from_utf8_lossy(&listing)
            .lines()
            .filter(ours)
            .filter_map(split)
            .collect()
    }
}

/// Serves the script as Chat Completions, and returns the flags that name it.
pub async fn model_flags(script: &Arc<Script>) -> String {
    let script = script.clone();
    let complete = move |body: String| async move {
        let request: Value = serde_json::from_str(&body).unwrap();
        let content = &request["messages"][1]["content"];
        let text = content.as_str().or(content[0]["text"].as_str()).unwrap();
        let picture = content[1]["image_url"]["url"].as_str().map(|url| {
            let (_, base64) = url.split_once(',').unwrap();
            BASE64_STANDARD.decode(base64).unwrap()
        });
        let sent = (text.into(), picture.unwrap_or_default());
        script.sent.lock().unwrap().push(sent);
        let kind = &request["response_format"]["json_schema"]["name"];
        let reply = script.answer(kind.as_str().unwrap(), text).await;
        json!({ "choices": [{ "message": { "content": reply }, "finish_reason": "stop" }] })
            .to_string()
    };
    let transcribe = |form: axum::body::Bytes| async move {
        let form = String::from_utf8_lossy(&form);
        let field = form.split("name=\"model\"\r\n\r\n").nth(1).unwrap();
        let model = field.lines().next().unwrap();
        let sound = if form.contains("WAVEfmt") {
            "a WAVE file"
        } else {
            "nothing"
        };
        json!({ "text": format!("{model} heard {sound}") }).to_string()
    };
    let router = Router::new()
        .route("/v1/audio/transcriptions", axum::routing::post(transcribe))
        .fallback(complete);
    format!(
        "--model openai/scripted --base-url http://127.0.0.1:{}/v1",
        serve(router).await
    )
}

/// Polls until `holds` is true. After about a minute it fails, naming `what`.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("it never came to this: {what}");
}

/// Sends a signal to the process with this id.
pub fn signal(process: i32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(process).unwrap(), signal)
        .unwrap();
}

/// Runs a program in the folder, with the tests' Python and npm packages on the `PATH`, and
/// returns its stdout. It must succeed. `{root}` in the words is the repository.
pub async fn tool(folder: &std::path::Path, words: &str, env: &[(&str, &str)]) -> String {
    let root = env!("CARGO_MANIFEST_DIR");
    assert!(
        std::path::Path::new(root).join(".venv").is_dir(),
        "the Python packages are missing: run scripts/test"
    );
    let words = shlex::split(&words.replace("{root}", root)).unwrap();
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .current_dir(folder)
        .envs(env.iter().copied())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let path = format!(
        "{root}/.venv/bin:{root}/node_modules/.bin:{}",
        std::env::var("PATH").unwrap()
    );
    let child = command.env("PATH", path).spawn().unwrap();
    let ended = Ended::of(child).await;
    ended.was(0, "");
    ended.stdout
}

impl Site {
    /// Runs the steps with a declared secret, which takes a process with an environment of its own.
    /// Returns the text of the last request to the web agent.
    pub async fn run_with_secret(
        &self,
        (name, value): (&'static str, &str),
        steps: impl IntoIterator<Item = Value>,
    ) -> String {
        let script = Script::new(steps);
        let model = model_flags(&script).await;
        let browser = browser_flags();
        let words = format!(
            "--task Go --start-url {} --secret {name} {browser} {model}",
            self.origin
        );
        Machine::new()
            .with(name, value)
            .run(&words)
            .await
            .was(0, "");
        let sent = script.sent.lock().unwrap();
        let step = sent.iter().rfind(|(text, _)| text.contains("This is step"));
        step.unwrap().0.clone()
    }
}
