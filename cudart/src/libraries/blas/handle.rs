//! Handles and their settings, statuses, and the copies between host and device.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Fault, Result};
use crate::abi::{Handles, Out};
use crate::api::copy;
use crate::graph::Operation;
use crate::libraries::{own_stream, version_part};
use crate::memory::{Direction, Rows, Transfer};
use crate::{context, process, stream};

/// cuBLAS 12.0.0.
const VERSION: i32 = 120_000;

#[derive(Default)]
pub struct Settings {
    pub stream: usize,
    pub pointer_mode: i32,
    /// These two allow a less exact result, and are only remembered.
    math_mode: i32,
    atomics_mode: i32,
}

static HANDLES: Handles<Arc<Mutex<Settings>>> = Handles::new();

pub fn settings(handle: usize) -> Result<Arc<Mutex<Settings>>> {
    HANDLES.get(handle).or(Err(Fault::NotInitialized))
}

fn require(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Fault::InvalidValue) }
}

fn give<T>(out: &Out<T>, value: T) -> Result {
    out.set(value).or(Err(Fault::InvalidValue))
}

fn describe(status: i32) -> [&'static CStr; 2] {
    match status {
        0 => [c"CUBLAS_STATUS_SUCCESS", c"success"],
        1 => [c"CUBLAS_STATUS_NOT_INITIALIZED", c"the library has no such handle, or no device"],
        3 => [c"CUBLAS_STATUS_ALLOC_FAILED", c"out of memory"],
        7 => [c"CUBLAS_STATUS_INVALID_VALUE", c"invalid argument"],
        8 => [c"CUBLAS_STATUS_ARCH_MISMATCH", c"the device lacks a feature"],
        11 => [c"CUBLAS_STATUS_MAPPING_ERROR", c"device memory cannot be reached"],
        13 => [c"CUBLAS_STATUS_EXECUTION_FAILED", c"the work failed on the device"],
        14 => [c"CUBLAS_STATUS_INTERNAL_ERROR", c"internal error"],
        15 => [c"CUBLAS_STATUS_NOT_SUPPORTED", c"not supported"],
        16 => [c"CUBLAS_STATUS_LICENSE_ERROR", c"a licence is missing"],
        _ => [c"unrecognized status"; 2],
    }
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusName(status: i32) -> *const c_char {
    describe(status)[0].as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString(status: i32) -> *const c_char {
    describe(status)[1].as_ptr()
}

/// Copies `lines` runs of elements, and waits unless there is a stream. Each side is an address and
/// the elements from one run to the next.
fn transfer(
    [len, lines, element_bytes]: [i32; 3],
    sides: [(usize, i32); 2],
    stream: Option<usize>,
) -> Result {
    require(len >= 0 && lines >= 0 && element_bytes > 0 && sides.iter().all(|side| side.1 > 0))?;
    let is_packed = lines == 1 || sides.iter().all(|side| side.1 == len);
    let (size, lines) = (element_bytes as usize, lines as usize);
    let width = len as usize * size;
    let [from, to] = sides.map(|(address, step)| Rows::flat(address, step as usize * size, lines));
    let transfer = match is_packed {
        true => Transfer::linear(
            to.address,
            from.address,
            width.saturating_mul(lines),
            Direction::INFERRED,
        ),
        false => Transfer { to, from, extent: [width, lines, 1], direction: Direction::INFERRED },
    };
    let outcome = match stream {
        Some(stream) => stream::enqueue(own_stream(stream), &Operation::Copy(transfer)),
        None => copy::now(transfer),
    };
    outcome.map_err(|status| {
        let (_, text) = status.describe().unwrap_or_default();
        process::warn(format_args!("a copy for cuBLAS failed: {}", text.to_string_lossy()));
        Fault::MappingError
    })
}

exports! {
    fn cublasCreate_v2(handle: Out<usize>) {
        require(!handle.is_null())?;
        context::current().or(Err(Fault::NotInitialized))?;
        give(&handle, HANDLES.add(Arc::default()))
    }
    fn cublasDestroy_v2(handle: usize) {
        HANDLES.remove(handle).or(Err(Fault::NotInitialized))?;
        // As in cuBLAS, it waits for the device. A failure there is for a later call to return.
        let _ = context::opened().try_for_each(|context| context.synchronize());
        Ok(())
    }
    fn cublasGetVersion_v2(_handle: usize, version: Out<i32>) { give(&version, VERSION) }
    fn cublasGetProperty(part: i32, value: Out<i32>) {
        give(&value, version_part(part, [12, 0, 0]).ok_or(Fault::InvalidValue)?)
    }

    fn cublasSetStream_v2(handle: usize, stream: usize) {
        settings(handle).map(|settings| settings.lock().stream = stream)
    }
    fn cublasGetStream_v2(handle: usize, stream: Out<usize>) {
        give(&stream, settings(handle)?.lock().stream)
    }
    fn cublasSetPointerMode_v2(handle: usize, mode: i32) {
        let settings = settings(handle)?;
        require(matches!(mode, 0 | 1)).map(|()| settings.lock().pointer_mode = mode)
    }
    fn cublasGetPointerMode_v2(handle: usize, mode: Out<i32>) {
        give(&mode, settings(handle)?.lock().pointer_mode)
    }
    fn cublasSetMathMode(handle: usize, mode: i32) {
        let settings = settings(handle)?;
        require(matches!(mode & !16, 0..=3)).map(|()| settings.lock().math_mode = mode)
    }
    fn cublasGetMathMode(handle: usize, mode: Out<i32>) {
        give(&mode, settings(handle)?.lock().math_mode)
    }
    fn cublasSetAtomicsMode(handle: usize, mode: i32) {
        let settings = settings(handle)?;
        require(matches!(mode, 0 | 1)).map(|()| settings.lock().atomics_mode = mode)
    }
    fn cublasGetAtomicsMode(handle: usize, mode: Out<i32>) {
        give(&mode, settings(handle)?.lock().atomics_mode)
    }
    // The routines take what they need from the pool.
    fn cublasSetWorkspace_v2(handle: usize, workspace: usize, _bytes: usize) {
        settings(handle).and(require(workspace.is_multiple_of(256)))
    }

    fn cublasSetVector | fn cublasGetVector(n: i32, size: i32, x: usize, incx: i32, y: usize, incy: i32) {
        transfer([1, n, size], [(x, incx), (y, incy)], None)
    }
    fn cublasSetVectorAsync | fn cublasGetVectorAsync(
        n: i32, size: i32, x: usize, incx: i32, y: usize, incy: i32, stream: usize
    ) {
        transfer([1, n, size], [(x, incx), (y, incy)], Some(stream))
    }
    fn cublasSetMatrix | fn cublasGetMatrix(
        rows: i32, cols: i32, size: i32, a: usize, lda: i32, b: usize, ldb: i32
    ) {
        transfer([rows, cols, size], [(a, lda), (b, ldb)], None)
    }
    fn cublasSetMatrixAsync | fn cublasGetMatrixAsync(
        rows: i32, cols: i32, size: i32, a: usize, lda: i32, b: usize, ldb: i32, stream: usize
    ) {
        transfer([rows, cols, size], [(a, lda), (b, ldb)], Some(stream))
    }
}
