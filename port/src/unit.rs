//! The device code of one source file, and its form in an object file.
//!
//! | Bytes | Content |
//! | --- | --- |
//! | 16 | A mark |
//! | 4 | The version of the format |
//! | 2 | 1 for `-use_fast_math` |
//! | 2 | The architecture |
//! | 8 | The size of the whole |
//! | The rest | What clang wrote |

use std::sync::Arc;

use cuport_compiler::ir::Span;

use crate::{Code, Diagnostic, llvm, lower};

/// The mark with its bits inverted, so that the runtime library does not hold the mark itself.
const INVERTED_MARK: u128 = !u128::from_le_bytes(*b"\x89cuport unit\r\n\x1a\n");
const VERSION: u32 = 1;
/// The most bytes of clang's output.
const MAX_BYTES: usize = 1 << 30;

fn mark() -> [u8; 16] {
    (!std::hint::black_box(INVERTED_MARK)).to_le_bytes()
}

fn error(code: Code, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(code, &Span { file: "device code".into(), line: 0 }, message)
}

/// How a file is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitOptions {
    /// The number in the `sm_80` that `__CUDA_ARCH__` stood for.
    pub architecture: u16,
    /// `-use_fast_math`.
    pub fast_math: bool,
}

/// A `__global__` function.
#[derive(Clone, Debug)]
pub struct KernelInfo {
    /// Its mangled name, by which the host registers it.
    pub symbol: String,
    /// The user's name for it, with any template arguments.
    pub name: String,
    /// Where it is defined.
    pub span: Span,
}

/// The device code of one source file.
pub struct Unit {
    text: Arc<str>,
    pub(crate) llvm: llvm::Module,
    pub(crate) options: UnitOptions,
}

impl Unit {
    /// The bytes that [`Self::encoded_len`] needs.
    pub const HEADER_BYTES: usize = 32;

    /// Reads what clang wrote under [`CLANG_FLAGS`](crate::CLANG_FLAGS).
    pub fn new(llvm: String, options: UnitOptions) -> Result<Self, Diagnostic> {
        if llvm.len() > MAX_BYTES {
            return Err(error(Code::Limit, "the file has over 1 GiB of device code"));
        }
        let text: Arc<str> = llvm.into();
        let llvm = llvm::parse(&text).map_err(|cause| error(Code::Internal, cause))?;
        Ok(Self { text, llvm, options })
    }

    /// The bytes to embed in the host's object file.
    pub fn encode(&self) -> Vec<u8> {
        let (flags, len) = (
            u32::from(self.options.fast_math) | u32::from(self.options.architecture) << 16,
            (Self::HEADER_BYTES + self.text.len()) as u64,
        );
        [
            &mark()[..],
            &VERSION.to_le_bytes(),
            &flags.to_le_bytes(),
            &len.to_le_bytes(),
            self.text.as_bytes(),
        ]
        .concat()
    }

    /// The size of an encoded unit, header included, given its start.
    pub fn encoded_len(header: &[u8; Self::HEADER_BYTES]) -> Result<usize, Diagnostic> {
        if header[..16] != mark() {
            return Err(error(Code::Object, "it was not compiled by cuport"));
        }
        let version = u32::from_le_bytes(std::array::from_fn(|at| header[16 + at]));
        if version != VERSION {
            return Err(error(
                Code::Object,
                format!("it has format {version}, and this cuport reads format {VERSION}"),
            ));
        }
        Ok(u64::from_le_bytes(std::array::from_fn(|at| header[24 + at])) as usize)
    }

    /// Reads what [`Self::encode`] wrote, from the start of the bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let damaged = || error(Code::Object, "it is cut short or damaged");
        let len = Self::encoded_len(bytes.first_chunk().ok_or_else(damaged)?)?;
        let text =
            bytes.get(Self::HEADER_BYTES..len).and_then(|text| std::str::from_utf8(text).ok());
        Self::new(
            text.ok_or_else(damaged)?.to_owned(),
            UnitOptions {
                fast_math: bytes[20] & 1 == 1,
                architecture: u16::from_le_bytes([bytes[22], bytes[23]]),
            },
        )
    }

    /// Reads every unit that is embedded in an object file or an archive.
    pub fn find_all(file: &[u8]) -> Result<Vec<Self>, Diagnostic> {
        memchr::memmem::find_iter(file, &mark()).map(|start| Self::decode(&file[start..])).collect()
    }

    /// Its kernels, in order.
    pub fn kernels(&self) -> Vec<KernelInfo> {
        let kernels = self.llvm.functions.iter().filter(|function| function.is_kernel);
        kernels.map(|kernel| lower::kernel_info(&self.llvm, kernel)).collect()
    }
}
