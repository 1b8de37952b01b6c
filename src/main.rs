//! The `browse-url` command.

mod cli;

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::process::ExitCode {
    browse_url::internal::survive_file_size_limit();
    cli::main().await.into()
}
