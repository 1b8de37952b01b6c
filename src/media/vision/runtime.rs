//! The ONNX Runtime library: where it is, and getting it from Microsoft's own package.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ort::environment::Environment;
use sha2::{Digest, Sha256};

use crate::sys::env::Env;
use crate::sys::lock;
use crate::types::error::{Error, Result};
use crate::types::event::Reporter;

const VERSION: &str = "1.32.0";
/// For each system: its wheel's folder on PyPI, its platform tag, its SHA-256, and the library in it.
#[rustfmt::skip]
const WHEELS: &[((&str, &str), [&str; 4])] = &[
    (("linux", "x86_64"), ["1d/46/e6f356c9539d2eed44126de3421a81e217da2ad91b22dc11b379cb1e384f", "manylinux_2_28_x86_64",
        "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d", "libonnxruntime.so.1.32.0"]),
    (("linux", "aarch64"), ["b7/30/103820b32e9dc1d1fcfc5b519fd2de5bd699d25a25895caf5d726350d1b5", "manylinux_2_28_aarch64",
        "2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c", "libonnxruntime.so.1.32.0"]),
    (("macos", "aarch64"), ["b7/5d/50be370b540a6cb9ea173503f5418e8315dfe5757400ad7720542d348b94", "macosx_14_0_arm64",
        "366b9e53d07812cc5c92822cecf7563b76a8a0f32ba3bb8dd232a206ac3bcb6c", "libonnxruntime.1.32.0.dylib"]),
    (("windows", "x86_64"), ["07/ff/c797464da311c580ec477077a5c65d7841599a46c35392b5978c0a5ae9a4", "win_amd64", "d7e0c45cc5f456ad7805e6dd256a7662736cda9c2fd17becae194eb3c2f6df72", "onnxruntime.dll"]),
];

/// Not in `tools`, which conda has to make itself.
fn installed(env: &Env) -> Result<PathBuf> {
    Ok(env
        .home()?
        .join(format!("onnxruntime-{VERSION}"))
        .join(format!("libonnxruntime{}", std::env::consts::DLL_SUFFIX)))
}

pub(crate) fn library(env: &Env) -> Result<PathBuf> {
    match env.get("ORT_DYLIB_PATH") {
        Some(path) if Path::new(&path).is_file() => Ok(path.into()),
        Some(path) => Err(Error::Missing(format!(
            "ORT_DYLIB_PATH names {path}, which is no file: correct it or unset it"
        ))),
        None => Some(installed(env)?)
            .filter(|path| path.is_file())
            .ok_or(Error::Missing(
                "ONNX Runtime is not installed: run `browse-url setup`".into(),
            )),
    }
}

/// A process can have only one.
pub(super) fn environment(env: &Env) -> Result<Environment> {
    static MADE: Mutex<Option<Environment>> = Mutex::new(None);
    let mut made = lock(&MADE);
    if let Some(environment) = &*made {
        return Ok(environment.clone());
    }
    let path = library(env)?;
    let unusable = |why: String| {
        Error::Missing(format!(
            "{} is not a usable ONNX Runtime of version 1.22 or later: {why}",
            path.display()
        ))
    };
    let builder = ort::init_from(&path).map_err(|why| unusable(why.to_string()))?;
    let environment = builder
        .with_telemetry(false)
        .build()
        .map_err(|why| unusable(why.to_string()))?;
    environment.set_log_level(ort::logging::LogLevel::Fatal);
    Ok(made.insert(environment).clone())
}

/// Does nothing if there is one.
pub(crate) async fn install(env: &Env, reporter: &Reporter) -> Result<PathBuf> {
    if library(env).is_ok() || env.get("ORT_DYLIB_PATH").is_some() {
        return library(env);
    }
    let by_hand = |why: String| {
        Error::Missing(format!(
            "{why}. Install ONNX Runtime yourself, and set ORT_DYLIB_PATH to its library"
        ))
    };
    let ours = WHEELS
        .iter()
        .find(|(system, _)| *system == (std::env::consts::OS, std::env::consts::ARCH));
    let (_, [folder, platform, checksum, library]) =
        ours.ok_or_else(|| by_hand("Microsoft has no package for this system".into()))?;
    let name = format!("onnxruntime-{VERSION}-cp311-cp311-{platform}.whl");
    let target = installed(env)?;
    let wheel = target.with_file_name(&name);
    crate::sys::download::download(
        &format!("https://files.pythonhosted.org/packages/{folder}/{name}"),
        &wheel,
        b"PK",
        reporter,
    )
    .await
    .map_err(by_hand)?;
    let bytes = std::fs::read(&wheel)
        .and_then(|bytes| std::fs::remove_file(&wheel).map(|()| bytes))
        .map_err(Error::file(&wheel))?;
    crate::sys::os::write_whole(
        &target,
        &library_in(bytes, checksum, library).map_err(by_hand)?,
    )?;
    Ok(target)
}

fn library_in(wheel: Vec<u8>, checksum: &str, name: &str) -> Result<Vec<u8>, String> {
    if format!("{:x}", Sha256::digest(&wheel)) != checksum {
        return Err("the package that was downloaded does not have Microsoft's checksum".into());
    }
    let mut archive =
        zip::ZipArchive::new(std::io::Cursor::new(wheel)).map_err(|why| why.to_string())?;
    let mut library = Vec::new();
    archive
        .by_name(&format!("onnxruntime/capi/{name}"))
        .map_err(|why| why.to_string())?
        .read_to_end(&mut library)
        .map_err(|why| why.to_string())?;
    Ok(library)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_with_another_checksum_is_refused() {
        assert!(
            super::library_in(b"PK other".to_vec(), super::WHEELS[0].1[2], "library")
                .unwrap_err()
                .contains("checksum")
        );
    }
}
