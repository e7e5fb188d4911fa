//! Random kernels in which nothing is undefined, as CUDA C++ and as Rust.
//!
//! Each runs on cuport's devices and under an *oracle*, which owes nothing to cuport: g++ or rustc
//! with the threads played on the host, or nvcc. A kernel that differs is shrunk.

mod batch;
mod collective;
mod cuda;
mod mutate;
mod rust;
mod shrink;
mod tree;

pub use batch::{Failure, Oracle, Tools};
pub use mutate::mutations;
pub use shrink::shrink;
pub use tree::Node;

/// What a kernel is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// CUDA C++, for `cuport cc`.
    Cuda,
    /// A `#[kernel]`.
    Rust,
}

impl Language {
    /// The kernel for a seed. `NAME` stands for its name.
    pub fn kernel(self, seed: u64) -> Node {
        match self {
            Self::Cuda => cuda::kernel(seed),
            Self::Rust => rust::kernel(seed),
        }
    }

    /// The extension of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
            Self::Rust => "rs",
        }
    }

    /// A whole program, which prints a number and a digest for each kernel.
    pub fn program(self, kernels: &[String]) -> String {
        let (harness, entry) = match self {
            Self::Cuda => (include_str!("../harness/main.cu"), "{NAME, NAME_block},\n"),
            Self::Rust => (include_str!("../harness/main.rs.in"), "entry!(NAME, NAME_BLOCK),\n"),
        };
        let named = |(at, text): (usize, &str)| text.replace("NAME", &format!("k{at}"));
        let texts: String = kernels.iter().map(String::as_str).enumerate().map(named).collect();
        let table: String = kernels.iter().map(|_| entry).enumerate().map(named).collect();
        harness.replace("// KERNELS", &texts).replace("// TABLE", &table)
    }
}
