//! Vectors, matrices and batches of them: as a call names them, and as kernels get them.

use cuport::prelude::*;

use super::element::Format;
use crate::libraries::{Span, Turn};
use crate::status::Result;

/// Rows, columns and matrices.
pub type Size = [usize; 3];

/// An argument.
#[derive(Clone, Copy)]
pub struct Operand {
    pub name: &'static str,
    /// The lowest of its first matrix. With a negative increment, that is of a vector's last element.
    pub address: usize,
    pub format: Format,
    pub size: Size,
    /// The elements from one to the next along each axis.
    pub steps: [isize; 3],
    pub is_conjugate: bool,
}

impl Operand {
    /// A column.
    pub fn vector(name: &'static str, address: usize, format: Format, len: i32, step: i32) -> Self {
        let (len, step) = (len.max(0) as usize, step as isize);
        Self { name, address, format, size: [len, 1, 1], steps: [step, 0, 0], is_conjugate: false }
    }

    #[must_use]
    pub fn transposed(self) -> Self {
        let ([rows, cols, count], [down, across, back]) = (self.size, self.steps);
        Self { size: [cols, rows, count], steps: [across, down, back], ..self }
    }

    /// The first of `count`, which are `stride` elements apart.
    #[must_use]
    pub fn batch(mut self, count: usize, stride: i64) -> Self {
        (self.size[2], self.steps[2]) = (count, if count > 1 { stride as isize } else { 0 });
        self
    }

    pub fn is_empty(&self) -> bool {
        self.size.contains(&0)
    }

    /// Finds its memory. It is not empty.
    pub fn reach(&self, turn: &Turn<'_>, writes: bool) -> Result<Array> {
        let far =
            |axis: usize| (self.size[axis] - 1).saturating_mul(self.steps[axis].unsigned_abs());
        let back = |axis: usize| if self.steps[axis] < 0 { far(axis) } else { 0 };
        let len = (0..3).map(far).fold(1, usize::saturating_add);
        let bytes = |elements: usize| elements.saturating_mul(self.format.bytes());
        let start = self.address.wrapping_sub(bytes(back(2)));
        let Self { format, size, steps, is_conjugate, .. } = *self;
        let span = turn.reach(self.name, start, bytes(len), writes)?;
        Ok(Array { span, format, size, first: (0..3).map(back).sum(), steps, is_conjugate })
    }
}

/// Elements in device memory, none of which lies outside its span.
#[derive(Clone)]
pub struct Array {
    pub span: Span,
    pub format: Format,
    pub size: Size,
    /// The position of the first element in the span.
    pub first: usize,
    pub steps: [isize; 3],
    pub is_conjugate: bool,
}

impl Array {
    /// Columns that follow one another, whose values are unspecified.
    pub fn scratch(turn: &Turn<'_>, format: Format, size: Size) -> Result<Self> {
        let span = turn.scratch(size.into_iter().fold(format.bytes(), usize::saturating_mul))?;
        let steps = [1, size[0] as isize, (size[0] * size[1]) as isize];
        Ok(Self { span, format, size, first: 0, steps, is_conjugate: false })
    }

    pub fn walk(&self) -> Walk {
        Walk { first: self.first, steps: self.steps.map(|step| step as usize) }
    }

    /// Whether its columns are runs of memory, and else its rows, and the pitch of those.
    pub fn lines(&self) -> Option<(bool, usize)> {
        let pitch = |along: usize, across: usize| {
            let (len, step) = (self.size[along], self.steps[across]);
            let pitch = if self.size[across] == 1 { len } else { step.max(0) as usize };
            ((self.steps[along] == 1 || len == 1) && pitch >= len).then_some(pitch)
        };
        let by_rows = || pitch(1, 0).filter(|_| self.size[1] > 1).map(|pitch| (false, pitch));
        pitch(0, 1).map(|pitch| (true, pitch)).or_else(by_rows).filter(|_| self.first == 0)
    }
}

/// The places of an array's elements. The steps wrap.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
pub struct Walk {
    first: usize,
    steps: [usize; 3],
}

#[device]
impl Walk {
    pub fn along(&self, row: usize) -> usize {
        self.first.wrapping_add(row.wrapping_mul(self.steps[0]))
    }

    pub fn at(&self, cell: [usize; 3]) -> usize {
        let (across, back) =
            (cell[1].wrapping_mul(self.steps[1]), cell[2].wrapping_mul(self.steps[2]));
        self.along(cell[0]).wrapping_add(across).wrapping_add(back)
    }
}
