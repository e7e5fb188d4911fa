//! Telling a whole binary from a damaged one, before a driver sees it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cuport_compiler::fpga::digest;
use serde::{Deserialize, Serialize};

use crate::backend::word_of;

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
    match seal {
        Some(seal) if seal.digest == digest(binary) => None,
        Some(seal) if bytes < seal.bytes && !is_whole(binary) => {
            Some(format!("is truncated: it has {bytes} of its {} bytes", seal.bytes))
        }
        Some(_) => Some(
            "differs from what was compiled; if you have compiled it again yourself, delete the `.seal` \
             file beside it"
                .to_owned(),
        ),
        None if is_whole(binary) => None,
        None => Some(format!("is truncated or is no binary: its {bytes} bytes are not a whole ELF file")),
    }
}

/// Whether it is an ELF file with all of its sections. A board's has 32 bits, and the emulator's has
/// 64 and a version that readers of ELF refuse.
fn is_whole(file: &[u8]) -> bool {
    let number = |at: u64, size: u64| {
        file.get(usize::try_from(at).ok()?..)?.get(..size as usize).map(word_of)
    };
    let has_sections = || {
        let word = match file.strip_prefix(b"\x7fELF")?.first()? {
            1 => 4,
            2 => 8,
            _ => return None,
        };
        let table = number(24 + 2 * word, word)?;
        let (step, count) = (number(34 + 3 * word, 2)?, number(36 + 3 * word, 2)?);
        let fits = |end: Option<u64>| end.filter(|&end| end <= file.len() as u64 && count > 0);
        fits(table.checked_add(step * count))?;
        (0..count).map(|at| table + at * step).try_for_each(|header| {
            const NO_BITS: u64 = 8;
            let (start, size) =
                (number(header + 8 + 2 * word, word)?, number(header + 8 + 3 * word, word)?);
            let size = if number(header + 4, 4)? == NO_BITS { 0 } else { size };
            fits(start.checked_add(size)).map(drop)
        })
    };
    has_sections().is_some()
}

#[test]
fn a_file_of_32_bits_is_whole_only_with_its_last_byte() {
    let mut file = [0; 52 + 40 + 9];
    file[..5].copy_from_slice(b"\x7fELF\x01");
    // One section header follows the file's, and nine bytes follow that.
    for (at, value) in [(32, 52), (46, 40), (48, 1), (52 + 16, 92), (52 + 20, 9)] {
        file[at] = value;
    }
    assert!(is_whole(&file) && (0..file.len()).all(|len| !is_whole(&file[..len])));
}
