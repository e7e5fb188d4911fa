//! A program for the tests of `cuport fpga` to bundle. Its first argument says what it does.
//!
//! A bundle of format 1 is stored for these kernels, so they must stay as they are.

use cuport::Result;
use cuport::fpga::*;
use cuport::prelude::*;

struct Doubled;

impl Channel for Doubled {
    type Item = u32;
    const DEPTH: usize = 4;
}

#[kernel(single)]
fn double(input: &[u32]) {
    for i in 0..input.len() {
        write_channel::<Doubled>(2 * input[i]);
    }
}

#[kernel(single)]
fn delay<const N: usize>(output: &mut [u32]) {
    let mut line = [0; N];
    for i in 0..output.len() {
        output[i] = shift(&mut line, read_channel::<Doubled>());
    }
}

#[kernel]
fn reverse(values: &mut [u32]) {
    let (tile, t) = (shared::<u32, 64>(), thread_idx().x);
    tile[t] = values[t];
    sync_threads();
    values[t] = tile[block_dim().x - 1 - t];
}

instances![delay::<2>];

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let (task, device) = (args.next().unwrap_or_default(), Device::open_default()?);
    args.try_for_each(|folder| device.load_bundle(folder))?;
    let (stream, one) = (device.stream()?, Grid::new(1, 1));
    let input = stream.upload(&[1, 2, 3, 4, 5])?;
    let mut output = if task == "bank" { stream.zeros_in_bank(5, 1)? } else { stream.zeros(5)? };
    stream.pipeline(5, |stages| match task.as_str() {
        // SAFETY: both buffers have five elements.
        "unchecked" => unsafe {
            double::launch_unchecked(stages, one, &input)?;
            delay::launch_unchecked::<2>(stages, one, &mut output)
        },
        "unlisted" => {
            double::launch(stages, one, &input).and(delay::launch::<3>(stages, one, &mut output))
        }
        _ => double::launch(stages, one, &input).and(delay::launch::<2>(stages, one, &mut output)),
    })?;
    let threads = if task == "overrun" { 6 } else { 5 };
    reverse::launch(&stream, Grid::new(1, threads), &mut output)?;
    println!("{:?}", stream.download(&output)?);
    Ok(())
}
