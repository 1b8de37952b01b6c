//! A question about the video on a page: `cargo run --example video -- URL "QUESTION"`

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args().skip(1);
    let url = words
        .next()
        .ok_or("give the address of a page with a video")?;
    let found =
        browse_url::ask_video(words.next().unwrap_or("What happens in it?".into()), url).await?;
    println!(
        "{}\n(from {} frames; sound heard: {})",
        found.answer,
        found.frame_times.len(),
        found.transcript.is_some()
    );
    Ok(())
}
