//! Builds each CUDA program in `tests/programs` once, and runs it on every device.
//!
//! A program passes if it prints the line `PASS` and exits with 0. A line `// flags: ...` gives it
//! flags for `cuport cc`. The checker finds no error in it, unless it has a line `// racy:`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use cudarc::nvrtc;
use cuport::{Device, DeviceKind};
use libtest_mimic::{Arguments, Failed, Trial};

/// A program that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(600);
/// The programs with barriers or atomics, which an FPGA also runs as loops of one work-item.
const SERIAL: [&str; 6] =
    ["address_spaces", "atomics", "barriers", "library_atomics", "lockstep", "warps"];

struct Program {
    name: String,
    source: PathBuf,
    built: OnceLock<Result<PathBuf, Failed>>,
}

fn main() -> ExitCode {
    let required = std::env::var("CUPORT_TEST_DEVICES").unwrap_or_default();
    let required: Vec<_> =
        required.split(',').map(str::trim).filter(|spec| !spec.is_empty()).collect();
    let (programs, mut trials) = (programs(), Vec::new());
    // Device by device, so that no thread waits for another's build.
    for spec in devices(&required) {
        for program in &programs {
            let (program, spec) = (program.clone(), spec.clone());
            trials.push(Trial::test(format!("{} on {spec}", program.name), move || {
                program.run(&spec, false)
            }));
        }
        let is_fpga = Device::open(&spec).is_ok_and(|device| device.info().fpga);
        for program in programs.iter().filter(|it| is_fpga && SERIAL.contains(&&*it.name)) {
            let (program, spec) = (program.clone(), spec.clone());
            trials.push(Trial::test(format!("{} serially on {spec}", program.name), move || {
                program.run(&spec, true)
            }));
        }
    }
    for program in programs.iter().filter(|_| std::env::var_os("CUPORT_DEVICE").is_none()).cloned()
    {
        trials.push(Trial::test(format!("{} under the checker", program.name), move || {
            let outcome = program.run("reference:checked", false);
            if !fs::read(&program.source)?.windows(8).any(|it| it == b"// racy:") {
                return outcome;
            }
            let text = outcome
                .err()
                .and_then(|fault| Some(fault.message()?.to_owned()))
                .unwrap_or_default();
            if text.contains("error: data race") && text.contains("\nPASS") {
                Ok(())
            } else {
                Err(text.into())
            }
        }));
    }
    for program in programs.into_iter().filter(|_| required.contains(&"nvrtc")) {
        trials.push(Trial::test(format!("{} through nvrtc", program.name), move || {
            program.through_nvrtc()
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn programs() -> Vec<Arc<Program>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests/programs");
    let mut sources: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cu"));
    sources.sort();
    assert!(!sources.is_empty());
    let program = |source: PathBuf| {
        let name = source.file_stem().unwrap().to_string_lossy().into();
        Arc::new(Program { name, source, built: OnceLock::new() })
    };
    sources.into_iter().map(program).collect()
}

/// The device that is named, or else those that are required and those that are present.
fn devices(required: &[&str]) -> Vec<String> {
    if let Some(spec) = std::env::var("CUPORT_DEVICE").ok().filter(|spec| !spec.is_empty()) {
        return vec![spec];
    }
    let mut specs: Vec<_> =
        required.iter().filter(|&&spec| spec != "nvrtc").map(|&spec| spec.to_owned()).collect();
    let covered: Vec<_> = specs
        .iter()
        .flat_map(|spec| Device::open(spec))
        .map(|device| device.info().selector.clone())
        .collect();
    let present =
        Device::list().devices.into_iter().filter(|device| device.kind != DeviceKind::Emulator);
    specs.extend(
        present.map(|device| device.selector).filter(|selector| !covered.contains(selector)),
    );
    specs
}

impl Program {
    fn run(&self, device: &str, is_serial: bool) -> Result<(), Failed> {
        let program = self.built.get_or_init(|| self.make("cc", "out", &["-O1"])).clone()?;
        let mut command = Command::new(program);
        command.env("CUPORT_DEVICE", device).envs(is_serial.then_some(("CUPORT_SERIAL", "1")));
        let may_refuse = !is_serial && !Device::open(device)?.info().atomics_64;
        let output = match finish(&mut command) {
            Err(fault) if may_refuse && fault.message().is_some_and(is_refusal) => return Ok(()),
            outcome => outcome?,
        };
        match output.lines().any(|line| line == "PASS") {
            true => Ok(()),
            false => Err(format!("it did not print PASS:\n{output}").into()),
        }
    }

    fn through_nvrtc(&self) -> Result<(), Failed> {
        let source = fs::read_to_string(self.make("translate", "cuda.cu", &["--to", "cuda"])?)?;
        let options = nvrtc::CompileOptions { arch: Some("compute_90"), ..Default::default() };
        match nvrtc::compile_ptx_with_opts(source, options) {
            Err(nvrtc::CompileError::CompileError { log, .. }) => Err(log.to_string_lossy().into()),
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// Runs a command of cuport on the source, and returns the path of its output.
    fn make(&self, command: &str, extension: &str, flags: &[&str]) -> Result<PathBuf, Failed> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs");
        fs::create_dir_all(&folder)?;
        let output = folder.join(&self.name).with_extension(extension);
        let text = String::from_utf8_lossy(&fs::read(&self.source)?).into_owned();
        let own = text.lines().find_map(|line| line.strip_prefix("// flags:")).unwrap_or_default();
        let mut cuport = Command::new(env!("CARGO_BIN_EXE_cuport"));
        cuport.env("XDG_CACHE_HOME", folder.with_file_name("cache"));
        cuport.arg(command).arg(&self.source).args(flags).args(own.split_whitespace());
        finish(cuport.arg("-o").arg(&output))?;
        Ok(output)
    }
}

/// Whether 64-bit atomics are all that cuport complains of.
fn is_refusal(output: &str) -> bool {
    let mut errors = output.lines().filter(|line| line.starts_with("cuport: ")).peekable();
    errors.peek().is_some() && errors.all(|line| line.contains("uses 64-bit atomics"))
}

/// Runs a command that must succeed, and returns all that it wrote.
fn finish(command: &mut Command) -> Result<String, Failed> {
    let log = tempfile::NamedTempFile::new()?;
    let file = File::options().append(true).open(&log)?;
    let mut child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
    child.kill()?;
    let (status, text) = (child.wait()?, String::from_utf8_lossy(&fs::read(&log)?).into_owned());
    if status.success() { Ok(text) } else { Err(format!("{command:?}\n{status}\n{text}").into()) }
}
