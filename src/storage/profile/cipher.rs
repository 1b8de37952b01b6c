//! Our own files' envelope: a format version, and encryption if the user has set a key.

use std::path::Path;
use std::sync::Mutex;

use argon2::{Algorithm, Argon2, Params, Version};
use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::rand_core::RngCore;
use chacha20poly1305::aead::{Aead, OsRng};
use chacha20poly1305::{AeadCore, Key, KeyInit, XChaCha20Poly1305, XNonce};
use serde_json::{Value, json};

use crate::sys::lock;

pub(super) const KEY_VARIABLE: &str = "BROWSE_URL_KEY";

// All of these are part of the format.
const FORMAT_VERSION: u64 = 1;
const METHOD: &str = "argon2id-xchacha20poly1305";
const ARGON2_MEMORY_KIB: u32 = 19_456;
const ARGON2_PASSES: u32 = 2;
const ARGON2_LANES: u32 = 1;
const SALT_BYTES: usize = 16;
const NONCE_BYTES: usize = 24;

#[derive(Debug, thiserror::Error)]
pub(super) enum CipherError {
    #[error("it was written by a newer browse-url; upgrade to use it")]
    NewerFormat,
    #[error("it is encrypted; set {KEY_VARIABLE} to its key")]
    NoKey,
    #[error("{KEY_VARIABLE} is not its key, or the file is damaged")]
    Decryption,
    #[error("it is not in the format of a profile")]
    NotAProfile,
    #[error("it cannot be encrypted")]
    Encryption,
}

fn has_newer_version(envelope: &Value) -> bool {
    let version = envelope.get("version");
    version.is_some_and(|version| *version != FORMAT_VERSION)
}

/// Whether a newer browse-url wrote this file, which shows without its key.
pub(super) fn is_newer(bytes: &[u8]) -> bool {
    serde_json::from_slice(bytes).is_ok_and(|envelope| has_newer_version(&envelope))
}

/// The same for a file that may be another program's, whose `version` means something else.
pub(super) fn is_newer_profile(bytes: &[u8]) -> bool {
    let envelope: Value = serde_json::from_slice(bytes).unwrap_or_default();
    let has_our_fields = envelope["origins"].is_array() || envelope["encryption"].is_string();
    has_our_fields && envelope["version"].as_u64() > Some(FORMAT_VERSION)
}

pub(super) struct Cipher {
    passphrase: Option<String>,
    /// It is kept because deriving a key takes longer than a step.
    last_key: Mutex<Option<DerivedKey>>,
}

struct DerivedKey {
    salt: Vec<u8>,
    key: Key,
}

impl DerivedKey {
    fn derive(passphrase: &str, salt: &[u8]) -> Option<Self> {
        let params = Params::new(ARGON2_MEMORY_KIB, ARGON2_PASSES, ARGON2_LANES, None).ok()?;
        let mut key = Key::default();
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into(passphrase.as_bytes(), salt, &mut key)
            .ok()?;
        Some(Self {
            salt: salt.into(),
            key,
        })
    }
}

impl Cipher {
    pub(super) fn new(passphrase: Option<String>) -> Self {
        Self {
            passphrase,
            last_key: Mutex::default(),
        }
    }

    /// The state in a file, as JSON in Playwright's format.
    ///
    /// Broken JSON is passed on, so that its parser can say where the fault is.
    pub(super) fn open(&self, bytes: Vec<u8>) -> Result<Vec<u8>, CipherError> {
        let Ok(envelope) = serde_json::from_slice::<Value>(&bytes) else {
            return Ok(bytes);
        };
        if has_newer_version(&envelope) {
            return Err(CipherError::NewerFormat);
        }
        if envelope["encryption"].is_null() {
            return Ok(bytes);
        }
        let passphrase = self.passphrase.as_ref().ok_or(CipherError::NoKey)?;
        self.decrypt(passphrase, &envelope)
            .ok_or(CipherError::Decryption)
    }

    pub(super) fn seal(&self, state: &[u8]) -> Result<Vec<u8>, CipherError> {
        let plain = serde_json::from_slice(state)
            .ok()
            .filter(Value::is_object)
            .ok_or(CipherError::NotAProfile)?;
        let mut envelope = match &self.passphrase {
            Some(passphrase) => self
                .encrypt(passphrase, state)
                .ok_or(CipherError::Encryption)?,
            None => plain,
        };
        envelope["version"] = FORMAT_VERSION.into();
        Ok(format!("{envelope:#}\n").into_bytes())
    }

    fn decrypt(&self, passphrase: &str, envelope: &Value) -> Option<Vec<u8>> {
        let field = |name| BASE64_STANDARD.decode(envelope[name].as_str()?).ok();
        let nonce = field("nonce")?;
        if nonce.len() != NONCE_BYTES || envelope["encryption"] != METHOD {
            return None;
        }
        let aead = self.aead(passphrase, &field("salt")?)?;
        let data = field("data")?;
        aead.decrypt(XNonce::from_slice(&nonce), &*data).ok()
    }

    fn encrypt(&self, passphrase: &str, state: &[u8]) -> Option<Value> {
        let salt = self.salt();
        let nonce = XChaCha20Poly1305::generate_nonce(OsRng);
        let data = self.aead(passphrase, &salt)?.encrypt(&nonce, state).ok()?;
        Some(json!({
            "encryption": METHOD,
            "salt": BASE64_STANDARD.encode(salt),
            "nonce": BASE64_STANDARD.encode(nonce),
            "data": BASE64_STANDARD.encode(data),
        }))
    }

    /// That of the last key, so that no other has to be derived; otherwise a random one.
    fn salt(&self) -> Vec<u8> {
        if let Some(last) = &*lock(&self.last_key) {
            return last.salt.clone();
        }
        let mut salt = vec![0; SALT_BYTES];
        OsRng.fill_bytes(&mut salt);
        salt
    }

    fn aead(&self, passphrase: &str, salt: &[u8]) -> Option<XChaCha20Poly1305> {
        let mut last_key = lock(&self.last_key);
        if last_key.as_ref().is_none_or(|last| last.salt != salt) {
            *last_key = Some(DerivedKey::derive(passphrase, salt)?);
        }
        Some(XChaCha20Poly1305::new(&last_key.as_ref()?.key))
    }
}

/// Whether the file's envelope names a format that this version cannot read.
pub(crate) fn is_of_another_version(file: &Path) -> bool {
    let bytes = std::fs::read(file).unwrap_or_default();
    let envelope: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let version = envelope.get("version");
    version.is_some_and(|version| *version != FORMAT_VERSION)
}
