//! `manifest.toml`. Every release must read each version of it that an earlier one wrote.

use cuport_compiler::fpga::{Fingerprint, Interface, digest};
use serde::{Deserialize, Serialize};

/// The version of the format.
const VERSION: i64 = 1;
/// What stands in the place of the checksum while that is computed.
const NO_CHECKSUM: &str = "none";

/// What a bundle holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    cuport_bundle_version: i64,
    /// The digest of this text without its white space.
    checksum: String,
    /// The release that wrote it.
    pub made_by: String,
    /// The stem of its files' names.
    pub name: String,
    /// The digest of the source without its comments, and of `banks`.
    pub design: String,
    /// Whether its buffers may be put in banks, as it is compiled without interleaving.
    pub banks: bool,
    /// The digest of all that the source was made from.
    pub inputs: String,
    /// In the order of the source.
    pub kernels: Vec<Listed>,
}

/// One kernel of a bundle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    /// The user's name for it.
    pub name: String,
    /// What it was made from.
    pub fingerprint: Fingerprint,
    /// Whether it has its checks.
    pub checked: bool,
    /// Whether memory that it writes may overlap another argument.
    pub aliased: bool,
    /// How it is launched.
    pub interface: Interface,
}

fn checksum(text: &str) -> String {
    digest(text.split_whitespace().collect::<String>().as_bytes())
}

impl Manifest {
    /// The file's name in a bundle.
    pub const FILE: &str = "manifest.toml";

    pub(super) fn new(
        name: String,
        design: String,
        banks: bool,
        inputs: String,
        kernels: Vec<Listed>,
    ) -> Self {
        let (checksum, made_by) = (NO_CHECKSUM.into(), env!("CARGO_PKG_VERSION").into());
        Self {
            cuport_bundle_version: VERSION,
            checksum,
            made_by,
            name,
            design,
            banks,
            inputs,
            kernels,
        }
    }

    pub(super) fn to_text(&self) -> String {
        let text = toml::to_string(self).unwrap_or_default();
        text.replacen(NO_CHECKSUM, &checksum(&text), 1)
    }

    /// Reads it. An error completes a sentence that starts with the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("is damaged ({cause}); restore it, or make the bundle again")
        };
        let text = text.trim_start_matches('\u{feff}');
        let value: toml::Table = toml::from_str(text).map_err(|it| damaged(&it.message()))?;
        match value.get("cuport_bundle_version").and_then(toml::Value::as_integer) {
            Some(VERSION) => {}
            Some(version) => {
                return Err(format!(
                    "has format {version}, and this release reads format {VERSION}; update cuport"
                ));
            }
            None => return Err("is not the manifest of a bundle".to_owned()),
        }
        let manifest: Self =
            value.try_into().map_err(|it: toml::de::Error| damaged(&it.message()))?;
        if checksum(&text.replacen(&manifest.checksum, NO_CHECKSUM, 1)) != manifest.checksum {
            return Err(damaged(&"its checksum is wrong"));
        }
        if manifest.name.contains(['/', '\\']) {
            return Err(damaged(&"its name is a path"));
        }
        Ok(manifest)
    }

    /// The name of its source file.
    pub fn source_file(&self) -> String {
        format!("{}.cl", self.name)
    }

    /// The name of its binary for a board, or of that for the emulator.
    pub fn binary_file(&self, is_board: bool) -> String {
        format!("{}{}.aocx", self.name, if is_board { "" } else { ".emulator" })
    }
}
