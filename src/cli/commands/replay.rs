//! `browse-url replay`

use std::path::{Path, PathBuf};

use browse_url::Error;
use browse_url::internal::{self, Extras, JournalEntry, Recording, Replay, Run, RunKind, RunStore};

use super::run::run_job;
use crate::cli::args::command_line::ReplayArgs;
use crate::cli::args::flags::Flags;
use crate::cli::args::resolve::JobConfig;
use crate::cli::output::exit::Exit;
use crate::cli::output::print;

/// So many of the newest runs are looked through for a sign-in, and so many of them opened.
const RUNS_SEARCHED: u32 = 2000;
const RUNS_OPENED: usize = 50;

/// What is replayed: a stored run, or a file.
pub struct Source {
    pub recording: Recording,
    /// The flags of its run. A file has none.
    pub flags: Vec<String>,
    /// The run's id, or the file's name without its extension.
    stem: PathBuf,
}

impl Source {
    pub fn load(name: &str) -> Result<Self, Error> {
        let path = Path::new(name);
        if path.exists() || name.contains(['.', '/']) {
            return Ok(Self {
                recording: Recording::read(path)?,
                flags: Vec::new(),
                stem: path.with_extension(""),
            });
        }
        let run = RunStore::open()?.load(name, false)?;
        warn_of_unreadable_entries(&run);
        Ok(Self {
            recording: Recording::of(&run),
            flags: run.flags,
            stem: run.run_id.into(),
        })
    }
}

/// Any of them may have been a step.
pub fn warn_of_unreadable_entries(run: &Run) {
    let is_unreadable = |event: &&JournalEntry| matches!(event, JournalEntry::Unknown);
    let count = run.events().filter(is_unreadable).count();
    if count > 0 {
        print::warning(&format!(
            "{count} of the run's entries cannot be read, so steps may be missing: they are \
             damaged, or need a newer browse-url"
        ));
    }
}

pub async fn run(args: &ReplayArgs, flags: &Flags) -> Result<Exit, Error> {
    if args.options.watch || args.options.confirm {
        return Err(Error::Input(
            "--watch and --confirm are for the agents' runs; --headed shows a replay".into(),
        ));
    }
    let source = Source::load(&args.source)?;
    let mut replay = Replay::new(source.recording, parse_variables(&args.var)?)?;
    replay.patience = args.patience;
    if args.heal {
        let file = internal::free_name(&source.stem, "healed.json");
        internal::output_kind("the mended recording", &file, &[])?;
        replay.heal = Some(file);
    }

    let config = JobConfig::from_flags(flags.over_for_replay(&source.flags, args.heal)?)?;
    if let Some(profile) = &config.options.browser.profile {
        replay.sign_in = earlier_sign_in(replay.recording(), profile);
    }
    let recording = replay.recording();
    let job = config.job(&recording.task, &recording.start_url)?;
    let extras = Extras {
        replay: Some(replay),
        ..Extras::default()
    };
    run_job(job, &config, extras).await
}

/// The newest run that has signed this profile in to the recording's site.
fn earlier_sign_in(recording: &Recording, profile: &str) -> Option<Recording> {
    let site = |url: &str| url.parse().ok().map(|url: url::Url| url.origin());
    let flag = format!("--profile={profile}");
    // A store that cannot be read is told of when the replay is recorded.
    let store = RunStore::open().ok().filter(|_| !recording.signs_in())?;
    let runs = store.list(RUNS_SEARCHED).ok()?.into_iter();
    let alike = runs.filter(|run| {
        run.kind == RunKind::Task
            && run.is_done()
            && run.flags.contains(&flag)
            && site(&run.start_url) == site(&recording.start_url)
    });
    let loaded = alike
        .take(RUNS_OPENED)
        .filter_map(|run| store.load(&run.run_id, false).ok());
    loaded
        .map(|run| Recording::of(&run))
        .find(Recording::signs_in)
}

fn parse_variables(assignments: &[String]) -> Result<Vec<(&str, &str)>, Error> {
    let variables: Option<_> = assignments.iter().map(|it| it.split_once('=')).collect();
    variables.ok_or_else(|| Error::Input("write --var like city=Oslo".into()))
}
