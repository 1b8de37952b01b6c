//! `browse-url completions`

use std::io::Write;

use clap_complete::Shell;

use crate::cli::args::command_line::definition;
use crate::cli::output::exit::Exit;

pub fn run(shell: Shell) -> Exit {
    // The Bash script would spell a hyphen in the program's name in two ways, and so complete
    // nothing after a command. It is made for a name without one, and registered for the real name.
    let name = if shell == Shell::Bash {
        "browse_url"
    } else {
        "browse-url"
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), name, &mut script);
    let script = String::from_utf8_lossy(&script).replace(" browse_url\n", " browse-url\n");
    let _ = std::io::stdout().write_all(script.as_bytes());
    Exit::Done
}
