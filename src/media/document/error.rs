//! Why a document, or the part of it that was asked for, cannot be read. The model is told.

#[derive(Debug, thiserror::Error)]
pub(crate) enum DocumentError {
    #[error("it is neither a PDF nor text, nor an xlsx, docx or zip file")]
    UnknownFormat,
    #[error("the file is broken or needs a password ({0})")]
    Broken(String),
    #[error("it unpacks to more than {megabytes} MB")]
    UnpacksTooLarge { megabytes: u64 },
    #[error("it holds more than {most} files")]
    TooManyFiles { most: usize },
    #[error("it has more than {most} cells")]
    TooManyCells { most: usize },
    #[error("it is an archive within an archive")]
    NestedArchive,
    #[error("the PDF is broken")]
    BrokenPdf,
    #[error("the PDF is encrypted, and needs a password")]
    EncryptedPdf,
    #[error("the file took more than {seconds} s to read")]
    Slow { seconds: u64 },
    #[error("the search did not end within {seconds} s; use fewer words, or read by page")]
    SlowSearch { seconds: u64 },
    #[error("the search broke down; read by page")]
    BrokenSearch,
    #[error("too many other documents are being read; try again later")]
    Busy,
    #[error("the PDF has {pages} pages; from 1 to {most} can be read")]
    PageCount { pages: usize, most: usize },
    #[error("there is no text to read")]
    Empty,
    #[error("there is no page {number}; the last is {last}")]
    NoSuchPage { number: usize, last: usize },
    #[error("{summary}")]
    NoMatch { summary: String },
    #[error("{summary}, and none is left; leave page at 0")]
    NoFurtherMatch { summary: String },
    #[error(transparent)]
    Thread(#[from] std::io::Error),
    #[error("{0}")]
    Picture(crate::media::marks::PictureError),
}

impl DocumentError {
    pub(super) fn broken(why: impl ToString) -> Self {
        Self::Broken(crate::types::text::cut(&why.to_string(), 200).into())
    }
}
