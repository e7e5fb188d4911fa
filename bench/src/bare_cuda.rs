//! The peers: built by nvcc, and launched with nothing between them and the driver.

use std::ffi::{CString, c_void};
use std::process::Command;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use cudarc::driver::sys::{CUdeviceptr, CUfunction, CUmodule, CUstream};
use cudarc::driver::{result as driver, sys};

use crate::cases::Case;

const SOURCE: &str = include_str!("../peers/kernels.cu");

/// The first CUDA GPU. What it holds lasts until the process ends.
pub struct BareCuda {
    module: CUmodule,
    stream: CUstream,
    /// Two inputs and an output.
    buffers: [CUdeviceptr; 3],
    len: usize,
}

/// A peer with its grid and its arguments.
pub struct Launch {
    function: CUfunction,
    sizes: [u32; 4],
    words: Vec<u64>,
}

fn build() -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("peers.cu"), SOURCE)?;
    let mut nvcc = Command::new("nvcc");
    nvcc.current_dir(&folder).args([
        "-O3",
        "-arch=native",
        "-cubin",
        "peers.cu",
        "-o",
        "peers.cubin",
    ]);
    let output = nvcc.output().context("cannot run nvcc; put the CUDA toolkit's `bin` on PATH")?;
    ensure!(output.status.success(), "nvcc failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(std::fs::read(folder.path().join("peers.cubin"))?)
}

impl BareCuda {
    /// # Safety
    ///
    /// cuport has opened `cuda:0`, so the driver is loaded.
    pub unsafe fn open([a, b]: [&[f32]; 2]) -> Result<Self> {
        let cubin = build()?;
        // SAFETY: the image is nvcc's, and each copy fits its buffer.
        unsafe {
            driver::ctx::set_current(driver::primary_ctx::retain(driver::device::get(0)?)?)?;
            let allocate = || driver::malloc_sync(size_of_val(a));
            let buffers = [allocate()?, allocate()?, allocate()?];
            driver::memcpy_htod_sync(buffers[0], a)?;
            driver::memcpy_htod_sync(buffers[1], &b[..a.len()])?;
            driver::ctx::synchronize()?;
            let stream = driver::stream::create(driver::stream::StreamKind::NonBlocking)?;
            let module = driver::module::load_data(cubin.as_ptr().cast())?;
            Ok(Self { module, stream, buffers, len: a.len() })
        }
    }

    /// The peer of a case, or the empty kernel.
    pub fn prepare(&self, case: Option<&Case>) -> Result<Launch> {
        let name = CString::new(case.map_or("empty", |case| case.name))?;
        // SAFETY: the module is loaded.
        let function = unsafe { driver::module::get_function(self.module, name) }?;
        let Some(case) = case else {
            return Ok(Launch { function, sizes: [1; 4], words: Vec::new() });
        };
        ensure!(case.len <= self.len, "the buffers are too short for {}", case.name);
        let sizes =
            [case.blocks.0, case.blocks.1, case.threads.0, case.threads.1].map(|size| size as u32);
        Ok(Launch { function, sizes, words: [&self.buffers[..], &[case.n as u64]].concat() })
    }

    pub fn launch(&self, launch: &Launch) -> Result<()> {
        let mut params = [null_mut::<c_void>(); 4];
        for (param, word) in params.iter_mut().zip(&launch.words) {
            *param = std::ptr::from_ref(word).cast_mut().cast();
        }
        let ([bx, by, tx, ty], params) = (launch.sizes, params.as_mut_ptr());
        // SAFETY: the arguments are the peer's, and the buffers are long enough for its case.
        let status = unsafe {
            sys::cuLaunchKernel(
                launch.function,
                bx,
                by,
                1,
                tx,
                ty,
                1,
                0,
                self.stream,
                params,
                null_mut(),
            )
        };
        Ok(status.result()?)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream exists.
        Ok(unsafe { driver::stream::synchronize(self.stream) }?)
    }

    /// The start of the output after one launch on zeros.
    pub fn output_of(&self, launch: &Launch, len: usize) -> Result<Vec<f32>> {
        let mut output = vec![0.0; len.min(self.len)];
        // SAFETY: the buffer has at least that many elements.
        unsafe {
            driver::memset_d8_async(self.buffers[2], 0, size_of_val(&output[..]), self.stream)?;
            self.launch(launch)?;
            self.synchronize()?;
            driver::memcpy_dtoh_sync(&mut output, self.buffers[2])?;
        }
        Ok(output)
    }
}
