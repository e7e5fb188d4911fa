use cuport::prelude::*;

#[kernel]
fn constructs(x: &[f32], y: &mut [f32]) {
    let double = |value: f32| value * 2.0;
    for value in x.iter() {
        y[0] += value;
    }
    if let Some(first) = x.first() {
        y[0] = *first;
    }
    let _name = "text";
    let _list = vec![1.0];
    y[1] = unsafe { *x.as_ptr() };
    y[2] = double(1.0);
    let _maybe = Some(1);
    println!("{:p}", x);
}

#[kernel]
fn returns(_x: &[f32]) -> f32 {
    0.0
}

#[kernel]
fn parameters(_one: &mut f32, _raw: *const f32, #[shared] _tile: &[f32]) {}

#[kernel(quick)]
fn option() {}

#[derive(Clone, Copy, DeviceStruct)]
struct Unordered {
    _x: f32,
}

#[derive(Clone, Copy, DeviceStruct)]
enum Choice {
    _One,
}

fn main() {}
