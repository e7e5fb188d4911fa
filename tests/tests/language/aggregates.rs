//! Arrays, tuples and structs.

use std::ops::{Add, AddAssign, Mul, Neg};

use cuport::Result;
use cuport::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[device]
impl Point {
    const ORIGIN: Self = Self { x: 0.0, y: 0.0 };

    fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    fn dot(&self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    fn scale(&mut self, by: f32) {
        self.x *= by;
        self.y *= by;
    }

    fn flipped(mut self) -> Self {
        (self.x, self.y) = (self.y, self.x);
        self
    }

    fn greater(&mut self) -> &mut f32 {
        if self.x > self.y { &mut self.x } else { &mut self.y }
    }
}

#[device]
impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self::Output {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[device]
impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device]
impl Mul<Point> for f32 {
    type Output = Point;
    fn mul(self, point: Point) -> Point {
        Point { x: self * point.x, y: self * point.y }
    }
}

#[device]
impl Neg for Point {
    type Output = Self;
    fn neg(self) -> Self {
        -1.0 * self
    }
}

/// It has padding inside and at its end.
#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
struct Record {
    tag: u8,
    weight: f64,
    corners: [Point; 2],
    count: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C, align(32))]
struct Aligned(u8, u32);

fn record(n: u8) -> Record {
    let at = f32::from(n);
    Record { tag: n, weight: 0.1, corners: [Point::new(at, 1.0), Point::new(2.0, -at)], count: -3 }
}

#[dual_test]
fn structs_have_methods_and_operators(stream: &Stream) -> Result<()> {
    agree!(stream, [Point::new(1.0, 2.0), Point::new(0.3, -7.0)], |p: Point| -> [Point; 4] {
        let mut q = p.flipped();
        q.scale(p.dot(q));
        *q.greater() += 1.0;
        Point::scale(&mut q, 0.5);
        let mut sum = Point::ORIGIN;
        sum += 2.0 * p + -q;
        [p, q, sum, Point { y: 9.0, ..q }]
    });
    Ok(())
}

#[dual_test]
fn structs_keep_the_layout_of_the_host(stream: &Stream) -> Result<()> {
    agree!(stream, (0..5).map(record), |old: Record| -> Record {
        let Record { tag, corners: [first, Point { x, .. }], .. } = old;
        let mut new = Record { count: old.count * tag as i16, ..old };
        new.corners[tag as usize % 2].y = first.x + x;
        new.weight += 1.0;
        new
    });
    agree!(stream, (0..5).map(|n| Aligned(n, 9)), |old: Aligned| -> [Aligned; 2] {
        let Aligned(a, b) = old;
        [Aligned(b as u8, a as u32), old]
    });
    Ok(())
}

#[dual_test]
fn arrays_are_values(stream: &Stream) -> Result<()> {
    #[device]
    fn sorted<const N: usize>(mut values: [i32; N]) -> [i32; N] {
        for end in (1..N).rev() {
            for i in 0..end {
                if values[i] > values[i + 1] {
                    values.swap(i, i + 1);
                }
            }
        }
        values
    }

    agree!(stream, [[3, 1, 2, 0], [-1, 9, 9, -8]], |values: [i32; 4]| -> [[i32; 4]; 4] {
        let mut grid = [[7; 4]; 4];
        grid[0] = sorted(values);
        grid[1] = if values[0] > 0 { values } else { grid[0] };
        let row = &mut grid[2];
        row[values.len() - 1] = sorted([values[1], 4])[1];
        let row = &mut grid[3];
        *row = [values[2]; 4];
        grid
    });
    Ok(())
}

#[dual_test]
fn tuples_nest_and_cross_calls(stream: &Stream) -> Result<()> {
    #[device]
    fn divide(a: u32, (b, fallback): (u32, u8)) -> (bool, (u32, u8)) {
        if b == 0 { (false, (0, fallback)) } else { (true, (a / b, (a % b) as u8)) }
    }

    agree!(stream, [[17, 5], [4, 0]], |[a, b]: [u32; 2]| -> [u32; 4] {
        let (fine, (quotient, _)) = divide(a, (b, 9));
        let mut all = [divide(a, (b, 9)); 2];
        all[1].1.1 += 1;
        let single = (a,);
        [fine as u32, quotient, all[0].1.1 as u32 + all[1].1.1 as u32, single.0]
    });
    Ok(())
}

#[dual_test]
fn a_kernel_takes_every_kind_of_value(stream: &Stream) -> Result<()> {
    #[derive(Clone, Copy, DeviceStruct)]
    #[repr(C)]
    struct Options {
        on: bool,
        range: (u8, i64),
    }

    #[derive(Clone, Copy, DeviceStruct)]
    struct Nothing;

    #[kernel]
    fn gather(
        byte: i8,
        _nothing: Nothing,
        on: bool,
        half: f16,
        record: Record,
        (small, large, middle): (u8, f64, u16),
        list: [i16; 3],
        options: Options,
        wide: Float4,
        aligned: Aligned,
        mut size: usize,
        out: &mut [f64],
    ) {
        size += 1;
        let all = [
            byte as f64,
            on as u8 as f64,
            half.to_f32() as f64,
            record.corners[1].y as f64,
            record.count as f64,
            small as f64,
            large,
            middle as f64,
            list[2] as f64,
            options.on as u8 as f64,
            options.range.1 as f64,
            wide.w as f64,
            aligned.1 as f64,
            size as f64,
        ];
        for i in 0..all.len() {
            out[i] = all[i];
        }
    }

    let mut out = stream.zeros(14)?;
    let (options, wide) = (Options { on: true, range: (1, -11) }, Float4::new(0.0, 0.0, 0.0, 12.0));
    gather::launch(
        stream,
        Grid::new(1, 1),
        -1,
        Nothing,
        true,
        f16::from_f32(2.5),
        record(4),
        (6, 7.5, 8),
        [0, 0, -9],
        options,
        wide,
        Aligned(0, 13),
        1 << 40,
        &mut out,
    )?;
    let expected =
        [-1.0, 1.0, 2.5, -4.0, -3.0, 6.0, 7.5, 8.0, -9.0, 1.0, -11.0, 12.0, 13.0, 1099511627777.0];
    assert_eq!(stream.download(&out)?, expected);
    Ok(())
}
