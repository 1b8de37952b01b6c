//! `browse-url completions` and `browse-url manual`

use std::io::Write;
use std::path::Path;

use browse_url::Error;
use clap_complete::Shell;

use super::{DONE, args};

pub fn completions(shell: Shell) -> u8 {
    // The Bash script would spell a hyphen in the program's name in two ways, and so complete nothing after a command.
    let name = if shell == Shell::Bash {
        "browse_url"
    } else {
        "browse-url"
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::command(), name, &mut script);
    let _ = std::io::stdout().write_all(
        String::from_utf8_lossy(&script)
            .replace(" browse_url\n", " browse-url\n")
            .as_bytes(),
    );
    DONE
}

pub fn pages(folder: Option<&Path>) -> Result<u8, Error> {
    let Some(folder) = folder else {
        let _ = clap_mangen::Man::new(args::command()).render(&mut std::io::stdout());
        return Ok(DONE);
    };
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(args::command(), folder));
    written.map(|()| DONE).map_err(|why| {
        Error::Input(format!(
            "the pages cannot be written to {}: {why}",
            folder.display()
        ))
    })
}
