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
    /// CUDA C++ that Rust can say, for `cuport translate --to rust`.
    Translated,
}

impl Language {
    /// The kernel for a seed. `NAME` stands for its name.
    pub fn kernel(self, seed: u64) -> Node {
        match self {
            Self::Cuda | Self::Translated => cuda::kernel(seed, self == Self::Translated),
            Self::Rust => rust::kernel(seed),
        }
    }

    /// The extension of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Cuda => "cu",
            Self::Rust => "rs",
            Self::Translated => "cuh",
        }
    }

    /// A whole program, which prints a number and a digest for each kernel.
    pub fn program(self, kernels: &[String]) -> String {
        const MAIN: &str = include_str!("../harness/main.cu");
        let cuda = |dialect| (MAIN.replace("// DIALECT", dialect), "{NAME, NAME_block},\n");
        let (harness, entry) = match self {
            Self::Cuda => cuda(include_str!("../harness/whole.h")),
            Self::Translated => cuda(include_str!("../harness/plain.h")),
            Self::Rust => {
                (include_str!("../harness/main.rs.in").into(), "entry!(NAME, NAME_BLOCK),\n")
            }
        };
        let texts: String = kernels.iter().map(String::as_str).enumerate().map(named).collect();
        let table: String = kernels.iter().map(|_| entry).enumerate().map(named).collect();
        harness.replace("// KERNELS", &texts).replace("// TABLE", &table)
    }
}

fn named((at, text): (usize, &str)) -> String {
    text.replace("NAME", &format!("k{at}"))
}

/// The Rust program that launches the translations of some kernels.
fn launcher(kernels: &[String]) -> String {
    let entry = |(at, kernel): (usize, &String)| {
        let (_, rest) = kernel.split_once("NAME_block").unwrap_or_default();
        let (block, _) = rest.split_once(';').unwrap_or_default();
        named((at, &format!("entry!(NAME, {block}),\n")))
    };
    let table: String = kernels.iter().enumerate().map(entry).collect();
    include_str!("../harness/translated.rs.in").replace("// TABLE", &table)
}
