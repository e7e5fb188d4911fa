//! The instructions that are translated, which is also the manual's list of them.

use super::machine::Machine;
use super::parse::Instruction;
use super::{Result, bits, convert, float, integer, memory, threads};

/// Instructions of inline PTX that are translated alike.
pub struct PtxForm {
    /// Their names, without modifiers or types.
    pub instructions: &'static [&'static str],
    /// The variants that are accepted, in Markdown.
    pub variants: &'static str,
    on: On,
    pub(super) translate: fn(&mut Machine<'_>, &mut Instruction) -> Result,
}

/// The types that a form is for.
#[derive(PartialEq)]
enum On {
    Integers,
    Floats,
    Any,
}

impl PtxForm {
    pub(super) fn covers(&self, name: &str, is_float: bool) -> bool {
        self.instructions.contains(&name)
            && self.on != if is_float { On::Integers } else { On::Floats }
    }
}

macro_rules! forms {
    ($([$($name:literal)*] on $on:ident by $translate:path: $variants:literal;)*) => {
        /// Every form of inline PTX that is translated.
        pub const PTX_FORMS: &[PtxForm] = &[$(PtxForm {
            instructions: &[$($name),*],
            variants: $variants,
            on: On::$on,
            translate: $translate,
        }),*];
    };
}

forms! {
    ["mov"] on Any by convert::copy:
        "Also packing and unpacking. Reads `%tid`, `%ntid`, `%ctaid`, `%nctaid`, `%laneid`, \
         `%lanemask_*`, `WARP_SZ`, and `%warpid`, which is the warp's position in its block";
    ["add" "sub" "addc" "subc"] on Integers by integer::add:
        "Integers; `.sat`, `.cc`. A carry lasts from one statement to the next within a function";
    ["mul" "mad" "madc" "mul24" "mad24"] on Integers by integer::multiply:
        "Integers; `.lo`, `.hi`, `.wide`, `.cc`";
    ["div" "rem" "min" "max"] on Integers by integer::binary: "Integers";
    ["abs" "neg"] on Integers by integer::unary: "Integers";
    ["sad"] on Integers by integer::distance: "All";
    ["dp4a" "dp2a"] on Integers by integer::dot: "All";
    ["and" "or" "xor" "not" "cnot"] on Integers by bits::logic: "All";
    ["lop3"] on Integers by bits::lookup: "Without a predicate";
    ["shl" "shr"] on Integers by bits::shift: "All";
    ["shf"] on Integers by bits::funnel: "All";
    ["popc" "clz" "brev" "bfind"] on Integers by bits::count: "All";
    ["bfe" "bfi"] on Integers by bits::field: "All";
    ["prmt"] on Integers by bits::permute: "The default mode";
    ["add" "sub" "mul" "fma" "mad" "div" "rcp" "sqrt" "min" "max" "abs" "neg" "copysign"]
        on Floats by float::arithmetic:
        "`.f32`, `.f64`, `.f16`, `.bf16` and their pairs; `.rn`, `.approx`, `.full`, `.ftz`, `.sat`, `.NaN`";
    ["rsqrt" "ex2" "lg2" "sin" "cos" "tanh"] on Floats by float::arithmetic: "`.approx`, `.ftz`";
    ["setp" "set"] on Any by convert::compare: "Integers, `.f32` and `.f64`";
    ["selp" "slct"] on Any by convert::select: "All";
    ["cvt"] on Any by convert::convert:
        "Among integers, `.f32` and `.f64`, and between `.f32` and the 16-bit floats; \
         `.rn`, `.rni`, `.rzi`, `.rmi`, `.rpi`, `.ftz`, `.sat`";
    ["ld" "ldu" "st"] on Any by memory::access:
        "Through 64-bit addresses; vectors, cache hints, `.volatile`, orders and scopes";
    ["atom" "red"] on Any by memory::atomic:
        "32 and 64 bits; `.add`, `.min`, `.max`, `.and`, `.or`, `.xor`, `.exch`, `.cas`";
    ["cvta"] on Integers by memory::address: "`.global`";
    ["membar" "fence"] on Any by memory::fence: "Every scope; not `.proxy`";
    ["prefetch" "prefetchu" "nanosleep" "pmevent"] on Any by memory::hint: "They do nothing";
    ["bar" "barrier"] on Any by threads::barrier: "`.sync` of the whole block, and `.warp.sync`";
    ["shfl"] on Integers by threads::shuffle: "All, with or without `.sync`";
    ["vote" "activemask"] on Integers by threads::vote: "All, with or without `.sync`";
    ["trap" "brkpt"] on Any by threads::trap: "They fail the kernel";
}
