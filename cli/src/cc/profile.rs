//! What nvcc says of itself, in the forms that CMake and other build tools read.

use std::io::{self, Write};

use super::{Build, CUDA_VERSION, Language};
use crate::bundle::STAMP;
use crate::finding::show;

/// For `--version`.
pub fn write_version(out: &mut impl Write) -> io::Result<()> {
    let ((major, minor), own) = (CUDA_VERSION, env!("CARGO_PKG_VERSION"));
    writeln!(out, "nvcc: cuport {own}, which builds CUDA programs for OpenCL")?;
    // CMake knows nvcc by the end of this line, and the version by the next.
    writeln!(out, "It is not NVIDIA's, and stands in for nvcc: NVIDIA (R) Cuda compiler driver")?;
    writeln!(out, "Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.0")
}

impl Build<'_> {
    /// For `-v` in a toolkit: its folders, the architecture, and how the host compiler links.
    ///
    /// CMake takes the last command that holds the text of `LIBRARIES` for its own links. It
    /// cannot read one that comes first.
    pub(super) fn show_profile(self) {
        if !self.session.carried(STAMP).exists() {
            return;
        }
        let flag = |flag: &str, folder: &str| {
            quoted(&format!("{flag}{}", self.session.carried(folder).display()))
        };
        let top = self.session.carried("");
        let libraries = [flag("-L", "lib64/stubs"), flag("-L", "lib64")].join(" ");
        let mut lines = vec![
            format!("TOP={}", top.components().as_path().display()),
            format!("INCLUDES={}", flag("-I", "include")),
            format!("LIBRARIES={libraries}"),
            format!("CUDAFLAGS=-arch compute_{}", self.architecture()),
        ];
        if let Ok(driver) = self.driver(Language::Cpp) {
            let driver = quoted(&driver.get_program().to_string_lossy());
            lines.push("# Without nvcc, objects link like this:".into());
            lines.push(format!("{driver} OBJECTS {libraries} -lcudart_static"));
        }
        show(lines.iter().map(|line| format!("#$ {line}\n")).collect::<String>().as_bytes());
    }
}

/// In double quotes, which are the ones that CMake reads everywhere.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}
