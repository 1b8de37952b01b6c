//! Finding controls in pixels, where the DOM shows none.
//!
//! The network is loaded and run on a blocking thread, never on the runtime's own.

mod boxes;
mod compare;
mod letterbox;
mod model;
mod patch;
pub(crate) mod runtime;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub(crate) use compare::{changed_area, edge_similarity};
use image::RgbImage;
pub(crate) use patch::find_patch;

use self::model::Network;
use crate::media::marks::Canvas;
use crate::sys::env::Env;
use crate::sys::lock;
use crate::types::error::{Error, Result};
use crate::types::vision::Vision;

pub(crate) struct Detector {
    pub mode: Vision,
    /// The user's network, in the place of ours.
    model_file: Option<PathBuf>,
    env: Env,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    network: Option<Network>,
    /// It could not be loaded or run, and that has been said.
    broken: bool,
    /// The hash of the pixels that it was last given, and its boxes in them.
    last_hash: u64,
    last_boxes: Vec<[i32; 4]>,
}

impl Detector {
    /// The network is loaded at its first use, unless the user has asked for it and so must hear at
    /// once if it cannot be.
    pub(crate) async fn new(
        mode: Vision,
        model_file: Option<PathBuf>,
        env: &Env,
    ) -> Result<Arc<Self>> {
        let asked_for = mode == Vision::Always || (mode == Vision::Auto && model_file.is_some());
        let detector = Arc::new(Self {
            mode,
            model_file,
            env: env.clone(),
            state: Mutex::default(),
        });
        if asked_for {
            detector.spawn_blocking(Self::preload).await?;
        }
        Ok(detector)
    }

    /// The boxes of controls in this part of the picture, the most confident first.
    ///
    /// A failure is reported once, and then nothing is found.
    pub(crate) async fn detect(
        self: &Arc<Self>,
        picture: Arc<Canvas>,
        area: [i32; 4],
    ) -> Result<Vec<[i32; 4]>> {
        self.spawn_blocking(move |detector| detector.detect_blocking(&picture, area))
            .await
    }

    fn detect_blocking(&self, picture: &Canvas, area: [i32; 4]) -> Result<Vec<[i32; 4]>> {
        let mut state = lock(&self.state);
        if state.broken {
            return Ok(Vec::new());
        }
        let Some(Canvas(pixels)) = picture.crop(area) else {
            return Ok(Vec::new());
        };
        let hash = hash_of(&pixels);
        if hash != state.last_hash {
            // It stays set if either of the next two steps fails.
            state.broken = true;
            let mut network = match state.network.take() {
                Some(network) => network,
                None => self.load()?,
            };
            state.last_boxes = network.detect(&pixels)?;
            state.last_hash = hash;
            state.network = Some(network);
            state.broken = false;
        }
        let left = area[0].max(0);
        let top = area[1].max(0);
        let in_picture = |&[x, y, width, height]: &[i32; 4]| [left + x, top + y, width, height];
        Ok(state.last_boxes.iter().map(in_picture).collect())
    }

    fn preload(&self) -> Result<()> {
        let network = self.load()?;
        lock(&self.state).network = Some(network);
        Ok(())
    }

    fn load(&self) -> Result<Network> {
        Network::load(self.model_file.as_deref(), &self.env)
    }

    async fn spawn_blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let detector = self.clone();
        tokio::task::spawn_blocking(move || work(&detector))
            .await
            .map_err(|why| Error::Input(format!("the detector failed: {why}")))?
    }
}

fn hash_of(pixels: &RgbImage) -> u64 {
    let mut hasher = DefaultHasher::new();
    pixels.width().hash(&mut hasher);
    pixels.as_raw().hash(&mut hasher);
    hasher.finish()
}
