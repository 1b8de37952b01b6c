//! Whether a Chromium data folder has cookies or passwords under a key from the system's keyring.
//!
//! We start Chromium without the keyring, and it deletes what it cannot decrypt.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use url::Url;

use crate::sys::os::SYSTEM;

/// Each database of a profile, with its table and its encrypted column.
const STORES: [(&str, &str, &str); 3] = [
    ("Cookies", "cookies", "encrypted_value"),
    ("Network/Cookies", "cookies", "encrypted_value"),
    ("Login Data", "logins", "password_value"),
];
/// How a value starts that is encrypted with the key that a Chromium of ours has.
const OUR_SCHEME: &[u8] = b"v10";

/// Whether a Chromium of ours would delete something, from the best case to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DataLoss {
    None,
    /// A database cannot be read, as while a browser is writing it.
    Possible,
    Certain,
}

/// `is_ours` says that we have worked in the folder before, which settles what the files leave open.
pub(super) fn data_loss(folder: &Path, is_ours: bool) -> DataLoss {
    let profiles = folder.read_dir().into_iter().flatten().flatten();
    let stores = profiles.flat_map(|profile| {
        STORES.map(|(file, table, column)| (profile.path().join(file), table, column))
    });
    stores
        .filter(|(file, ..)| has_contents(file))
        .map(|(file, table, column)| loss_of(schemes(&file, table, column), is_ours))
        .max()
        .unwrap_or(DataLoss::None)
}

/// Chromium makes a database as an empty file, and gives it its tables later.
fn has_contents(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

fn loss_of(schemes: Option<Vec<Vec<u8>>>, is_ours: bool) -> DataLoss {
    match schemes {
        Some(schemes) if schemes.iter().any(|scheme| scheme != OUR_SCHEME) => DataLoss::Certain,
        _ if is_ours => DataLoss::None,
        Some(schemes) if !schemes.is_empty() && SYSTEM.keyring_looks_like_none => DataLoss::Certain,
        Some(_) => DataLoss::None,
        None => DataLoss::Possible,
    }
}

/// The first bytes of the encrypted values. None if the database cannot be read.
fn schemes(file: &Path, table: &str, column: &str) -> Option<Vec<Vec<u8>>> {
    let mut address = Url::from_file_path(std::path::absolute(file).ok()?).ok()?;
    // It takes no lock, and writes nothing beside the file.
    address.set_query(Some("immutable=1"));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(address.as_str(), flags).ok()?;
    let query = format!(
        "SELECT DISTINCT substr(CAST({column} AS BLOB), 1, 3) FROM {table} WHERE length({column}) > 0"
    );
    let mut statement = database.prepare(&query).ok()?;
    let rows = statement.query_map([], |row| row.get(0)).ok()?;
    rows.collect::<Result<_, _>>().ok()
}
