//! The routines of level 1.

use super::array::Operand;
use super::combine::{Second, combine, rotate};
use super::element::{Format, Value};
use super::fold::{DOT, LARGEST, NORM, SIZES, SMALLEST, fold, result_of};
use super::{Call, Factor, Fault, Result, givens, routines};
use crate::libraries::{Span, Turn, wait_for};
use crate::status;

/// An address and an increment.
type Vector = (usize, i32);

impl Call {
    fn pair(&self, n: i32, x: Vector, y: Vector) -> [Operand; 2] {
        [self.vector("x", x.0, n, x.1), self.vector("y", y.0, n, y.1)]
    }

    /// A routine of one vector takes it for empty unless its increment is positive.
    fn single(&self, n: i32, x: Vector) -> Operand {
        self.vector("x", x.0, if x.1 > 0 { n } else { 0 }, x.1)
    }

    fn scal(&self, x: Operand, alpha: usize, format: Format) -> Result {
        if x.is_empty() {
            return Ok(());
        }
        let alpha = self.factor("alpha", alpha, format)?;
        self.enqueue(move |turn| {
            combine(turn, None, Second::Old(alpha.get(turn)?), &x.reach(turn, true)?)
        })
    }

    /// Without `alpha` it copies.
    fn axpy(&self, [x, y]: [Operand; 2], alpha: Option<usize>) -> Result {
        if x.is_empty() {
            return Ok(());
        }
        let (alpha, second) = match alpha {
            Some(alpha) => {
                (self.factor("alpha", alpha, self.format.wide())?, Second::Old(Value::ONE))
            }
            None => (Factor::Known(Value::ONE), Second::None),
        };
        self.enqueue(move |turn| match alpha.get(turn)? {
            Value::ZERO => Ok(()),
            alpha => {
                combine(turn, Some((alpha, &x.reach(turn, false)?)), second, &y.reach(turn, true)?)
            }
        })
    }

    fn fold(&self, kind: u32, x: Operand, y: Option<Operand>, result: usize) -> Result {
        let bytes = result_of(kind, x.format).bytes();
        let work = move |turn: &Turn<'_>, out: &Span| {
            if x.is_empty() {
                return turn.write(out, &[0; 16]);
            }
            let y = y.map(|y| y.reach(turn, false)).transpose()?;
            fold(turn, kind, &x.reach(turn, false)?, y.as_ref(), out)
        };
        if self.is_on_device("result", result)? {
            return self
                .enqueue(move |turn| work(turn, &turn.reach("result", result, bytes, true)?));
        }
        let found = wait_for(self.function, self.stream, |turn| {
            let out = turn.scratch(bytes)?;
            work(turn, &out).and_then(|()| turn.read(&out))
        })?;
        // SAFETY: cuBLAS's rules for the call.
        unsafe { (result as *mut u8).copy_from(found.as_ptr(), bytes) };
        Ok(())
    }

    fn dot(&self, [x, y]: [Operand; 2], is_conjugate: bool, result: usize) -> Result {
        self.fold(DOT, Operand { is_conjugate, ..x }, Some(y), result)
    }

    fn dot_of(
        &self,
        types: [i32; 4],
        n: i32,
        [x, y]: [Vector; 2],
        is_conjugate: bool,
        result: usize,
    ) -> Result {
        let (call, _) =
            self.typed(types, |[x, y, result, sums]| x == y && x == result && are_floats(x, sums))?;
        call.dot(call.pair(n, x, y), is_conjugate, result)
    }

    fn rot(&self, [x, y]: [Operand; 2], c: usize, s: usize, format: Format) -> Result {
        if x.is_empty() {
            return Ok(());
        }
        let (c, s) = (self.factor("c", c, format.real())?, self.factor("s", s, format)?);
        self.enqueue(move |turn| {
            let (c, s) = (c.get(turn)?, s.get(turn)?);
            let matrix = [c, s, Value { re: -s.re, ..s }, c];
            rotate(turn, Some(matrix), &x.reach(turn, true)?, &y.reach(turn, true)?)
        })
    }

    /// Changes real scalars where they are. Each place is a name and an address.
    fn change(&self, places: Vec<(&'static str, usize)>, change: fn(&mut [f64])) -> Result {
        let (format, size) = (self.format, self.format.bytes());
        let mut is_on_device = false;
        for &(name, address) in &places {
            is_on_device |= self.is_on_device(name, address)?;
        }
        // Gives the position and the bytes of each value that changes.
        let changes = move |old: Vec<Vec<u8>>| {
            let mut values: Vec<_> = old.iter().map(|bytes| format.decode(bytes).re).collect();
            change(&mut values);
            let new = values.into_iter().map(move |value| match format {
                Format::F32 => (value as f32).to_le_bytes().to_vec(),
                _ => value.to_le_bytes().to_vec(),
            });
            new.enumerate().filter(move |(at, new)| *new != old[*at])
        };
        if is_on_device {
            return self.enqueue(move |turn| {
                let spans =
                    places.iter().map(|&(name, address)| turn.reach(name, address, size, true));
                let spans: Vec<_> = spans.collect::<status::Result<_>>()?;
                let old =
                    spans.iter().map(|span| turn.read(span)).collect::<status::Result<_>>()?;
                changes(old).try_for_each(|(at, new)| turn.write(&spans[at], &new))
            });
        }
        // SAFETY: cuBLAS's rules for the call.
        unsafe {
            let old =
                places.iter().map(|place| std::slice::from_raw_parts(place.1 as _, size).to_vec());
            changes(old.collect())
                .for_each(|(at, new)| (places[at].1 as *mut u8).copy_from(new.as_ptr(), size));
        }
        Ok(())
    }
}

/// Whether elements are floats, and sums have their wide format.
fn are_floats(elements: Format, sums: Format) -> bool {
    !matches!(elements, Format::I8 | Format::I32) && sums == elements.wide()
}

routines! {
    [cublasSscal_v2 F32, cublasDscal_v2 F64, cublasCscal_v2 C32, cublasZscal_v2 C64]
    (call, n: i32, alpha: usize, x: usize, incx: i32) {
        call.scal(call.single(n, (x, incx)), alpha, call.format)
    }
    [cublasCsscal_v2 C32, cublasZdscal_v2 C64] (call, n: i32, alpha: usize, x: usize, incx: i32) {
        call.scal(call.single(n, (x, incx)), alpha, call.format.real())
    }
    [cublasScalEx F32] (call, n: i32, alpha: usize, alpha_type: i32, x: usize, x_type: i32, incx: i32, sums: i32) {
        let fits = |[x, alpha, sums]: [Format; 3]| are_floats(x, sums) && (alpha == sums || alpha == sums.real());
        let (call, [_, format, _]) = call.typed([x_type, alpha_type, sums], fits)?;
        call.scal(call.single(n, (x, incx)), alpha, format)
    }

    [cublasSaxpy_v2 F32, cublasDaxpy_v2 F64, cublasCaxpy_v2 C32, cublasZaxpy_v2 C64]
    (call, n: i32, alpha: usize, x: usize, incx: i32, y: usize, incy: i32) {
        call.axpy(call.pair(n, (x, incx), (y, incy)), Some(alpha))
    }
    [cublasAxpyEx F32] (
        call, n: i32, alpha: usize, alpha_type: i32, x: usize, x_type: i32, incx: i32,
        y: usize, y_type: i32, incy: i32, sums: i32,
    ) {
        let fits = |[x, y, alpha, sums]: [Format; 4]| x == y && alpha == sums && are_floats(x, sums);
        let (call, _) = call.typed([x_type, y_type, alpha_type, sums], fits)?;
        call.axpy(call.pair(n, (x, incx), (y, incy)), Some(alpha))
    }
    [cublasScopy_v2 F32, cublasDcopy_v2 F64, cublasCcopy_v2 C32, cublasZcopy_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32) {
        call.axpy(call.pair(n, (x, incx), (y, incy)), None)
    }
    [cublasSswap_v2 F32, cublasDswap_v2 F64, cublasCswap_v2 C32, cublasZswap_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32) {
        let [x, y] = call.pair(n, (x, incx), (y, incy));
        if x.is_empty() {
            return Ok(());
        }
        call.enqueue(move |turn| rotate(turn, None, &x.reach(turn, true)?, &y.reach(turn, true)?))
    }

    [cublasSdot_v2 F32, cublasDdot_v2 F64, cublasCdotu_v2 C32, cublasZdotu_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32, result: usize) {
        call.dot(call.pair(n, (x, incx), (y, incy)), false, result)
    }
    [cublasCdotc_v2 C32, cublasZdotc_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32, result: usize) {
        call.dot(call.pair(n, (x, incx), (y, incy)), true, result)
    }
    [cublasDotEx F32] (
        call, n: i32, x: usize, x_type: i32, incx: i32, y: usize, y_type: i32, incy: i32,
        result: usize, result_type: i32, sums: i32,
    ) {
        call.dot_of([x_type, y_type, result_type, sums], n, [(x, incx), (y, incy)], false, result)
    }
    [cublasDotcEx F32] (
        call, n: i32, x: usize, x_type: i32, incx: i32, y: usize, y_type: i32, incy: i32,
        result: usize, result_type: i32, sums: i32,
    ) {
        call.dot_of([x_type, y_type, result_type, sums], n, [(x, incx), (y, incy)], true, result)
    }
    [cublasSnrm2_v2 F32, cublasDnrm2_v2 F64, cublasScnrm2_v2 C32, cublasDznrm2_v2 C64]
    (call, n: i32, x: usize, incx: i32, result: usize) {
        call.fold(NORM, call.single(n, (x, incx)), None, result)
    }
    [cublasNrm2Ex F32] (call, n: i32, x: usize, x_type: i32, incx: i32, result: usize, result_type: i32, sums: i32) {
        let fits = |[x, result, sums]: [Format; 3]| result == x.real() && are_floats(result, sums.real());
        let (call, _) = call.typed([x_type, result_type, sums], fits)?;
        call.fold(NORM, call.single(n, (x, incx)), None, result)
    }
    [cublasSasum_v2 F32, cublasDasum_v2 F64, cublasScasum_v2 C32, cublasDzasum_v2 C64]
    (call, n: i32, x: usize, incx: i32, result: usize) {
        call.fold(SIZES, call.single(n, (x, incx)), None, result)
    }
    [cublasIsamax_v2 F32, cublasIdamax_v2 F64, cublasIcamax_v2 C32, cublasIzamax_v2 C64]
    (call, n: i32, x: usize, incx: i32, result: usize) {
        call.fold(LARGEST, call.single(n, (x, incx)), None, result)
    }
    [cublasIsamin_v2 F32, cublasIdamin_v2 F64, cublasIcamin_v2 C32, cublasIzamin_v2 C64]
    (call, n: i32, x: usize, incx: i32, result: usize) {
        call.fold(SMALLEST, call.single(n, (x, incx)), None, result)
    }

    [cublasSrot_v2 F32, cublasDrot_v2 F64, cublasCrot_v2 C32, cublasZrot_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32, c: usize, s: usize) {
        call.rot(call.pair(n, (x, incx), (y, incy)), c, s, call.format)
    }
    [cublasCsrot_v2 C32, cublasZdrot_v2 C64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32, c: usize, s: usize) {
        call.rot(call.pair(n, (x, incx), (y, incy)), c, s, call.format.real())
    }
    [cublasSrotm_v2 F32, cublasDrotm_v2 F64]
    (call, n: i32, x: usize, incx: i32, y: usize, incy: i32, param: usize) {
        let ([x, y], format) = (call.pair(n, (x, incx), (y, incy)), call.format);
        if x.is_empty() {
            return Ok(());
        }
        let entries = (0..5).map(|at| call.factor("param", param + at * format.bytes(), format));
        let entries: Vec<_> = entries.collect::<Result<_>>()?;
        call.enqueue(move |turn| {
            let mut values = [0.0; 5];
            for (value, entry) in values.iter_mut().zip(&entries) {
                *value = entry.get(turn)?.re;
            }
            let Some(matrix) = givens::modified_matrix(values) else { return Ok(()) };
            rotate(turn, Some(matrix.map(Value::real)), &x.reach(turn, true)?, &y.reach(turn, true)?)
        })
    }
    [cublasSrotg_v2 F32, cublasDrotg_v2 F64] (call, a: usize, b: usize, c: usize, s: usize) {
        call.change(vec![("a", a), ("b", b), ("c", c), ("s", s)], givens::rotation)
    }
    [cublasSrotmg_v2 F32, cublasDrotmg_v2 F64] (call, d1: usize, d2: usize, x1: usize, y1: usize, param: usize) {
        let mut places = vec![("d1", d1), ("d2", d2), ("x1", x1), ("y1", y1)];
        places.extend((0..5).map(|at| ("param", param + at * call.format.bytes())));
        call.change(places, givens::modified_rotation)
    }
}
