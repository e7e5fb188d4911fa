// The kernels of classes.cu. As under `nvcc -fmad=false`, floats fuse only where that is written.

use cuport::prelude::*;

pub type Axis = i32;

#[allow(non_upper_case_globals)]
pub const Real: i32 = 0;

#[allow(non_upper_case_globals)]
pub const Imaginary: i32 = 3;

pub const CAPACITY: i32 = 2 * 2_i32;

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
#[allow(non_camel_case_types)]
pub struct Complex_f32 {
    pub re: f32,
    pub im: f32,
}

#[device]
impl Complex_f32 {
    pub fn new(re: f32, im: f32) -> Self {
        Complex_f32 { re, im }
    }

    pub fn add_assign(&mut self, other: &Complex_f32) {
        self.re += other.re;
        self.im += other.im;
    }

    pub fn part(&self, axis: Axis) -> f32 {
        if axis == Real { self.re } else { self.im }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
#[allow(non_camel_case_types)]
pub struct Complex_i32 {
    pub re: i32,
    pub im: i32,
}

#[device]
impl Complex_i32 {
    pub fn new(re: i32, im: i32) -> Self {
        Complex_i32 { re, im }
    }

    pub fn part(&self, axis: Axis) -> i32 {
        if axis == Real { self.re } else { self.im }
    }
}

#[device]
pub fn mul_complex_f32(a: &Complex_f32, b: &Complex_f32) -> Complex_f32 {
    Complex_f32::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

#[device]
pub fn mul_complex_i32(a: &Complex_i32, b: &Complex_i32) -> Complex_i32 {
    Complex_i32::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

#[device]
pub fn unit() -> Complex_f32 {
    Complex_f32::new(0.0, 1.0)
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
#[allow(non_camel_case_types)]
pub struct Stack_i16_2 {
    pub items: [i16; CAPACITY as usize],
    pub size: i32,
}

#[device]
impl Stack_i16_2 {
    pub fn new() -> Self {
        let mut this = Stack_i16_2 { items: [0; CAPACITY as usize], size: 0 };
        this.size = 0;
        this
    }

    pub fn push(&mut self, item: i16) -> bool {
        if self.size == CAPACITY {
            return false;
        }
        self.items[({
            let old = self.size;
            self.size = old + 1;
            old
        }) as usize] = item;
        true
    }

    pub fn pop(&mut self) -> i16 {
        self.items[({
            let value = self.size - 1;
            self.size = value;
            value
        }) as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
pub struct Larger {}

#[device]
impl Larger {
    pub fn call_i32(&self, a: i32, b: i32) -> i32 {
        if a < b { b } else { a }
    }

    pub fn call_f32(&self, a: f32, b: f32) -> f32 {
        if a < b { b } else { a }
    }
}

#[device]
pub fn fold_larger_i32(values: &[i32], count: i32, combine: Larger) -> i32 {
    let mut result = values[0];
    for i in 1..count {
        result = combine.call_i32(result, values[i as usize]);
    }
    result
}

#[device]
pub fn fold_larger_f32(values: &[f32], count: i32, combine: Larger) -> f32 {
    let mut result = values[0];
    for i in 1..count {
        result = combine.call_f32(result, values[i as usize]);
    }
    result
}

#[device]
pub fn signed_as_true(value: i32) -> i32 {
    const NEGATE: bool = true;
    if NEGATE { -value } else { value }
}

#[device]
pub fn signed_as_0(value: i32) -> i32 {
    const NEGATE: bool = false;
    if NEGATE { -value } else { value }
}

#[device]
pub fn triangle_1() -> i32 {
    const N: i32 = 1;
    N + triangle_0()
}

#[device]
pub fn triangle_2() -> i32 {
    const N: i32 = 2;
    N + triangle_1()
}

#[device]
pub fn triangle_0() -> i32 {
    0
}

#[kernel]
pub fn objects(ints: &[i32], floats: &[f32], out: &mut [i32], result: &mut [f32], n: i32) {
    let t = global_idx().x as i32;

    let z = Complex_f32::new(floats[t as usize], 0.5);
    let mut sum = mul_complex_f32(&z, &unit());
    sum.add_assign(&mul_complex_f32(&z, &z));
    result[t as usize] = sum.part(Real) - sum.part(Imaginary);
    let whole = Complex_i32::new(t, 0);
    out[t as usize] = mul_complex_i32(&whole, &whole).part(Real) + Imaginary;

    let mut stack = Stack_i16_2::new();
    let mut i = t;
    while stack.push(ints[(i % n) as usize] as i16) {
        i += 1;
    }
    while stack.size != 0 {
        out[(n + t) as usize] = out[(n + t) as usize] * 3 + stack.pop() as i32;
    }

    out[(2 * n + t) as usize] = fold_larger_i32(&ints[(t / 2) as usize..], 4, Larger {})
        + signed_as_true(t) * signed_as_0(triangle_2());
    result[(n + t) as usize] = fold_larger_f32(floats, t % 5 + 1, Larger {});
}
