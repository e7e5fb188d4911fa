//! Sets up a machine, then runs cuport's tests, demo and benchmarks.

// Depending on the runtime would mean building it before anything is installed.
#[path = "../../runtime/src/cache/folder.rs"]
mod folder;
mod linux;
mod mpi;
mod process;
mod python;
mod setup;

use std::ffi::OsString;
use std::process::ExitCode;

use process::{cargo, run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const CUBECL_MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../bench/cubecl/Cargo.toml");
const CUDA_EXAMPLE: &str = "cli/examples/histogram.cu";

/// Tests and benchmarks neither read the user's tuning file nor write it.
const TUNING: &str = "CUPORT_TUNING";

const USAGE: &str = "\
Usage: cargo xtask COMMAND

Commands:
  demo [IMAGE]           Find the edges of a picture on every device, and port a CUDA program
  test [ARGS]            Check formatting and lints, then run `cargo test ARGS` on every device
  python                 Check the Python package and test its wheel, as `test` does last
  bench [NAME] [--json]  Compare with nvcc, cuBLAS, CUB, CLBlast, CubeCL and Oclgrind
  fuzz LANGUAGE [ARGS]   Compare random kernels with another compiler's; see `fuzz --help`
  setup                  Install clang, the test devices and NVRTC, as `test` does first
  env                    Print the `export` lines that expose what is installed";

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    let command = args.next().unwrap_or_default();
    let args: Vec<_> = args.collect();
    let outcome = match (command.to_str(), args.len()) {
        (Some("demo"), _) => demo(&args),
        (Some("test"), _) => test(&args),
        (Some("bench"), _) => bench(&args),
        (Some("fuzz"), _) => fuzz(&args),
        (Some("python"), 0) => setup::install_for_tests().and_then(|()| python::test()),
        (Some("setup"), 0) => setup::install_for_tests(),
        (Some("env"), 0) => env(),
        (Some("help" | "--help" | "-h"), _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn demo(args: &[OsString]) -> Result {
    let variables = setup::install_for_demo();
    let example = ["run", "--release", "-p", "cuport-kernels", "--example", "edges", "--"];
    run(cargo(&example).args(args).envs(variables.clone()))?;

    if let Err(error) = setup::install_compilers() {
        eprintln!("warning: {error}; so the demo ports no CUDA program");
        return Ok(());
    }
    let cuport = |args: &[&str]| {
        let mut command = cargo(&["run", "--release", "-p", "cuport-cli", "--"]);
        run(command.args(args).current_dir(WORKSPACE).envs(variables.clone()))
    };
    eprintln!("\nThe kernel of a CUDA program, as OpenCL C:");
    cuport(&["translate", CUDA_EXAMPLE, "--to", "opencl"])?;
    eprintln!("\nThe same program, built unchanged and run:");
    cuport(&["run", CUDA_EXAMPLE])
}

fn test(args: &[OsString]) -> Result {
    setup::install_for_tests()?;
    run(&mut cargo(&["fmt", "--all", "--check"]))?;
    run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(&mut cargo(&[
        "clippy",
        "--workspace",
        "--all-targets",
        mpi::FEATURE,
        "--",
        "-D",
        "warnings",
    ]))?;

    let cubecl = ["--manifest-path", CUBECL_MANIFEST];
    run(cargo(&["fmt", "--check"]).args(cubecl))?;
    run(cargo(&["clippy", "--locked", "--all-targets"])
        .args(cubecl)
        .args(["--", "-D", "warnings"]))?;

    let mut test = cargo(&["test"]);
    let names_package = |arg: &OsString| arg == "-p" || arg == "--package";
    if !args.iter().any(names_package) {
        test.args(["--workspace", mpi::FEATURE]);
    }
    run(test.args(args).envs(setup::variables()?).env(TUNING, "off"))?;
    if args.is_empty() { python::test() } else { Ok(()) }
}

fn bench(args: &[OsString]) -> Result {
    // The benchmarks of the runtime port a CUDA program.
    setup::install_compilers()?;
    setup::install_oclgrind().unwrap_or_else(|error| eprintln!("warning: {error}"));
    setup::install_clblast().unwrap_or_else(|error| eprintln!("warning: {error}"));
    run(&mut cargo(&["build", "--release", "-p", "cuport-cli"]))?;
    let bench = ["run", "--release", "-p", "cuport-bench", "--example", "bench", "--"];
    run(cargo(&bench).args(args).envs(setup::variables()?).env(TUNING, "off"))
}

fn fuzz(args: &[OsString]) -> Result {
    setup::install_for_tests()?;
    run(&mut cargo(&["build", "--release", "-p", "cuport-cli"]))?;
    let fuzz = ["run", "--release", "-p", "cuport-fuzz", "--example", "fuzz", "--"];
    run(cargo(&fuzz).args(args).envs(setup::variables()?))
}

fn env() -> Result {
    for (name, value) in setup::variables()? {
        // Cargo has added its own folders to this list, so let the shell supply the rest of it.
        let (kept, value) = match std::env::split_paths(&value).last() {
            Some(ours) if name == linux::LIBRARY_PATH => {
                (format!("\"${{{name}:+${name}:}}\""), ours.into())
            }
            _ => (String::new(), value),
        };
        println!("export {name}={kept}'{}'", value.to_string_lossy().replace('\'', r"'\''"));
    }
    Ok(())
}
