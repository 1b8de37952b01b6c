//! PDFs and videos that are made on the spot.

/// A PDF with one of these content streams on each page. `/F` is Helvetica, and `/I` a red picture.
pub fn pdf(pages: impl IntoIterator<Item = String>, trailer: &str) -> Vec<u8> {
    let pages: Vec<_> = pages.into_iter().collect();
    let kids: String = (0..pages.len())
        .map(|at| format!("{} 0 R ", 5 + 2 * at))
        .collect();
    let stream = |more: &str, content: &str| {
        format!(
            "<< {more} /Length {} >>\nstream\n{content}\nendstream",
            content.len()
        )
    };
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Count {} /Kids [{kids}] /MediaBox [0 0 600 800] >>",
            pages.len()
        ),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".into(),
        stream(
            "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceRGB /BitsPerComponent 8 \
             /Filter /ASCIIHexDecode",
            "FF0000>",
        ),
    ];
    for content in &pages {
        let resources = "/Resources << /Font << /F 3 0 R >> /XObject << /I 4 0 R >> >>";
        objects.extend([
            format!(
                "<< /Type /Page /Parent 2 0 R {resources} /Contents {} 0 R >>",
                objects.len() + 2
            ),
            stream("", content),
        ]);
    }
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}{table}trailer\n<< /Size {} /Root 1 0 R {trailer} >>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        file.len()
    )
    .into()
}

/// A content stream for [`pdf`] that shows these words.
pub fn pdf_text(words: &str) -> String {
    format!("BT /F 12 Tf 50 700 Td ({words}) Tj ET")
}

/// A WebM of three seconds with a tone: red for the first half, and blue for the second.
pub fn video() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let graph = "color=red:s=160x90:d=1.5[a];color=blue:s=160x90:d=1.5[b];[a][b]concat;sine=d=3";
    let mut ffmpeg = std::process::Command::new("ffmpeg");
    ffmpeg
        .args([
            "-v",
            "error",
            "-filter_complex",
            graph,
            "-c:v",
            "libvpx",
            "-g",
            "5",
            "-c:a",
            "libopus",
            "made.webm",
        ])
        .current_dir(&folder);
    let status = ffmpeg
        .status()
        .expect("ffmpeg is missing: run scripts/test");
    assert!(status.success());
    std::fs::read(folder.path().join("made.webm")).unwrap()
}

/// The strongest channel at a place in a picture, given as fractions of its sides.
pub fn colour_at(picture: &[u8], x: f32, y: f32) -> &'static str {
    let picture = image::load_from_memory(picture).unwrap().into_rgb8();
    let column = (picture.width() as f32 * x) as u32;
    let row = (picture.height() as f32 * y) as u32;
    match picture.get_pixel(column, row).0 {
        [200..=255, 0..80, 0..80] => "red",
        [0..80, 0..80, 200..=255] => "blue",
        _ => "another",
    }
}
