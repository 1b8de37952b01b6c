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
    /// The data folders of the everyday Chrome, Edge and Chromium, below that for local settings.
    pub data_folders: &'static [&'static str],
    /// How Chromium names the system in its user agent.
    pub user_agent_platform: &'static str,
    /// A Chromium prints its version when asked. Otherwise a folder beside it is named after that.
    pub prints_versions: bool,
    /// What Chromium has encrypted with the keyring's key starts as it does without one.
    pub keyring_looks_like_none: bool,
    /// It may have no font for some widely used scripts.
    pub may_lack_fonts: bool,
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
        data_folders: &["Google/Chrome", "Microsoft Edge", "Chromium"],
        user_agent_platform: "Macintosh; Intel Mac OS X 10_15_7",
        prints_versions: true,
        keyring_looks_like_none: true,
        may_lack_fonts: false,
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
        data_folders: &[r"Google\Chrome\User Data", r"Microsoft\Edge\User Data", r"Chromium\User Data"],
        user_agent_platform: "Windows NT 10.0; Win64; x64",
        prints_versions: false,
        keyring_looks_like_none: false,
        may_lack_fonts: false,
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
        data_folders: &["google-chrome", "microsoft-edge", "chromium"],
        user_agent_platform: "X11; Linux x86_64",
        prints_versions: true,
        keyring_looks_like_none: false,
        may_lack_fonts: true,
    },
};
