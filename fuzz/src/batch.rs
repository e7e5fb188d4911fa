//! Building some kernels as one program, and comparing its runs with the oracle's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::Language;

/// How long a program may take for each of its kernels.
const SECONDS_PER_KERNEL: usize = 20;

/// What says the right answer for CUDA C++. For Rust, that is always rustc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Oracle {
    /// g++, with the threads played on the host.
    Host,
    /// nvcc, on a GPU of NVIDIA's.
    Nvcc,
}

/// What builds and runs programs.
pub struct Tools {
    /// What the kernels are written in.
    pub language: Language,
    /// What they are compared with.
    pub oracle: Oracle,
    /// The `cuport` command. Kernels in Rust need none.
    pub command: PathBuf,
    /// The `.rlib` of the `cuport` crate. Kernels that stay CUDA need none.
    pub library: PathBuf,
    /// Where programs are built.
    pub folder: PathBuf,
}

/// A kernel that did not give the oracle's answer.
#[derive(Debug)]
pub struct Failure {
    /// Its position in the batch.
    pub kernel: usize,
    /// Where it ran.
    pub device: String,
    /// What it gave instead.
    pub cause: String,
}

/// A kernel's digest, or what the program said as it ended.
type Outcome = Result<String, String>;

impl Tools {
    /// Has cargo build the `cuport` crate, and returns its `.rlib`.
    pub fn build_library(is_release: bool) -> Result<PathBuf> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        cargo.args(["build", "--quiet", "-p", "cuport", "--message-format=json"]);
        let lines = run(cargo.args(is_release.then_some("--release")))?;
        let messages = lines.lines().filter_map(|line| serde_json::from_str(line).ok());
        let mut own = messages.filter(|it: &serde_json::Value| it["target"]["name"] == "cuport");
        let library = own.find_map(|it| Some(it["filenames"][0].as_str()?.into()));
        library.context("cargo names no library")
    }

    /// Runs kernels on each device. It fails only if the oracle does, which is the fuzzer's fault.
    pub fn compare(&self, kernels: &[String], devices: &[String]) -> Result<Vec<Failure>> {
        let is_rust = self.language == Language::Rust;
        let source = self.folder.join(if is_rust { "main.rs" } else { "main.cu" });
        fs::create_dir_all(&self.folder)?;
        fs::write(&source, self.language.program(kernels))?;
        let [oracle, ours] = ["oracle", "ours"].map(|name| self.folder.join(name));
        run(self.oracle_build()?.arg(&source).arg("-o").arg(&oracle))?;
        let mut expected = Vec::new();
        for outcome in self.outcomes(&oracle, kernels.len(), "")? {
            expected.push(outcome.map_err(anyhow::Error::msg).context("the oracle failed")?);
        }

        let mut failures = Vec::new();
        if let Err(error) = self.build(kernels, &source, &ours) {
            if kernels.len() == 1 {
                let (device, cause) = (devices[0].clone(), error.to_string());
                return Ok(vec![Failure { kernel: 0, device, cause }]);
            }
            let (first, second) = kernels.split_at(kernels.len() / 2);
            failures = self.compare(first, devices)?;
            let moved = |it: Failure| Failure { kernel: first.len() + it.kernel, ..it };
            failures.extend(self.compare(second, devices)?.into_iter().map(moved));
            return Ok(failures);
        }
        for device in devices {
            let outcomes = self.outcomes(&ours, kernels.len(), device)?;
            for (kernel, (outcome, wanted)) in outcomes.into_iter().zip(&expected).enumerate() {
                let cause = match outcome {
                    Ok(digest) if digest == *wanted => continue,
                    Ok(_) => "its results differ from the oracle's".to_owned(),
                    Err(text) => text,
                };
                failures.push(Failure { kernel, device: device.clone(), cause });
            }
        }
        Ok(failures)
    }

    fn oracle_build(&self) -> Result<Command> {
        let mut command;
        match (self.language, self.oracle) {
            (Language::Rust, _) => {
                fs::write(self.folder.join("host.rs"), include_str!("../harness/host.rs.in"))?;
                command = rustc();
                command.args(["--cfg", "oracle"]);
            }
            (_, Oracle::Host) => {
                let header = self.folder.join("host.h");
                fs::write(&header, include_str!("../harness/host.h"))?;
                command = Command::new("g++");
                // The sanitiser vouches that nothing is undefined.
                command.args([
                    "-fsanitize=undefined",
                    "-fno-sanitize-recover",
                    "-ffp-contract=off",
                ]);
                command.args(["-w", "-xc++", "-include"]).arg(header);
            }
            (_, Oracle::Nvcc) => {
                command = Command::new("nvcc");
                command.args(["-w", "-arch=native", "-fmad=false"]);
            }
        }
        Ok(command)
    }

    fn build(&self, kernels: &[String], source: &Path, program: &Path) -> Result<String> {
        let (mut cuport, mut rustc) = (Command::new(&self.command), rustc());
        rustc.arg("--extern").arg(format!("cuport={}", self.library.display()));
        rustc.arg("-L").arg(self.library.with_file_name("deps")).arg("-o").arg(program);
        match self.language {
            Language::Cuda => {
                run(cuport.args(["cc", "-w", "-fmad=false", "-o"]).arg(program).arg(source))
            }
            Language::Rust => run(rustc.arg(source)),
            Language::Translated => {
                let [module, main] = ["kernels.rs", "main.rs"].map(|name| self.folder.join(name));
                run(cuport.args(["translate", "-w", "--to=rust", "-o"]).arg(module).arg(source))?;
                fs::write(&main, crate::launcher(kernels))?;
                run(rustc.arg(main))
            }
        }
    }

    /// Runs every kernel of a program, which starts again after one that ends it.
    fn outcomes(&self, program: &Path, count: usize, device: &str) -> Result<Vec<Outcome>> {
        let mut all = Vec::new();
        while all.len() < count {
            let mut command = Command::new("timeout");
            command.arg((SECONDS_PER_KERNEL * count).to_string()).arg(program);
            command.arg(all.len().to_string()).env("CUPORT_DEVICE", device);
            // No kernel comes twice, so caches would only fill the disk.
            command.env("CUPORT_KERNEL_CACHE", "off").env("POCL_KERNEL_CACHE", "0");
            let output = command.output().context("cannot run `timeout`")?;
            let text = String::from_utf8_lossy(&output.stdout);
            all.extend(text.lines().map(|line| Ok(line.to_owned())));
            if !output.status.success() {
                let errors = String::from_utf8_lossy(&output.stderr);
                let fault = Err(format!("{}: {}", output.status, errors.trim()));
                // The checker lets a program run to its end, and names the kernels.
                let named = Vec::from_iter((0..all.len()).filter(|at| {
                    errors
                        .lines()
                        .any(|it| it.contains("error: ") && it.ends_with(&format!("`k{at}`")))
                }));
                named.iter().for_each(|&at| all[at] = fault.clone());
                if named.is_empty() || all.len() < count {
                    all.truncate(count - 1);
                    all.push(fault);
                }
            } else if all.len() != count {
                bail!("{} printed {} lines for {count} kernels", program.display(), all.len());
            }
        }
        Ok(all)
    }
}

fn rustc() -> Command {
    let mut command = Command::new("rustc");
    command.args(["--edition=2024", "-Coverflow-checks=off", "-Cstrip=symbols"]);
    command
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
