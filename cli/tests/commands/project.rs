//! A folder of sources to run commands in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A whole program, which prints `ANSWER` as a kernel gives it.
pub const ANSWER: &str = r#"
#include <cstdio>
#ifndef ANSWER
#define ANSWER 42
#endif
__global__ void answer(int *out) { *out = ANSWER; }
int main() {
    int *device, host = 0;
    cudaMalloc(&device, sizeof host);
    answer<<<1, 1>>>(device);
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d\n", host);
}
"#;

pub struct Project(TempDir);

impl Project {
    /// Its path has a space and a letter outside ASCII, so that every test tries those.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::Builder::new().prefix("café ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command line, split as a shell would. Ported programs run on the reference device.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = match words[0].as_str() {
            "cuport" => Command::new(env!("CARGO_BIN_EXE_cuport")),
            program if program.contains('/') => Command::new(self.path(program)),
            program => Command::new(program),
        };
        command.args(&words[1..]).current_dir(&self.0).env("CUPORT_DEVICE", "reference");
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command
    }

    /// Runs a line that must succeed, and returns its standard output.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        succeeds(&mut self.command(line)).0
    }

    /// Runs a line that must fail, and returns its standard error.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        fails(&mut self.command(line))
    }
}

/// Without what Intel's driver says as it loads on a processor that it does not know.
fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).replace("SYCL CPU RT Warning: Unknown host CPU.\n", "")
}

/// Returns standard output and standard error.
#[track_caller]
pub fn succeeds(command: &mut Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(text);
    assert!(status.success(), "{command:?}: {status}\n{stdout}{stderr}");
    (stdout, stderr)
}

/// Requires the status 1, which a panic or a crash does not give. Returns standard error.
#[track_caller]
pub fn fails(command: &mut Command) -> String {
    ends_with(1, command).1
}

/// Requires a status, and returns standard output and standard error.
#[track_caller]
pub fn ends_with(status: i32, command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(text);
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

/// Requires the parts in the text, in order.
#[track_caller]
pub fn holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no `{part}` at its place in:\n{text}"))
            .1;
    }
}
