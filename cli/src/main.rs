//! The `cuport` command.

mod devices;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Run kernels on CUDA and OpenCL devices
#[derive(Parser)]
#[command(name = "cuport", version)]
enum Command {
    /// List every device and its capabilities, and say what to install for a missing back end
    Devices {
        /// Write JSON
        #[arg(long)]
        json: bool,
    },
}

fn main() -> ExitCode {
    let out = &mut io::stdout().lock();
    let outcome = match Command::parse() {
        Command::Devices { json: false } => devices::write_text(out, &cuport::Device::list()),
        Command::Devices { json: true } => devices::write_json(out, &cuport::Device::list()),
    };
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
