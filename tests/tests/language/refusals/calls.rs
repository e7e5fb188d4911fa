use cuport::prelude::*;

fn on_the_host(x: f32) -> f32 {
    x
}

#[derive(Clone, Copy, PartialEq, DeviceStruct)]
#[repr(C)]
struct Point {
    x: f32,
}

impl Point {
    fn new(x: f32) -> Self {
        Self { x }
    }

    fn length(self) -> f32 {
        self.x
    }
}

#[kernel]
fn function(y: &mut [f32]) {
    y[0] = on_the_host(y[1]);
}

#[kernel]
fn method(point: Point, y: &mut [f32]) {
    y[0] = point.length();
}

#[kernel]
fn associated(y: &mut [Point]) {
    y[0] = Point::new(1.0);
}

#[kernel]
fn standard(y: &mut [u32]) {
    y.fill(0);
}

#[kernel]
fn optional(y: &mut [u32]) {
    y[0] = y[1].checked_add(1).unwrap();
}

#[kernel]
fn operator(a: Point, b: Point, y: &mut [u8]) {
    y[0] = (a == b) as u8;
}

#[kernel]
fn half(y: &mut [f16]) {
    y[0] = y[1] + y[2];
}

fn main() {}
