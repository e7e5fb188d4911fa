//! The routines of levels 2 and 3, and their batches.

use super::array::Operand;
use super::combine::{Second, combine};
use super::element::{Format, Value};
use super::product::{listed, product};
use super::{Call, Factor, Fault, Result, routines};

/// An address, and a leading dimension or an increment.
type Lines = (usize, i32);

/// How the matrices of a call's products are found.
#[derive(Clone, Copy)]
enum Many {
    One,
    /// So many, and the elements from each operand's matrix to its next.
    Strided(i32, [i64; 3]),
    /// So many, through lists of pointers.
    Listed(i32),
}

/// The arguments of `gemm`.
struct Gemm {
    operations: [i32; 2],
    /// `m`, `n` and `k`.
    sizes: [i32; 3],
    /// The addresses of `alpha` and `beta`.
    factors: [usize; 2],
    matrices: [Lines; 3],
    many: Many,
}

impl Call {
    /// A matrix that has this size after a `cublasOperation_t`.
    fn matrix(
        &self,
        names: [&'static str; 2],
        (address, pitch): Lines,
        operation: i32,
        size: [usize; 2],
    ) -> Result<Operand> {
        let [name, pitch_name] = names;
        if !(0..=2).contains(&operation) {
            let cause = format_args!("the operation on `{name}` is {operation}");
            return Err(self.refuse(Fault::InvalidValue, cause));
        }
        let [rows, cols] = if operation == 0 { size } else { [size[1], size[0]] };
        let steps = [1, self.at_least(pitch_name, pitch, rows.max(1) as i32)? as isize, 0];
        let (format, is_conjugate) = (self.format, operation == 2);
        let stored = Operand { name, address, format, size: [rows, cols, 1], steps, is_conjugate };
        Ok(if operation == 0 { stored } else { stored.transposed() })
    }

    fn size(&self, m: i32, n: i32) -> Result<[usize; 2]> {
        Ok([self.at_least("m", m, 0)?, self.at_least("n", n, 0)?])
    }

    /// A vector of level 2, whose increment is not 0.
    fn column(&self, name: &'static str, (address, step): Lines, len: usize) -> Result<Operand> {
        if step == 0 {
            return Err(self.refuse(Fault::InvalidValue, format_args!("`inc{name}` is 0")));
        }
        Ok(self.vector(name, address, len as i32, step))
    }

    fn factors(&self, [alpha, beta]: [usize; 2], format: Format) -> Result<[Factor; 2]> {
        Ok([self.factor("alpha", alpha, format)?, self.factor("beta", beta, format)?])
    }

    fn multiply(
        &self,
        factors: [usize; 2],
        format: Format,
        operands: [Operand; 3],
        many: Many,
    ) -> Result {
        let count = match many {
            Many::One => 1,
            Many::Strided(count, _) | Many::Listed(count) => {
                self.at_least("batchCount", count, 0)?
            }
        };
        if count == 0 || operands[2].is_empty() {
            return Ok(());
        }
        let [alpha, beta] = self.factors(factors, format)?;
        self.enqueue(move |turn| {
            let factors = [alpha.get(turn)?, beta.get(turn)?];
            match many {
                Many::One => product(turn, factors, operands),
                Many::Strided(_, strides) => product(
                    turn,
                    factors,
                    [0, 1, 2].map(|at| operands[at].batch(count, strides[at])),
                ),
                Many::Listed(_) => listed(turn, factors, operands, count),
            }
        })
    }

    /// `A` and `B` have the call's format, and the others are those of `C` and of the factors.
    fn gemm(&self, gemm: Gemm, [result, factors]: [Format; 2]) -> Result {
        let (Gemm { operations, matrices: [a, b, c], .. }, [m, n, k]) = (&gemm, gemm.sizes);
        let ([m, n], k) = (self.size(m, n)?, self.at_least("k", k, 0)?);
        let a = self.matrix(["A", "lda"], *a, operations[0], [m, k])?;
        let b = self.matrix(["B", "ldb"], *b, operations[1], [k, n])?;
        let c = Operand { format: result, ..self.matrix(["C", "ldc"], *c, 0, [m, n])? };
        self.multiply(gemm.factors, factors, [a, b, c], gemm.many)
    }

    /// `compute` is a `cublasComputeType_t`, or the `cudaDataType` that came before those.
    fn gemm_of(&self, gemm: Gemm, types: [i32; 3], compute: i32) -> Result {
        use Format::*;
        let sums = match compute {
            64 | 65 => Some(F16),
            68 | 69 | 74 | 75 | 77 => Some(F32),
            70 | 71 => Some(F64),
            72 | 73 => Some(I32),
            older => Format::from_number(older).map(Format::real),
        };
        let fits = |[a, b, c]: [Format; 3]| {
            let inputs = (a == b).then_some(a);
            matches!(
                (sums, inputs, c),
                (Some(F16 | F32), Some(F16), F16)
                    | (Some(F32), Some(Bf16), Bf16)
                    | (Some(F32), Some(F16 | Bf16 | I8 | F32), F32)
                    | (Some(F32), Some(C32), C32)
                    | (Some(F64), Some(F64), F64)
                    | (Some(F64), Some(C64), C64)
                    | (Some(I32), Some(I8), I32)
            )
        };
        let (call, [_, _, c]) = self.typed(types, fits)?;
        call.gemm(gemm, [c, if sums == Some(F16) { F16 } else { c.wide() }])
    }

    fn gemv(
        &self,
        operation: i32,
        [m, n]: [i32; 2],
        factors: [usize; 2],
        [a, x, y]: [Lines; 3],
        many: Many,
    ) -> Result {
        let [m, n] = self.size(m, n)?;
        // Unlike `gemm`, it leaves the result alone if the sums have no terms.
        if m == 0 || n == 0 {
            return Ok(());
        }
        let [rows, cols] = if operation == 0 { [m, n] } else { [n, m] };
        let a = self.matrix(["A", "lda"], a, operation, [rows, cols])?;
        // cuBLAS lets `incx` be 0 here, which repeats one element.
        let (x, y) = (self.vector("x", x.0, cols as i32, x.1), self.column("y", y, rows)?);
        self.multiply(factors, self.format, [a, x, y], many)
    }

    fn ger(
        &self,
        [m, n]: [i32; 2],
        alpha: usize,
        [x, y, a]: [Lines; 3],
        is_conjugate: bool,
    ) -> Result {
        let [m, n] = self.size(m, n)?;
        let (x, y) = (self.column("x", x, m)?, Operand { is_conjugate, ..self.column("y", y, n)? });
        let a = self.matrix(["A", "lda"], a, 0, [m, n])?;
        if a.is_empty() {
            return Ok(());
        }
        let alpha = self.factor("alpha", alpha, self.format)?;
        self.enqueue(move |turn| {
            product(turn, [alpha.get(turn)?, Value::ONE], [x, y.transposed(), a])
        })
    }

    fn geam(
        &self,
        operations: [i32; 2],
        [m, n]: [i32; 2],
        factors: [usize; 2],
        [a, b, c]: [Lines; 3],
    ) -> Result {
        let size = self.size(m, n)?;
        let a = self.matrix(["A", "lda"], a, operations[0], size)?;
        let b = self.matrix(["B", "ldb"], b, operations[1], size)?;
        let c = self.matrix(["C", "ldc"], c, 0, size)?;
        if c.is_empty() {
            return Ok(());
        }
        if let Some(clash) = [a, b].iter().find(|it| it.address == c.address && it.steps != c.steps)
        {
            let cause =
                format_args!("`C` is `{}`, which is transposed or has another pitch", clash.name);
            return Err(self.refuse(Fault::InvalidValue, cause));
        }
        let [alpha, beta] = self.factors(factors, self.format)?;
        self.enqueue(move |turn| {
            let mut terms = Vec::new();
            for (factor, operand) in [(alpha.get(turn)?, a), (beta.get(turn)?, b)] {
                if factor != Value::ZERO {
                    terms.push((factor, operand.reach(turn, false)?));
                }
            }
            let second = terms.get(1).map_or(Second::None, |(beta, b)| Second::Other(*beta, b));
            combine(
                turn,
                terms.first().map(|(alpha, a)| (*alpha, a)),
                second,
                &c.reach(turn, true)?,
            )
        })
    }
}

routines! {
    [cublasSgemv_v2 F32, cublasDgemv_v2 F64, cublasCgemv_v2 C32, cublasZgemv_v2 C64] (
        call, trans: i32, m: i32, n: i32, alpha: usize, a: usize, lda: i32, x: usize, incx: i32,
        beta: usize, y: usize, incy: i32,
    ) {
        call.gemv(trans, [m, n], [alpha, beta], [(a, lda), (x, incx), (y, incy)], Many::One)
    }
    [cublasSgemvBatched F32, cublasDgemvBatched F64, cublasCgemvBatched C32, cublasZgemvBatched C64] (
        call, trans: i32, m: i32, n: i32, alpha: usize, a: usize, lda: i32, x: usize, incx: i32,
        beta: usize, y: usize, incy: i32, count: i32,
    ) {
        call.gemv(trans, [m, n], [alpha, beta], [(a, lda), (x, incx), (y, incy)], Many::Listed(count))
    }
    [
        cublasSgemvStridedBatched F32, cublasDgemvStridedBatched F64,
        cublasCgemvStridedBatched C32, cublasZgemvStridedBatched C64
    ] (
        call, trans: i32, m: i32, n: i32, alpha: usize, a: usize, lda: i32, stride_a: i64,
        x: usize, incx: i32, stride_x: i64, beta: usize, y: usize, incy: i32, stride_y: i64, count: i32,
    ) {
        let many = Many::Strided(count, [stride_a, stride_x, stride_y]);
        call.gemv(trans, [m, n], [alpha, beta], [(a, lda), (x, incx), (y, incy)], many)
    }
    [cublasSger_v2 F32, cublasDger_v2 F64, cublasCgeru_v2 C32, cublasZgeru_v2 C64]
    (call, m: i32, n: i32, alpha: usize, x: usize, incx: i32, y: usize, incy: i32, a: usize, lda: i32) {
        call.ger([m, n], alpha, [(x, incx), (y, incy), (a, lda)], false)
    }
    [cublasCgerc_v2 C32, cublasZgerc_v2 C64]
    (call, m: i32, n: i32, alpha: usize, x: usize, incx: i32, y: usize, incy: i32, a: usize, lda: i32) {
        call.ger([m, n], alpha, [(x, incx), (y, incy), (a, lda)], true)
    }
    [cublasSgeam F32, cublasDgeam F64, cublasCgeam C32, cublasZgeam C64] (
        call, transa: i32, transb: i32, m: i32, n: i32, alpha: usize, a: usize, lda: i32,
        beta: usize, b: usize, ldb: i32, c: usize, ldc: i32,
    ) {
        call.geam([transa, transb], [m, n], [alpha, beta], [(a, lda), (b, ldb), (c, ldc)])
    }

    [cublasSgemm_v2 F32, cublasDgemm_v2 F64, cublasCgemm_v2 C32, cublasZgemm_v2 C64, cublasHgemm F16] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize, a: usize, lda: i32,
        b: usize, ldb: i32, beta: usize, c: usize, ldc: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let (matrices, many) = ([(a, lda), (b, ldb), (c, ldc)], Many::One);
        call.gemm(Gemm { operations, sizes, factors, matrices, many }, [call.format; 2])
    }
    [
        cublasSgemmBatched F32, cublasDgemmBatched F64, cublasCgemmBatched C32, cublasZgemmBatched C64,
        cublasHgemmBatched F16
    ] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize, a: usize, lda: i32,
        b: usize, ldb: i32, beta: usize, c: usize, ldc: i32, count: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let (matrices, many) = ([(a, lda), (b, ldb), (c, ldc)], Many::Listed(count));
        call.gemm(Gemm { operations, sizes, factors, matrices, many }, [call.format; 2])
    }
    [
        cublasSgemmStridedBatched F32, cublasDgemmStridedBatched F64, cublasCgemmStridedBatched C32,
        cublasZgemmStridedBatched C64, cublasHgemmStridedBatched F16
    ] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, lda: i32, stride_a: i64, b: usize, ldb: i32, stride_b: i64,
        beta: usize, c: usize, ldc: i32, stride_c: i64, count: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let matrices = [(a, lda), (b, ldb), (c, ldc)];
        let many = Many::Strided(count, [stride_a, stride_b, stride_c]);
        call.gemm(Gemm { operations, sizes, factors, matrices, many }, [call.format; 2])
    }

    // The last argument of the next three chooses among NVIDIA's kernels.
    [cublasGemmEx F32] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, a_type: i32, lda: i32, b: usize, b_type: i32, ldb: i32,
        beta: usize, c: usize, c_type: i32, ldc: i32, compute: i32, _algorithm: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let (matrices, many) = ([(a, lda), (b, ldb), (c, ldc)], Many::One);
        call.gemm_of(Gemm { operations, sizes, factors, matrices, many }, [a_type, b_type, c_type], compute)
    }
    [cublasGemmBatchedEx F32] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, a_type: i32, lda: i32, b: usize, b_type: i32, ldb: i32,
        beta: usize, c: usize, c_type: i32, ldc: i32, count: i32, compute: i32, _algorithm: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let (matrices, many) = ([(a, lda), (b, ldb), (c, ldc)], Many::Listed(count));
        call.gemm_of(Gemm { operations, sizes, factors, matrices, many }, [a_type, b_type, c_type], compute)
    }
    [cublasGemmStridedBatchedEx F32] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, a_type: i32, lda: i32, stride_a: i64, b: usize, b_type: i32, ldb: i32, stride_b: i64,
        beta: usize, c: usize, c_type: i32, ldc: i32, stride_c: i64, count: i32, compute: i32,
        _algorithm: i32,
    ) {
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let matrices = [(a, lda), (b, ldb), (c, ldc)];
        let many = Many::Strided(count, [stride_a, stride_b, stride_c]);
        call.gemm_of(Gemm { operations, sizes, factors, matrices, many }, [a_type, b_type, c_type], compute)
    }
    [cublasSgemmEx F32] (
        call, transa: i32, transb: i32, m: i32, n: i32, k: i32, alpha: usize,
        a: usize, a_type: i32, lda: i32, b: usize, b_type: i32, ldb: i32,
        beta: usize, c: usize, c_type: i32, ldc: i32,
    ) {
        const COMPUTE_32F: i32 = 68;
        let (operations, sizes, factors) = ([transa, transb], [m, n, k], [alpha, beta]);
        let (matrices, many) = ([(a, lda), (b, ldb), (c, ldc)], Many::One);
        call.gemm_of(Gemm { operations, sizes, factors, matrices, many }, [a_type, b_type, c_type], COMPUTE_32F)
    }
}
