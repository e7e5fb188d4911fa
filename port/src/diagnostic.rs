//! What cannot be translated, and what to do about it.

use std::fmt;

use cuport_compiler::CompileError;
use cuport_compiler::ir::Span;

macro_rules! codes {
    ($($name:ident = $number:literal, $title:literal, $advice:literal;)*) => {
        /// A kind of refusal. It displays as `P001`, and the numbers never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $(#[doc = $title] $name = $number,)*
        }

        impl Code {
            /// Every code, in order.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// What it is about, in a few words.
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$name => $title,)*
                }
            }

            /// The way forward.
            pub fn advice(self) -> &'static str {
                match self {
                    $(Self::$name => $advice,)*
                }
            }
        }
    };
}

codes! {
    Recursion = 1, "Recursion",
        "rewrite it as a loop, with an array for a stack if it needs one";
    DynamicParallelism = 2, "A launch or a runtime call in device code",
        "return to the host, and make the call there";
    InlinePtx = 3, "Inline PTX that is not in the manual's list",
        "write it in C++ or with an intrinsic; `#ifdef __CUPORT__` keeps the PTX for nvcc";
    Undefined = 4, "Device code that is declared and not defined",
        "define it, or build every file with `-rdc=true` and link them together";
    DeviceHeap = 5, "Allocation in device code",
        "allocate on the host and pass a pointer, or use an array of fixed size";
    IndirectCall = 6, "A call through a pointer that no device function fits",
        "take the function's address in device code, or call it directly";
    Type = 7, "A type that OpenCL C lacks",
        "use integers of at most 64 bits, `float` and `double`";
    Intrinsic = 8, "A function that OpenCL cannot provide",
        "see the manual's support table for what to use instead";
    Printf = 9, "A `printf` that cannot be formatted on the host",
        "use a literal format, and literals for `%s`";
    Limit = 10, "Device code past a limit of size or nesting",
        "split the function, or move large data to global memory";
    Object = 11, "An object file from another version of cuport",
        "rebuild it from its source";
    Internal = 12, "Output of clang that cuport does not understand",
        "write the line more plainly, or use a clang from 16 to 19; please report it";
    Jump = 13, "A jump into a loop, beside a barrier or a warp function",
        "enter the loop at its start";
    NvidiaOnly = 14, "Device code that only NVIDIA's GPUs can run",
        "for other devices, write the kernel without it, as the manual's page on device code shows";
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "P{:03}", *self as u32)
    }
}

/// One thing that cannot be translated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Its kind.
    pub code: Code,
    /// The user's line.
    pub span: Span,
    /// The column, from 1, or 0 if it is unknown.
    pub column: u32,
    /// The cause.
    pub message: String,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, span: &Span, message: impl Into<String>) -> Self {
        Self { code, span: span.clone(), column: 0, message: message.into() }
    }
}

impl From<CompileError> for Diagnostic {
    fn from(CompileError { span, message }: CompileError) -> Self {
        let code = if message.contains("malformed IR") { Code::Internal } else { Code::Limit };
        Self::new(code, &span, message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, span, message, .. } = self;
        write!(f, "{span}: error[{code}]: {message}; {}", code.advice())
    }
}

impl std::error::Error for Diagnostic {}
