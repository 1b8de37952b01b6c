//! The ONNX Runtime library: where it is, and getting it from Microsoft's own package.
//!
//! Nothing is unpacked from a download before its checksum has been checked.

use std::env::consts::{ARCH, DLL_SUFFIX, OS};
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ort::environment::Environment;
use ort::logging::LogLevel;
use sha2::{Digest, Sha256};
use zip::ZipArchive;

use crate::sys::download::download;
use crate::sys::env::Env;
use crate::sys::{lock, os};
use crate::types::error::{Error, Result};
use crate::types::reporter::Reporter;

const VERSION: &str = "1.32.0";
const PATH_VARIABLE: &str = "ORT_DYLIB_PATH";
const PYPI_FILES: &str = "https://files.pythonhosted.org/packages";
const ZIP_MAGIC: &[u8] = b"PK";

/// The Python package that holds the library for one system.
struct Wheel {
    os: &'static str,
    arch: &'static str,
    /// Its folder on PyPI.
    folder: &'static str,
    platform_tag: &'static str,
    sha256: &'static str,
    /// The library's name in it.
    library: &'static str,
}

const WHEELS: &[Wheel] = &[
    Wheel {
        os: "linux",
        arch: "x86_64",
        folder: "1d/46/e6f356c9539d2eed44126de3421a81e217da2ad91b22dc11b379cb1e384f",
        platform_tag: "manylinux_2_28_x86_64",
        sha256: "5a34fc4dfeb5a7b4a74c95dcba1e773d722abda720b474edf1b0c419dc6d163d",
        library: "libonnxruntime.so.1.32.0",
    },
    Wheel {
        os: "linux",
        arch: "aarch64",
        folder: "b7/30/103820b32e9dc1d1fcfc5b519fd2de5bd699d25a25895caf5d726350d1b5",
        platform_tag: "manylinux_2_28_aarch64",
        sha256: "2303372a85299b6757b0e11e1cbf13e410ddf7e10c37f4b37e99d1c90e7daf7c",
        library: "libonnxruntime.so.1.32.0",
    },
    Wheel {
        os: "macos",
        arch: "aarch64",
        folder: "b7/5d/50be370b540a6cb9ea173503f5418e8315dfe5757400ad7720542d348b94",
        platform_tag: "macosx_14_0_arm64",
        sha256: "366b9e53d07812cc5c92822cecf7563b76a8a0f32ba3bb8dd232a206ac3bcb6c",
        library: "libonnxruntime.1.32.0.dylib",
    },
    Wheel {
        os: "windows",
        arch: "x86_64",
        folder: "07/ff/c797464da311c580ec477077a5c65d7841599a46c35392b5978c0a5ae9a4",
        platform_tag: "win_amd64",
        sha256: "d7e0c45cc5f456ad7805e6dd256a7662736cda9c2fd17becae194eb3c2f6df72",
        library: "onnxruntime.dll",
    },
];

/// The library that the user has named, or else the one that `install` has put in place.
pub(crate) fn library(env: &Env) -> Result<PathBuf> {
    if let Some(path) = env.get(PATH_VARIABLE) {
        if !Path::new(&path).is_file() {
            return Err(Error::Missing(format!(
                "{PATH_VARIABLE} names {path}, which is no file: correct it or unset it"
            )));
        }
        return Ok(path.into());
    }
    let path = install_path(env)?;
    if !path.is_file() {
        return Err(Error::Missing(
            "ONNX Runtime is not installed: run `browse-url setup`".into(),
        ));
    }
    Ok(path)
}

/// Not in `tools`, which conda has to make itself.
fn install_path(env: &Env) -> Result<PathBuf> {
    let folder = env.home()?.join(format!("onnxruntime-{VERSION}"));
    Ok(folder.join(format!("libonnxruntime{DLL_SUFFIX}")))
}

/// A process can have only one.
pub(super) fn environment(env: &Env) -> Result<Environment> {
    static SHARED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut shared = lock(&SHARED);
    if let Some(environment) = &*shared {
        return Ok(environment.clone());
    }
    let path = library(env)?;
    let environment = ort::init_from(&path)
        .map_err(|why| unusable(&path, why))?
        .with_telemetry(false)
        .build()
        .map_err(|why| unusable(&path, why))?;
    environment.set_log_level(LogLevel::Fatal);
    *shared = Some(environment.clone());
    Ok(environment)
}

fn unusable(library: &Path, why: impl Display) -> Error {
    Error::Missing(format!(
        "{} is not a usable ONNX Runtime of version 1.22 or later: {why}",
        library.display()
    ))
}

/// Does nothing if there is one.
pub(crate) async fn install(env: &Env, reporter: &Reporter) -> Result<PathBuf> {
    if library(env).is_ok() || env.get(PATH_VARIABLE).is_some() {
        return library(env);
    }
    let wheel = WHEELS
        .iter()
        .find(|wheel| wheel.os == OS && wheel.arch == ARCH)
        .ok_or_else(|| install_by_hand("Microsoft has no package for this system"))?;
    let name = format!(
        "onnxruntime-{VERSION}-cp311-cp311-{}.whl",
        wheel.platform_tag
    );
    let url = format!("{PYPI_FILES}/{}/{name}", wheel.folder);
    let target = install_path(env)?;
    let wheel_file = target.with_file_name(&name);
    download(&url, &wheel_file, ZIP_MAGIC, reporter)
        .await
        .map_err(install_by_hand)?;
    let bytes = std::fs::read(&wheel_file).map_err(Error::file(&wheel_file))?;
    std::fs::remove_file(&wheel_file).map_err(Error::file(&wheel_file))?;
    os::write_atomically(&target, &wheel.unpack_library(bytes)?)?;
    Ok(target)
}

fn install_by_hand(why: impl Display) -> Error {
    Error::Missing(format!(
        "{why}. Install ONNX Runtime yourself, and set {PATH_VARIABLE} to its library"
    ))
}

impl Wheel {
    fn unpack_library(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if format!("{:x}", Sha256::digest(&bytes)) != self.sha256 {
            return Err(install_by_hand(
                "the package that was downloaded does not have Microsoft's checksum",
            ));
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(install_by_hand)?;
        let name = format!("onnxruntime/capi/{}", self.library);
        let mut file = archive.by_name(&name).map_err(install_by_hand)?;
        let mut library = Vec::new();
        file.read_to_end(&mut library).map_err(install_by_hand)?;
        Ok(library)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_with_another_checksum_is_refused() {
        let unpacked = super::WHEELS[0].unpack_library(b"PK other".to_vec());
        assert!(unpacked.unwrap_err().to_string().contains("checksum"));
    }
}
