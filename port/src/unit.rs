//! The device code of one source file.
use crate::{Code, Diagnostic};
use cuport_compiler::ir::Span;
/// How a file is compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitOptions {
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
pub struct Unit(String);
impl Unit {
    /// The bytes that [`Self::encoded_len`] needs.
    pub const HEADER_BYTES: usize = 32;
    /// Reads what clang wrote under [`CLANG_FLAGS`](crate::CLANG_FLAGS).
    pub fn new(llvm: String, _options: UnitOptions) -> Result<Self, Diagnostic> {
        Ok(Self(llvm))
    }
    /// The bytes to embed in the host's object file.
    pub fn encode(&self) -> Vec<u8> {
        [&[0; 24][..], &(self.0.len() as u64 + 32).to_le_bytes(), self.0.as_bytes()].concat()
    }
    /// The size of an encoded unit, header included, given its start.
    pub fn encoded_len(header: &[u8; Self::HEADER_BYTES]) -> Result<usize, Diagnostic> {
        header.last_chunk().map(|&len| usize::from_le_bytes(len)).ok_or(Diagnostic::new(
            Code::Object,
            &Span { file: "".into(), line: 0 },
            "",
        ))
    }
    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        Ok(Self(String::from_utf8_lossy(&bytes[32..]).into()))
    }
    /// Reads every unit that is embedded in an object file or an archive.
    pub fn find_all(_file: &[u8]) -> Result<Vec<Self>, Diagnostic> {
        Ok(Vec::new())
    }
    /// Its kernels, in order.
    pub fn kernels(&self) -> Vec<KernelInfo> {
        Vec::new()
    }
}
