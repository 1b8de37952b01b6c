//! Where each system keeps its browsers, and how they behave there.

pub struct System {
    /// Each browser's programs: names on the `PATH`, or whole paths.
    pub chromium: &'static [&'static str],
    pub chrome: &'static [&'static str],
    pub edge: &'static [&'static str],
    pub firefox: &'static [&'static str],
    pub webkit: &'static [&'static str],
    /// Its WebKit is Safari, and not WebKitGTK.
    pub has_safari: bool,
    /// Shortcuts use Meta in place of Control, and the system, not the page, turns them into
    /// commands.
    pub has_command_key: bool,
    /// A window needs an X or Wayland server, which may be missing.
    pub needs_display: bool,
}

pub const SYSTEM: System = cfg_select! {
    target_os = "macos" => System {
        chromium: &["chromium", "/Applications/Chromium.app/Contents/MacOS/Chromium"],
        chrome: &["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"],
        edge: &["/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"],
        firefox: &["firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"],
        webkit: &["/Applications/Safari.app/Contents/MacOS/Safari"],
        has_safari: true,
        has_command_key: true,
        needs_display: false,
    },
    windows => System {
        chromium: &["chromium"],
        chrome: &["chrome", r"C:\Program Files\Google\Chrome\Application\chrome.exe"],
        edge: &["msedge", r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe"],
        firefox: &["firefox", r"C:\Program Files\Mozilla Firefox\firefox.exe"],
        webkit: &[],
        has_safari: false,
        has_command_key: false,
        needs_display: false,
    },
    _ => System {
        chromium: &["chromium", "chromium-browser"],
        chrome: &["google-chrome", "google-chrome-stable"],
        edge: &["microsoft-edge", "microsoft-edge-stable"],
        firefox: &["firefox-esr", "firefox"],
        webkit: &[
            "/usr/lib/x86_64-linux-gnu/webkit2gtk-4.1/MiniBrowser",
            "/usr/lib/aarch64-linux-gnu/webkit2gtk-4.1/MiniBrowser",
            "/usr/lib/x86_64-linux-gnu/webkit2gtk-4.0/MiniBrowser",
            "/usr/lib/x86_64-linux-gnu/webkitgtk-6.0/MiniBrowser",
            "/usr/libexec/webkit2gtk-4.1/MiniBrowser",
        ],
        has_safari: false,
        has_command_key: false,
        needs_display: true,
    },
};
