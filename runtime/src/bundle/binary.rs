//! Telling a whole binary from a damaged one, before a driver sees it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cuport_compiler::fpga::digest;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

/// What `cuport fpga` writes beside a binary whose compile it has run. It is part of the format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    /// That of the manifest that it was compiled for.
    pub design: String,
    /// The compiler's arguments.
    pub arguments: Vec<String>,
    /// Its size.
    pub bytes: usize,
    /// Its digest.
    pub digest: String,
}

impl Seal {
    /// That of some bytes.
    pub fn of(binary: &[u8], design: &str, arguments: &[String]) -> Self {
        let (design, arguments) = (design.to_owned(), arguments.to_vec());
        Self { design, arguments, bytes: binary.len(), digest: digest(binary) }
    }

    /// Where a binary's is.
    pub fn path(binary: &Path) -> PathBuf {
        binary.with_extension("seal")
    }

    /// The one beside a binary, if there is one that can be read.
    pub fn read(binary: &Path) -> Option<Self> {
        toml::from_slice(&read_file(&Self::path(binary)).ok()?).ok()
    }
}

/// Reads a file, but not a pipe or a device, which might never end.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)?.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("it is not a file")),
    }
}

/// What is wrong with a binary. A seal for another design is left from before a compile by hand.
pub(super) fn fault(binary: &[u8], seal: Option<Seal>, design: &str) -> Option<String> {
    let (bytes, seal) = (binary.len(), seal.filter(|seal| seal.design == design));
    let is_whole = |file: object::File<'_>| file.sections().all(|section| section.data().is_ok());
    match seal {
        Some(seal) if seal.digest == digest(binary) => None,
        Some(seal) if bytes < seal.bytes && !object::File::parse(binary).is_ok_and(is_whole) => {
            Some(format!("is truncated: it has {bytes} of its {} bytes", seal.bytes))
        }
        Some(_) => Some(
            "differs from what was compiled; if you have compiled it again yourself, delete the `.seal` \
             file beside it"
                .to_owned(),
        ),
        None if object::File::parse(binary).is_ok_and(is_whole) => None,
        None => Some(format!("is truncated or is no binary: its {bytes} bytes are not a whole ELF file")),
    }
}
