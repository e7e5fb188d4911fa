//! Findings in words.

use std::fmt;
use std::io::{BufRead, BufReader};

use super::{Allocation, Finding, Kind, Role, Site};

/// The most characters of a line that are shown.
const MAX_SOURCE: usize = 200;

/// Whether a kind is an error, what it is, and the way forward.
pub fn words(kind: Kind) -> (bool, &'static str, &'static str) {
    match kind {
        Kind::OutOfRange => {
            (true, "out-of-range access", "guard the index, or check the size and the pointer")
        }
        Kind::Misaligned => {
            (true, "misaligned access", "cast only addresses that are aligned for the wider type")
        }
        Kind::UseAfterFree => (true, "use after free", "free the memory after its last use"),
        Kind::UnwrittenRead => (
            true,
            "read of uninitialised memory",
            "write or clear it first; only some devices start it as zeros",
        ),
        Kind::Race => (
            true,
            "data race",
            "put a barrier between the two, use atomics, or give each thread its own element",
        ),
        Kind::DivergentBarrier => (
            true,
            "divergent barrier",
            "move the barrier out of the branch, or give all threads the same number of rounds",
        ),
        Kind::BadMask => (
            true,
            "bad warp mask",
            "name just the lanes that make the call, the lane that is read among them",
        ),
        Kind::DivisionByZero => (true, "integer division by zero", "guard the divisor"),
        Kind::HostDereference => (
            true,
            "host dereference of a device pointer",
            "copy the memory with cudaMemcpy, or allocate it with cudaMallocManaged",
        ),
        Kind::Lockstep => (
            false,
            "lanes of a warp count on lockstep",
            "put __syncwarp() between the two; no GPU since Volta promises lockstep",
        ),
        Kind::SameValue => (
            false,
            "threads write the same value in no order",
            "it is harmless as long as the values are always the same",
        ),
        Kind::UnorderedAccess => (
            false,
            "one access may come before or after another",
            "it is harmless if either order will do; an atomic read says so",
        ),
        Kind::PartialBarrier => (
            false,
            "only some threads reach a barrier",
            "it orders just those threads; move it out of the branch if all should wait",
        ),
        Kind::AbsentLane => (
            false,
            "a shuffle reads a lane that takes no part",
            "the value is undefined, which is harmless only if it is not used",
        ),
        Kind::UnwrittenCopy => (
            false,
            "copy of uninitialised memory",
            "it is harmless only if the host does not use those bytes",
        ),
        Kind::FailedCall => {
            (false, "a CUDA call failed", "it is harmless only if the program expects that")
        }
        Kind::Leak => (false, "memory leak", "free it after its last use"),
        Kind::Incomplete => (
            false,
            "races in the rest of this launch's memory are not looked for",
            "check a smaller problem",
        ),
    }
}

/// A line of a file. Rust names files from the root of a workspace, which may be further up.
pub fn source(file: &str, line: u32) -> Option<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let path = here.ancestors().map(|folder| folder.join(file)).find(|path| path.is_file())?;
    let mut lines = BufReader::new(std::fs::File::open(path).ok()?).split(b'\n');
    let bytes = lines.nth((line as usize).checked_sub(1)?)?.ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let plain = text.trim().chars().map(|it| if it.is_control() { ' ' } else { it });
    Some(plain.filter(|&it| it != '\u{feff}').take(MAX_SOURCE).collect())
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "  {}: ", self.file)?,
            line => write!(f, "  {}:{line}: ", self.file)?,
        }
        match self.thread.zip(self.block) {
            Some(([x, y, z], [i, j, k])) => {
                write!(f, "thread ({x},{y},{z}) of block ({i},{j},{k})")?
            }
            None => f.write_str("the host")?,
        }
        writeln!(f, " {}", self.action)?;
        self.source.iter().try_for_each(|source| writeln!(f, "    | {source}"))?;
        self.callers.iter().try_for_each(|caller| writeln!(f, "    called from {caller}"))
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("  memory: ")?;
        self.offset.iter().try_for_each(|offset| write!(f, "byte {offset} of "))?;
        write!(f, "{} ({} bytes)", self.what, self.bytes)?;
        self.argument.iter().try_for_each(|name| write!(f, ", passed as `{name}`"))?;
        writeln!(f)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.severity, self.message)?;
        self.kernel.iter().try_for_each(|kernel| write!(f, " in kernel `{kernel}`"))?;
        writeln!(f)?;
        let (faults, rest): (Vec<_>, Vec<_>) =
            self.sites.iter().partition(|it| it.role == Role::Fault);
        faults.into_iter().try_for_each(|site| site.fmt(f))?;
        self.memory.iter().try_for_each(|memory| memory.fmt(f))?;
        rest.into_iter().try_for_each(|site| site.fmt(f))?;
        writeln!(f, "  help: {}", self.help)
    }
}
