//! What a browser session takes over from the earlier parts of its run.

use super::browser_session::BrowserSession;
use super::passwords::PasswordIdentity;

impl BrowserSession {
    /// Keeps the names that earlier passwords have, in order, from going to other passwords.
    pub(crate) fn reserve_password_names(&mut self, passwords: &[Option<String>]) {
        for (place, password) in passwords.iter().enumerate() {
            // Text with `${` is never named, so nothing that is typed equals the stand-in.
            let text = password.clone().unwrap_or_else(|| format!("${{{place}}}"));
            let known = password.as_deref().unwrap_or_default();
            self.passwords
                .add(PasswordIdentity::Text(text), known, &self.reporter);
        }
    }
}
