//! The program that the design promises, which uses nothing but `cuport`.

#![allow(clippy::needless_borrows_for_generic_args, reason = "the program stays as written")]
#![forbid(unsafe_code)]

use cuport::prelude::*;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

#[device]
fn square<T: Number>(value: T) -> T {
    value * value
}

#[kernel]
fn sum_of_squares<const BLOCK: usize>(input: &[f32], total: &[Atomic<f32>]) {
    let tile = shared::<f32, BLOCK>();
    let t = thread_idx().x;
    let i = block_idx().x * block_dim().x + t;
    tile[t] = if i < input.len() { square(input[i]) } else { 0.0 };
    let mut step = BLOCK / 2;
    while step > 0 {
        sync_threads();
        if t < step {
            tile[t] += tile[t + step];
        }
        step /= 2;
    }
    if t == 0 {
        total[0].fetch_add(tile[0]);
    }
}

fn main() -> cuport::Result<()> {
    let device = Device::open_default()?;
    let stream = device.stream()?;
    let x = stream.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let mut y = stream.upload(&[10.0f32; 4])?;

    saxpy::launch(&stream, Grid::cover(3), 2.0, &x.view(1..)?, &mut y.view_mut(..3)?)?;
    assert_eq!(stream.download(&y)?, [14.0, 16.0, 18.0, 10.0]);

    let mut total = stream.zeros::<f32>(1)?;
    sum_of_squares::launch::<64>(&stream, Grid::new(1, 64), &x, &mut total)?;
    assert_eq!(stream.download(&total)?, [30.0]);
    assert_eq!(square(3), 9); // a #[device] function is ordinary Rust on the host too

    println!("{}", saxpy::source(Target::OpenCl)?);
    Ok(())
}

#[test]
fn passes_on_every_device() {
    if std::env::var_os("CUPORT_DEVICE").is_some() {
        return main().unwrap();
    }
    for device in Device::list().devices {
        let mut itself = std::process::Command::new(std::env::current_exe().unwrap());
        let output = itself.env("CUPORT_DEVICE", &device.selector).output().unwrap();
        assert!(output.status.success(), "on {}: {output:?}", device.selector);
    }
}
