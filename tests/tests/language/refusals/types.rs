use cuport::prelude::*;

#[derive(Clone, Copy)]
struct Plain {
    x: f32,
}

#[kernel]
fn underived(plain: Plain, y: &mut [f32]) {
    y[0] = plain.x;
}

#[kernel]
fn wide(y: &mut [u64]) {
    y[0] = ((y[1] as u128) >> 3) as u64;
}

#[kernel]
fn truths() {
    shared::<bool, 4>()[0] = true;
}



#[kernel]
fn flags(y: &mut [bool]) {
    y[0] = true;
}

mod own {
    #[derive(Clone, Copy, cuport::DeviceStruct)]
    #[repr(C)]
    pub struct Atomic<T: cuport::Element>([T; 9]);
}

#[kernel]
fn impostor(_cells: &[own::Atomic<u32>]) {}

fn main() {}
