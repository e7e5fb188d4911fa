//! NVIDIA's libraries, and the parts of them that cuport does not provide.

/// The `-l` names that cuport's runtime library stands for.
pub const RUNTIME_NAMES: &[&str] = &[
    "cudart",
    "cudart_static",
    "cuda",
    "cudadevrt",
    "culibos",
    "nvToolsExt",
    "cublas",
    "cublas_static",
    // Static builds of cuBLAS name these too. Their own header is refused.
    "cublasLt",
    "cublasLt_static",
    "curand",
    "curand_static",
    "nvidia-ml",
];

/// One of NVIDIA's libraries.
#[derive(Debug, PartialEq, Eq)]
pub struct Library {
    pub name: &'static str,
    /// How the names of its headers start.
    headers: &'static [&'static str],
    /// How its `-l` names start.
    links: &'static [&'static str],
    /// The way forward.
    pub advice: &'static str,
}

const fn library(
    name: &'static str,
    headers: &'static [&'static str],
    links: &'static [&'static str],
    advice: &'static str,
) -> Library {
    Library { name, headers, links, advice }
}

/// Not all of `cuda/`, as projects have folders of that name too.
const LIBCUXX: &[&str] = &[
    "cuda/std/",
    "cuda/barrier",
    "cuda/iterator",
    "cuda/latch",
    "cuda/pipeline",
    "cuda/ptx",
    "cuda/semaphore",
    "cuda/stream_ref",
];
const ON_HOST: &str = "copy the data to the host and use a library there, or write the kernel";

pub const LIBRARIES: &[Library] = &[
    library(
        "cuBLAS",
        &["cublas", "nvblas"],
        &["nvblas"],
        "use the level 1, GEMV and GEMM of `cublas_v2.h`, or write the kernel",
    ),
    library("cuFFT", &["cufft"], &["cufft"], "write the kernel, or call FFTW on the host"),
    library("cuRAND", &["curand"], &[], "use the XORWOW, Philox or MRG32k3a generator"),
    library("cuSPARSE", &["cusparse"], &["cusparse"], ON_HOST),
    library("cuSOLVER", &["cusolver"], &["cusolver"], "call LAPACK on the host"),
    library("cuDNN", &["cudnn"], &["cudnn"], ON_HOST),
    library("cuTENSOR", &["cutensor"], &["cutensor"], ON_HOST),
    library(
        "Thrust",
        &["thrust/"],
        &[],
        "use the algorithms that the manual's page on CUB and Thrust lists, or write the kernel",
    ),
    library(
        "CUB",
        &["cub/"],
        &[],
        "use the classes that the manual's page on CUB and Thrust lists, or write the kernel",
    ),
    library("libcu++", LIBCUXX, &[], "use `std::` and CUDA's atomic functions"),
    library("CUTLASS", &["cutlass/", "cute/"], &[], ON_HOST),
    library("NPP", &["npp"], &["npp"], ON_HOST),
    library("nvJPEG", &["nvjpeg"], &["nvjpeg"], "use libjpeg on the host"),
    library("NCCL", &["nccl"], &["nccl"], "exchange the data through the host"),
    library("NVSHMEM", &["nvshmem"], &["nvshmem"], "exchange the data through the host"),
    library(
        "NVRTC",
        &["nvrtc", "nvJitLink"],
        &["nvrtc", "nvJitLink"],
        "put the kernel in a `.cu` file",
    ),
    library("CUPTI", &["cupti"], &["cupti"], "leave it out under `#ifdef __CUPORT__`"),
    library("OptiX", &["optix"], &[], ON_HOST),
    library(
        "Graphics interop",
        &["cuda_gl_", "cudaGL", "cuda_egl_", "cuda_vdpau_"],
        &[],
        "copy the picture to the host and upload it from there",
    ),
];

/// Whether a name is spelled like those of cuBLAS, cuRAND or NVML, of which cuport has a part.
pub fn owns_name(name: &str) -> bool {
    let starts = ["cublas", "CUBLAS_", "curand", "CURAND_", "nvml", "NVML_"];
    starts.iter().any(|start| name.starts_with(start))
}

/// The library that a header belongs to.
pub fn of_header(header: &str) -> Option<&'static Library> {
    LIBRARIES.iter().find(|library| library.headers.iter().any(|start| header.starts_with(start)))
}

/// The library that `-lNAME` asks for.
pub fn of_link(name: &str) -> Option<&'static Library> {
    LIBRARIES.iter().find(|library| library.links.iter().any(|start| name.starts_with(start)))
}
