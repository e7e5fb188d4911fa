//! The kernel that every bundle has for fills. Its name also tells which source a binary is from.

use cuport_compiler::Argument;

/// Its parameters are a pointer, a count of bytes, and a pattern of 64 bytes.
pub const ARGUMENTS: [Argument; 4] =
    [Argument::Base(0), Argument::Offset(0), Argument::Value(1), Argument::Value(2)];

const SOURCE: &str = "
// The runtime's fills. Each byte gets that of the pattern at its offset modulo 64.
__attribute__((max_global_work_dim(0)))
kernel void NAME(global uchar* restrict base, ulong offset, ulong bytes, uint16 pattern) {
    const union { uint16 whole; uchar bytes[64]; } line = {pattern};
    const ulong end = offset + bytes;
    const ulong first = min((offset + 63) / 64 * 64, end), last = max(end / 64 * 64, first);
    for (ulong at = offset; at < first; at++) base[at] = line.bytes[at % 64];
    for (ulong at = first / 64; at < last / 64; at++) ((global uint16*)base)[at] = pattern;
    for (ulong at = last; at < end; at++) base[at] = line.bytes[at % 64];
}
";

pub fn name(design: &str) -> String {
    format!("cuport_fill_{design}")
}

pub fn source(design: &str) -> String {
    SOURCE.replace("NAME", &name(design))
}
