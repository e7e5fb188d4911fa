//! The command behind `cargo xtask fuzz`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use clap::Parser;
use cuport_fuzz::{Failure, Language, Oracle, Tools, shrink};

/// Compare random kernels on cuport's devices with another compiler's build of them
#[derive(Parser)]
#[command(name = "cargo xtask fuzz")]
struct Arguments {
    /// What the kernels are written in
    language: Language,
    /// The seed of the first kernel
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The devices
    #[arg(long, value_delimiter = ',', default_value = "reference:checked,opencl:pocl")]
    on: Vec<String>,
    /// What gives the right answer for CUDA C++
    #[arg(long, default_value = "host")]
    oracle: Oracle,
    /// The kernels in one program
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    batch: u64,
    /// The programs that are built and run side by side
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// Keep a failing kernel as it is
    #[arg(long)]
    no_shrink: bool,
    /// The `cuport` command, in place of this workspace's release build
    #[arg(long)]
    cuport: Option<PathBuf>,
    /// The same for the `.rlib` of the `cuport` crate
    #[arg(long)]
    library: Option<PathBuf>,
    /// Where programs are built, and failing kernels are kept
    #[arg(long, default_value = "target/fuzz")]
    folder: PathBuf,
}

fn main() -> Result<ExitCode> {
    let arguments = &Arguments::parse();
    let beside = std::env::current_exe()?.with_file_name("../cuport");
    let command = arguments.cuport.as_ref().unwrap_or(&beside);
    let library = &match (&arguments.library, arguments.language) {
        (Some(path), _) => path.clone(),
        (None, Language::Cuda) => PathBuf::new(),
        (None, _) => Tools::build_library(true)?,
    };
    let (next, failed) = (&AtomicU64::new(0), &AtomicU64::new(0));
    let work = |job: usize| -> Result<()> {
        let &Arguments { language, oracle, seed, count, batch, .. } = arguments;
        let folder = arguments.folder.join(format!("{}-{job}", language.extension()));
        let (command, library) = (command.clone(), library.clone());
        let tools = Tools { language, oracle, command, library, folder };
        loop {
            let first = next.fetch_add(batch, Relaxed);
            if first >= count {
                return Ok(());
            }
            let seeds = seed + first..seed + count.min(first + batch);
            let kernels = Vec::from_iter(seeds.clone().map(|it| language.kernel(it).to_string()));
            let failures = tools.compare(&kernels, &arguments.on)?;
            println!("seeds {seeds:?}: {} failures", failures.len());
            failed.fetch_add(failures.len() as u64, Relaxed);
            for failure in failures {
                keep(arguments, &tools, seeds.start + failure.kernel as u64, failure)?;
            }
        }
    };
    std::thread::scope(|scope| {
        let jobs =
            Vec::from_iter((0..arguments.jobs.max(1)).map(|job| scope.spawn(move || work(job))));
        jobs.into_iter().try_for_each(|job| job.join().expect("a job does not panic"))
    })?;
    let (count, failed) = (arguments.count, failed.load(Relaxed));
    println!("{count} kernels on {}: {failed} failures", arguments.on.join(" and "));
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Shrinks a failing kernel, and writes it in the form that `fuzz/found` holds.
fn keep(arguments: &Arguments, tools: &Tools, seed: u64, failure: Failure) -> Result<()> {
    println!("seed {seed} on {}: {}", failure.device, failure.cause);
    let (mut kernel, devices) = (tools.language.kernel(seed), [failure.device]);
    if !arguments.no_shrink {
        kernel =
            shrink(kernel, |all| Ok(tools.compare(all, &devices)?.first().map(|it| it.kernel)))?;
    }
    let path = arguments.folder.join(format!("{seed}.{}.in", tools.language.extension()));
    fs::write(&path, kernel.to_string())?;
    println!("the kernel is in {}", path.display());
    Ok(())
}
