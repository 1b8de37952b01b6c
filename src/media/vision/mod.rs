//! Finding controls in pixels, where the DOM shows none.

mod boxes;
mod likeness;
mod model;
mod patch;
pub(crate) mod runtime;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(crate) use likeness::{changed_area, likeness};
pub(crate) use patch::find_patch;

use self::model::Network;
use crate::media::marks::Canvas;
use crate::sys::env::Env;
use crate::sys::lock;
use crate::types::error::{Error, Result};
use crate::types::vision::Vision;

pub(crate) struct Detector {
    pub mode: Vision,
    file: Option<PathBuf>,
    env: Env,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    network: Option<Network>,
    /// It could not be loaded, and that has been said.
    broken: bool,
    /// The hash of the pixels that it was last given, and its boxes in them.
    last: (u64, Vec<[i32; 4]>),
}

impl Detector {
    /// The network is loaded at its first use, unless the user has asked for it and so must hear at once if it cannot be.
    pub(crate) async fn new(mode: Vision, file: Option<PathBuf>, env: &Env) -> Result<Arc<Self>> {
        let detector = Arc::new(Self {
            mode,
            file,
            env: env.clone(),
            state: Mutex::default(),
        });
        if mode == Vision::Always || (mode == Vision::Auto && detector.file.is_some()) {
            detector
                .off_thread(|detector| {
                    Network::load(detector.file.as_deref(), &detector.env)
                        .map(|network| lock(&detector.state).network = Some(network))
                })
                .await?;
        }
        Ok(detector)
    }

    async fn off_thread<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let detector = self.clone();
        tokio::task::spawn_blocking(move || work(&detector))
            .await
            .map_err(|why| Error::Input(format!("the detector failed: {why}")))?
    }

    /// The boxes of controls in this part of the picture, the surest first. A failure is reported once, and then nothing is found.
    pub(crate) async fn detect(
        self: &Arc<Self>,
        picture: Arc<Canvas>,
        area: [i32; 4],
    ) -> Result<Vec<[i32; 4]>> {
        self.off_thread(move |detector| {
            let mut state = lock(&detector.state);
            let Some(Canvas(pixels)) = picture.part(area).filter(|_| !state.broken) else {
                return Ok(Vec::new());
            };
            let mut hasher = DefaultHasher::new();
            (pixels.width(), pixels.as_raw()).hash(&mut hasher);
            if state.last.0 != hasher.finish() {
                state.broken = true;
                let mut network = state.network.take().map_or_else(
                    || Network::load(detector.file.as_deref(), &detector.env),
                    Ok,
                )?;
                *state = State {
                    last: (hasher.finish(), network.detect(&pixels)?),
                    network: Some(network),
                    broken: false,
                };
            }
            Ok(state
                .last
                .1
                .iter()
                .map(|[x, y, width, height]| {
                    [x + area[0].max(0), y + area[1].max(0), *width, *height]
                })
                .collect())
        })
        .await
    }
}
