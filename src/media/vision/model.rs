//! A YOLO network in ONNX form: ours, or the user's YOLOv8 or YOLO11 export.

use std::path::Path;

use image::RgbImage;
use ort::environment::Environment;
use ort::ep::{CUDA, CoreML, ExecutionProvider};
use ort::session::Session;
use ort::value::{Tensor, TensorElementType};

use super::boxes::{Output, non_max_suppression};
use super::letterbox::Letterbox;
use super::runtime;
use crate::sys::env::Env;
use crate::sys::os;
use crate::types::error::{Error, Result};
use crate::types::text::cut;

const BUILT_IN_MODEL: &[u8] = include_bytes!("../../../models/detector.onnx");
/// The lowest score that counts, chosen on the validation kits.
const BUILT_IN_THRESHOLD: f32 = 0.5;
/// YOLO's usual one, for the user's network.
const USUAL_THRESHOLD: f32 = 0.25;
const SHORTEST_SIDE: i64 = 32;
const LONGEST_SIDE: i64 = 4096;
/// ONNX's length for a dimension that takes any.
const DYNAMIC: i64 = -1;
const TRIAL_PICTURE_SIDE: u32 = 320;
const LARGEST_FILE_MB: u64 = 512;
const MOST_THREADS: usize = 4;
const LONGEST_REASON: usize = 300;

/// One of ONNX Runtime's, or a sentence on why the network is no detector.
type NetworkError = Box<dyn std::error::Error>;

pub(super) struct Network {
    session: Session,
    /// Width and height, unless it takes any.
    input_size: Option<(u32, u32)>,
    threshold: f32,
}

impl Network {
    /// Without a file, the built-in one.
    pub(super) fn load(file: Option<&Path>, env: &Env) -> Result<Self> {
        let users_model = file
            .map(|file| os::read_bytes(file, LARGEST_FILE_MB))
            .transpose()?;
        let environment = runtime::environment(env)?;
        let opened = match &users_model {
            Some(model) => Self::open(&environment, model, USUAL_THRESHOLD),
            None => Self::open(&environment, BUILT_IN_MODEL, BUILT_IN_THRESHOLD),
        };
        opened.map_err(|why| {
            let name = match file {
                Some(file) => file.display().to_string(),
                None => "the built-in detector".into(),
            };
            Error::Input(format!(
                "{name} cannot be used as a YOLOv8 or YOLO11 detector in ONNX form: {}",
                cut(&why.to_string(), LONGEST_REASON)
            ))
        })
    }

    fn open(environment: &Environment, model: &[u8], threshold: f32) -> Result<Self, NetworkError> {
        let session = new_session(environment, model)?;
        let mut network = Self {
            input_size: input_size(&session)?,
            session,
            threshold,
        };
        // Only a run shows the shape of the output.
        network.run(&RgbImage::new(TRIAL_PICTURE_SIDE, TRIAL_PICTURE_SIDE))?;
        Ok(network)
    }

    /// `[x, y, width, height]` of each control, the most confident first.
    pub(super) fn detect(&mut self, picture: &RgbImage) -> Result<Vec<[i32; 4]>> {
        self.run(picture)
            .map_err(|why| Error::Input(format!("the detector failed: {why}")))
    }

    fn run(&mut self, picture: &RgbImage) -> Result<Vec<[i32; 4]>, NetworkError> {
        let letterbox = Letterbox::new(picture.dimensions(), self.input_size);
        let input = Tensor::from_array((letterbox.shape(), letterbox.planes(picture)))?;
        let outputs = self.session.run(ort::inputs![input])?;
        let (shape, values) = outputs[0].try_extract_tensor::<f32>()?;
        let output = Output::new(shape, values).ok_or_else(|| {
            format!("its output has the shape {shape}, not [1, 4 + classes, boxes]")
        })?;
        let boxes = non_max_suppression(output.detections(self.threshold));
        Ok(boxes
            .into_iter()
            .filter_map(|corners| letterbox.to_original(corners))
            .collect())
    }
}

fn new_session(environment: &Environment, model: &[u8]) -> Result<Session, NetworkError> {
    let mut gpus = Vec::new();
    if CUDA::is_available()? {
        gpus.push(CUDA::default().build());
    }
    if CoreML::is_available()? {
        gpus.push(CoreML::default().build());
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut builder = Session::builder(environment)?
        .with_intra_threads(cores.min(MOST_THREADS))?
        // Threads that spin after a run would take the browser's cores.
        .with_config_entry("session.force_spinning_stop", "1")?
        .with_execution_providers(gpus)?;
    Ok(builder.commit_from_memory(model)?)
}

/// Width and height, or None for any. It also checks that the network is a detector.
fn input_size(session: &Session) -> Result<Option<(u32, u32)>, NetworkError> {
    let ([input], [_]) = (session.inputs(), session.outputs()) else {
        return Err("it does not have one input and one output".into());
    };
    let metadata = session.metadata()?;
    if let Some(task) = metadata.custom("task")
        && task != "detect"
    {
        return Err(format!("its task is {task}, not detect").into());
    }
    let input = input.dtype();
    let is_float = input.tensor_type() == Some(TensorElementType::Float32);
    let sides = match input.tensor_shape().map(|shape| &shape[..]) {
        // An export that takes any size says in its metadata which one it was trained at.
        Some(&[DYNAMIC | 1, 3, DYNAMIC, DYNAMIC]) if is_float => metadata
            .custom("imgsz")
            .and_then(|sides| serde_json::from_str::<[i64; 2]>(&sides).ok()),
        Some(&[DYNAMIC | 1, 3, height, width]) if is_float => Some([height, width]),
        _ => {
            let why = format!("its input is {input}, not one RGB picture in 32-bit floats");
            return Err(why.into());
        }
    };
    let Some([height, width]) = sides else {
        return Ok(None);
    };
    let allowed = SHORTEST_SIDE..=LONGEST_SIDE;
    if !allowed.contains(&height) || !allowed.contains(&width) {
        return Err(format!("its sides are not from {SHORTEST_SIDE} to {LONGEST_SIDE}").into());
    }
    Ok(Some((width as u32, height as u32)))
}
