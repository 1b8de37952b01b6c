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

/// `is_ours` says that we have worked in the folder before, which settles what the files leave open.
pub(super) fn would_lose_data(folder: &Path, is_ours: bool) -> bool {
    let profiles = folder.read_dir().into_iter().flatten().flatten();
    let mut stores = profiles.flat_map(|profile| {
        STORES.map(|(file, table, column)| (profile.path().join(file), table, column))
    });
    stores.any(
        |(file, table, column)| match schemes(&file, table, column) {
            _ if !file.is_file() => false,
            Some(schemes) if schemes.iter().any(|scheme| scheme != OUR_SCHEME) => true,
            Some(schemes) => !schemes.is_empty() && SYSTEM.keyring_looks_like_none && !is_ours,
            None => !is_ours,
        },
    )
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
