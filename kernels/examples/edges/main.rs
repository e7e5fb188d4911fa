//! Finds the edges of a picture on every device, and checks that all give the same bytes.

mod kernels;
mod picture;
mod pipeline;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use cuport::{Device, DeviceInfo, DeviceKind, Target};
use image::RgbaImage;

/// The reference device is an interpreter, so it sits out larger pictures if there is another.
const MAX_INTERPRETED_PIXELS: usize = 1 << 20;

/// Finds the edges of a picture on every device, or on the one that CUPORT_DEVICE names.
#[derive(Parser)]
#[command(name = "edges")]
struct Options {
    /// A PNG or a JPEG. Without it, a picture is generated
    image: Option<PathBuf>,
    /// Where to write the edges, as a PNG
    #[arg(default_value = "edges.png")]
    output: PathBuf,
    /// Print the kernels in this language instead
    #[arg(long, value_name = "LANGUAGE", conflicts_with = "image")]
    source: Option<Language>,
    /// Leave the checks out of what --source prints
    #[arg(long, requires = "source")]
    unchecked: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Cuda,
    Opencl,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match options.source {
        Some(Language::Cuda) => print_sources(Target::Cuda, options.unchecked),
        Some(Language::Opencl) => print_sources(Target::OpenCl, options.unchecked),
        None => compare_devices(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn print_sources(target: Target, unchecked: bool) -> Result<()> {
    for (_, with_checks, without) in pipeline::SOURCES {
        println!("{}", if unchecked { without(target)? } else { with_checks(target)? });
    }
    Ok(())
}

fn compare_devices(options: &Options) -> Result<()> {
    let picture =
        options.image.as_deref().map_or_else(|| Ok(picture::draw(480, 320)), picture::read)?;
    if let (Some(image), Ok(output)) = (&options.image, options.output.canonicalize()) {
        ensure!(
            image.canonicalize()? != output,
            "the edges would replace {}; name another output after it",
            image.display()
        );
    }
    let (width, height) = picture.dimensions();
    println!(
        "{width} x {height} pixels; each time covers the upload, six kernels and the download"
    );

    let (mut first, mut faults) = (None::<Vec<u8>>, 0);
    let devices = devices()?;
    for device in &devices {
        let is_too_slow =
            device.kind == DeviceKind::Reference && picture.len() / 4 > MAX_INTERPRETED_PIXELS;
        if is_too_slow && first.is_some() {
            println!("{:>12}  {:<14} {device}", "-", "skipped: slow");
            continue;
        }
        match time_on(&device.selector, &picture) {
            Ok((edges, time)) => {
                let differences = first
                    .as_ref()
                    .map(|first| first.iter().zip(&edges).filter(|(a, b)| a != b).count());
                let verdict = match differences {
                    None => "first".to_owned(),
                    Some(0) => "matches".to_owned(),
                    Some(count) => format!("{count} DIFFER"),
                };
                println!("{:>9.2} ms  {verdict:<14} {device}", time.as_secs_f64() * 1e3);
                faults += usize::from(differences.is_some_and(|count| count > 0));
                first.get_or_insert(edges);
            }
            Err(error) => {
                println!("{:>12}  {:<14} {device}: {error}", "-", "FAILED");
                faults += 1;
            }
        }
    }

    picture::write(&options.output, width, height, &first.context("no device found the edges")?)?;
    println!("wrote {}", options.output.display());
    ensure!(faults == 0, "{faults} of {} devices failed or disagreed", devices.len());
    Ok(())
}

fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(match std::env::var_os("CUPORT_DEVICE").filter(|name| !name.is_empty()) {
        Some(_) => vec![Device::open_default()?.info().clone()],
        None => Device::list()
            .devices
            .into_iter()
            .filter(|info| info.kind != DeviceKind::Emulator)
            .collect(),
    })
}

fn time_on(selector: &str, picture: &RgbaImage) -> cuport::Result<(Vec<u8>, Duration)> {
    let device = Device::open(selector)?;
    let stream = device.stream()?;
    // A first run compiles the kernels. Some drivers compile again for a grid of another size.
    if device.info().kind != DeviceKind::Reference {
        pipeline::find_edges(&stream, picture)?;
    }
    let start = Instant::now();
    Ok((pipeline::find_edges(&stream, picture)?, start.elapsed()))
}
