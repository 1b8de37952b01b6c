//! Our own files' envelope: a format version, and encryption if the user has set a key.

use std::sync::Mutex;

use argon2::{Algorithm, Argon2, Params, Version};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::rand_core::RngCore;
use chacha20poly1305::aead::{Aead, OsRng};
use chacha20poly1305::{AeadCore, Key, KeyInit, XChaCha20Poly1305, XNonce};
use serde_json::{Value, json};

use crate::sys::lock;

const FORMAT: u64 = 1;
const METHOD: &str = "argon2id-xchacha20poly1305";
/// Argon2's memory in KiB and its passes. They are part of the format.
const EFFORT: (u32, u32) = (19_456, 2);
pub(super) const KEY_VARIABLE: &str = "BROWSE_URL_KEY";

pub(super) struct Cipher {
    passphrase: Option<String>,
    /// The last salt with its key, since deriving one takes longer than a step.
    derived: Mutex<Option<(Vec<u8>, Key)>>,
}

impl Cipher {
    pub(super) fn new(passphrase: Option<String>) -> Self {
        Self {
            passphrase,
            derived: Mutex::default(),
        }
    }

    fn keyed(&self, passphrase: &str, salt: &[u8]) -> Option<XChaCha20Poly1305> {
        let mut derived = lock(&self.derived);
        if derived.as_ref().is_none_or(|(known, _)| known != salt) {
            let argon = Argon2::new(
                Algorithm::Argon2id,
                Version::V0x13,
                Params::new(EFFORT.0, EFFORT.1, 1, None).ok()?,
            );
            let mut key = Key::default();
            argon
                .hash_password_into(passphrase.as_bytes(), salt, &mut key)
                .ok()?;
            *derived = Some((salt.into(), key));
        }
        derived.as_ref().map(|(_, key)| XChaCha20Poly1305::new(key))
    }

    /// The state in a file, as JSON in Playwright's format. Broken JSON is passed on, for its reader to place the fault.
    pub(super) fn open(&self, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
        let Ok(envelope) = serde_json::from_slice::<Value>(&bytes) else {
            return Ok(bytes);
        };
        if envelope
            .get("version")
            .is_some_and(|version| *version != FORMAT)
        {
            return Err("it was written by a newer browse-url; upgrade to use it".into());
        }
        if envelope["encryption"].is_null() {
            return Ok(bytes);
        }
        let passphrase = self
            .passphrase
            .as_ref()
            .ok_or(format!("it is encrypted; set {KEY_VARIABLE} to its key"))?;
        let field = |name| BASE64_STANDARD.decode(envelope[name].as_str()?).ok();
        let decrypt = || {
            let nonce = field("nonce")
                .filter(|nonce| nonce.len() == 24 && envelope["encryption"] == METHOD)?;
            self.keyed(passphrase, &field("salt")?)?
                .decrypt(XNonce::from_slice(&nonce), &*field("data")?)
                .ok()
        };
        decrypt().ok_or(format!(
            "{KEY_VARIABLE} is not its key, or the file is damaged"
        ))
    }

    pub(super) fn seal(&self, state: &[u8]) -> Result<Vec<u8>, String> {
        let mut envelope: Value = serde_json::from_slice(state)
            .ok()
            .filter(Value::is_object)
            .ok_or("it is not in the format of a profile")?;
        if let Some(passphrase) = &self.passphrase {
            let mut salt = vec![0; 16];
            OsRng.fill_bytes(&mut salt);
            let salt = lock(&self.derived)
                .as_ref()
                .map_or(salt, |(known, _)| known.clone());
            let nonce = XChaCha20Poly1305::generate_nonce(OsRng);
            let data = self
                .keyed(passphrase, &salt)
                .and_then(|cipher| cipher.encrypt(&nonce, state).ok())
                .ok_or("it cannot be encrypted")?;
            let [salt, nonce, data] =
                [&salt[..], &nonce, &data].map(|bytes| BASE64_STANDARD.encode(bytes));
            envelope = json!({ "encryption": METHOD, "salt": salt, "nonce": nonce, "data": data });
        }
        envelope["version"] = FORMAT.into();
        Ok(format!("{envelope:#}\n").into_bytes())
    }
}
