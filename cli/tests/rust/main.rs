//! Round trips through `cuport translate --to rust`.
//!
//! Each `.rs` file here is the translation of the `.cu` file of its name. So rustc, rustfmt and clippy
//! read it, and its kernels are compared with the originals. `INSTA_UPDATE=always` writes it again.

mod classes;
#[allow(clippy::manual_swap, reason = "the original swaps through a third variable")]
mod memory;
mod numbers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use cuport::prelude::*;

/// These are as in `harness.h`.
const THREADS: usize = 64;
const COUNT: usize = 128;
const OUTPUTS: usize = COUNT * 32;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rust")
}

fn cuport(args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuport"));
    command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.env("CUPORT_DEVICE", "reference").current_dir(folder()).args(args).output().unwrap()
}

fn succeeds(args: &[&str]) -> Vec<u8> {
    let Output { status, stdout, stderr } = cuport(args);
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    stdout
}

fn is_as_recorded(name: &str) {
    let source = succeeds(&["translate", &format!("{name}.cu"), "--to", "rust"]);
    let (source, path) = (String::from_utf8(source).unwrap(), folder().join(format!("{name}.rs")));
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, &source).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    let difference = source.lines().zip(recorded.lines()).find(|(new, old)| new != old);
    assert!(source == recorded, "{name}.rs has changed: {difference:#?}");
}

/// The bits that each kernel of a file writes, as CUDA.
fn originals(name: &str) -> Vec<Vec<u32>> {
    let bytes = succeeds(&["run", &format!("{name}.cu"), "-fmad=false"]);
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    words.chunks(2 * OUTPUTS).map(Vec::from).collect()
}

type Inputs<'a> = (&'a Buffer<i32>, &'a Buffer<f32>);
type Outputs<'a> = (&'a mut Buffer<i32>, &'a mut Buffer<f32>);

fn agrees(
    stream: &Stream,
    original: &[u32],
    launch: impl FnOnce(Grid, Inputs, Outputs) -> cuport::Result<()>,
) -> cuport::Result<()> {
    let ints = (0..COUNT as u32).map(|i| (i + 1).wrapping_mul(2654435761) as i32 >> (i % 29));
    let floats: Vec<_> = ints.clone().map(|value| (value % 4001) as f32 / 7.0).collect();
    let inputs = (&stream.upload(&ints.collect::<Vec<_>>())?, &stream.upload(&floats)?);
    let (mut ints, mut floats) = (stream.zeros(OUTPUTS)?, stream.zeros(OUTPUTS)?);
    launch(Grid::new(COUNT / THREADS, THREADS), inputs, (&mut ints, &mut floats))?;

    let ints = stream.download(&ints)?.into_iter().map(i32::cast_unsigned);
    let bits: Vec<_> =
        ints.chain(stream.download(&floats)?.into_iter().map(f32::to_bits)).collect();
    assert!(original.iter().filter(|&&word| word != 0).count() >= COUNT, "the original did little");
    let wrong = (0..bits.len()).find(|&at| bits[at] != original[at]);
    assert_eq!(
        wrong.map(|at| (at / OUTPUTS, at % OUTPUTS / 32, at % 32, bits[at], original[at])),
        None
    );
    Ok(())
}

/// Takes the kernels of each file in the order of its `MAIN`, with any further arguments.
macro_rules! round_trips {
    ($($file:ident: $($kernel:ident($($extra:expr)?))*;)*) => {
        mod round_trips {$(
            mod $file {
                use crate::*;

                static ORIGINALS: LazyLock<Vec<Vec<u32>>> = LazyLock::new(|| originals(stringify!($file)));
                const KERNELS: &[&str] = &[$(stringify!($kernel)),*];

                #[test]
                fn is_recorded() {
                    is_as_recorded(stringify!($file));
                    assert_eq!(ORIGINALS.len(), KERNELS.len());
                }

                $(#[dual_test]
                fn $kernel(stream: &Stream) -> cuport::Result<()> {
                    let position = KERNELS.iter().position(|name| *name == stringify!($kernel));
                    agrees(stream, &ORIGINALS[position.unwrap()], |grid, (a, b), (c, d)| {
                        crate::$file::$kernel::launch(stream, grid, a, b, c, d, COUNT as i32, $($extra)?)
                    })
                })*
            }
        )*}
    };
}

round_trips! {
    numbers: conversions() intrinsics() control();
    classes: objects();
    memory: pointers() tiles() together(SharedLen(2 * THREADS));
}
