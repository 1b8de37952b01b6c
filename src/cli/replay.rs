//! `browse-url replay`

use std::path::{Path, PathBuf};
use std::time::Duration;

use browse_url::Error;
use browse_url::internal::{self, Extras, Recording, Replay, RunStore};
use clap::Args;

use super::args::{JobArgs, seconds};
use super::flags::Flags;

#[derive(Args)]
pub struct ReplayArgs {
    /// A run's id, `last`, or a file from `runs export --to json`
    #[arg(value_name = "RUN|FILE")]
    source: String,
    /// Another value for a variable of the recording, or for start_url; repeats
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Hand a broken step to the agents, and save the mended recording beside the old one
    #[arg(long)]
    heal: bool,
    /// How long to wait for each control and each effect
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    patience: Duration,
    #[command(flatten)]
    options: JobArgs,
}

/// The recording, the flags of its run, and its file's name without the extension.
pub fn source(name: &str) -> Result<(Recording, Vec<String>, PathBuf), Error> {
    let path = Path::new(name);
    if path.exists() || name.contains(['.', '/']) {
        return Ok((Recording::read(path)?, Vec::new(), path.with_extension("")));
    }
    let run = RunStore::open()?.load(name, false)?;
    Ok((Recording::of(&run), run.flags, run.run_id.into()))
}

pub async fn run(args: &ReplayArgs, flags: Flags) -> Result<u8, Error> {
    if args.options.watch || args.options.confirm {
        return Err(Error::Input(
            "--watch and --confirm are for the agents' runs; --headed shows a replay".into(),
        ));
    }
    let (recording, kept, stem) = source(&args.source)?;
    let values = args.var.iter().map(|given| {
        given
            .split_once('=')
            .ok_or(Error::Input("write --var like city=Oslo".into()))
    });
    let mut replay = Replay::new(recording, values.collect::<Result<Vec<_>, _>>()?)?;
    replay.patience = args.patience;
    replay.heal = args.heal.then(|| internal::free_name(&stem, "healed.json"));
    replay
        .heal
        .iter()
        .try_for_each(|file| internal::output_kind("the mended recording", file, &[]).map(drop))?;
    let flags = flags.over_for_replay(&kept, args.heal)?;
    let options = flags.parsed()?;
    let job = options.job(&replay.recording().task, &replay.recording().start_url)?;
    super::run::run(
        job,
        &options,
        &flags,
        Extras {
            replay: Some(replay),
            ..Extras::default()
        },
    )
    .await
}
