//! `browse-url manual`

use std::io;
use std::path::Path;

use browse_url::Error;

use crate::cli::args::command_line::definition;
use crate::cli::output::exit::Exit;

pub fn run(folder: Option<&Path>) -> Result<Exit, Error> {
    let Some(folder) = folder else {
        let _ = clap_mangen::Man::new(definition()).render(&mut io::stdout());
        return Ok(Exit::Done);
    };
    write_pages(folder).map_err(|why| {
        let folder = folder.display();
        Error::Input(format!("the pages cannot be written to {folder}: {why}"))
    })?;
    Ok(Exit::Done)
}

fn write_pages(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(definition(), folder)
}
