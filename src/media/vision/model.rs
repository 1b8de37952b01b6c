//! A YOLO network in ONNX form: ours, or the user's YOLOv8 or YOLO11 export.

use std::path::Path;

use image::RgbImage;
use ort::ep::{CUDA, CoreML, ExecutionProvider};
use ort::session::Session;
use ort::value::{Tensor, TensorElementType};

use super::boxes::{Letterbox, candidates, suppress};
use crate::sys::env::Env;
use crate::types::error::{Error, Result};

const OURS: &[u8] = include_bytes!("../../../models/detector.onnx");
/// The lowest score that counts: ours is chosen on the validation kits, and the other is YOLO's usual one.
const OUR_THRESHOLD: f32 = 0.5;
const USUAL_THRESHOLD: f32 = 0.25;
const LARGEST_SIDE: i64 = 4096;
const LARGEST_FILE_MB: u64 = 512;
const MOST_THREADS: usize = 4;

pub(super) struct Network {
    session: Session,
    /// Width and height, unless it takes any.
    size: Option<(u32, u32)>,
    threshold: f32,
}

impl Network {
    pub(super) fn load(file: Option<&Path>, env: &Env) -> Result<Self> {
        let bytes = file
            .map(|file| crate::sys::os::read_bytes(file, LARGEST_FILE_MB))
            .transpose()?;
        let environment = super::runtime::environment(env)?;
        let open = || -> Result<Self, Box<dyn std::error::Error>> {
            let gpus = [
                (CUDA::is_available()?, CUDA::default().build()),
                (CoreML::is_available()?, CoreML::default().build()),
            ];
            let threads = std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(MOST_THREADS);
            // Threads that spin after a run would take the browser's cores.
            let builder = Session::builder(&environment)?
                .with_intra_threads(threads)?
                .with_config_entry("session.force_spinning_stop", "1")?;
            let mut builder = builder.with_execution_providers(
                gpus.into_iter()
                    .filter_map(|(there, gpu)| there.then_some(gpu))
                    .collect::<Vec<_>>(),
            )?;
            let session = builder.commit_from_memory(bytes.as_deref().unwrap_or(OURS))?;
            let mut network = Self {
                size: input_size(&session)?,
                session,
                threshold: if file.is_some() {
                    USUAL_THRESHOLD
                } else {
                    OUR_THRESHOLD
                },
            };
            // Only a run shows the shape of the output.
            network.run(&RgbImage::new(320, 320))?;
            Ok(network)
        };
        let name = file.map_or("the built-in detector".into(), |file| {
            file.display().to_string()
        });
        open().map_err(|why| {
            Error::Input(format!(
                "{name} cannot be used as a YOLOv8 or YOLO11 detector in ONNX form: {}",
                crate::types::text::cut(&why.to_string(), 300)
            ))
        })
    }

    pub(super) fn detect(&mut self, picture: &RgbImage) -> Result<Vec<[i32; 4]>> {
        self.run(picture)
            .map_err(|why| Error::Input(format!("the detector failed: {why}")))
    }

    fn run(&mut self, picture: &RgbImage) -> Result<Vec<[i32; 4]>, Box<dyn std::error::Error>> {
        let letterbox = Letterbox::new(picture.dimensions(), self.size);
        let input = Tensor::from_array((
            [1, 3, letterbox.size.1 as usize, letterbox.size.0 as usize],
            letterbox.planes(picture),
        ))?;
        let outputs = self.session.run(ort::inputs![input])?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
        let found = candidates(shape, values, self.threshold).ok_or_else(|| {
            format!("its output has the shape {shape}, not [1, 4 + classes, boxes]")
        })?;
        Ok(suppress(found)
            .into_iter()
            .filter_map(|corners| letterbox.undo(corners))
            .collect())
    }
}

/// An export that takes any size says in its metadata which one it was trained at.
fn input_size(session: &Session) -> Result<Option<(u32, u32)>, Box<dyn std::error::Error>> {
    let ([input], [_]) = (session.inputs(), session.outputs()) else {
        return Err("it does not have one input and one output".into());
    };
    let metadata = session.metadata()?;
    if let Some(task) = metadata.custom("task").filter(|task| task != "detect") {
        return Err(format!("its task is {task}, not detect").into());
    }
    let trained = metadata
        .custom("imgsz")
        .and_then(|sides| serde_json::from_str::<[i64; 2]>(&sides).ok());
    let sides = match (
        input.dtype().tensor_type(),
        input.dtype().tensor_shape().map(|shape| &shape[..]),
    ) {
        (Some(TensorElementType::Float32), Some(&[-1 | 1, 3, -1, -1])) => trained,
        (Some(TensorElementType::Float32), Some(&[-1 | 1, 3, height, width])) => {
            Some([height, width])
        }
        _ => {
            return Err(format!(
                "its input is {}, not one RGB picture in 32-bit floats",
                input.dtype()
            )
            .into());
        }
    };
    match sides {
        Some(sides) if sides.iter().any(|side| !(32..=LARGEST_SIDE).contains(side)) => {
            Err(format!("its sides are not from 32 to {LARGEST_SIDE}").into())
        }
        _ => Ok(sides.map(|[height, width]| (width as u32, height as u32))),
    }
}
