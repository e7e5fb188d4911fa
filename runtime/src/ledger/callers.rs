//! The calls that led to an allocation: as return addresses, and then as source lines.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::Origin;
use crate::os;

const MAX_FRAMES: usize = 40;
const MAX_SHOWN: usize = 8;
/// How the paths start of files that are not the program's.
const SYSTEM_FILES: [&str; 3] = ["/rustc/", "/usr/include/", "/usr/lib/"];
/// How the names start of functions that are not the program's.
const SYSTEM_FUNCTIONS: [&str; 6] = ["cuport::", "backtrace::", "std::", "core::", "alloc::", "__"];
/// The functions that call a thread's first one.
const ROOTS: [&str; 4] =
    ["__rust_begin_short_backtrace", "__libc_start", "start_thread", "lang_start"];

/// The return addresses, innermost first.
#[cold]
pub fn capture(origin: Origin) -> Vec<usize> {
    let floor = if let Origin::Above(floor) = origin { floor } else { 0 };
    let mut stack = Vec::with_capacity(16);
    backtrace::trace(|frame| {
        if frame.sp() as usize >= floor && !frame.ip().is_null() {
            stack.push(frame.ip() as usize);
        }
        stack.len() < MAX_FRAMES
    });
    stack
}

/// One call. A frame has several if functions were inlined.
struct Call {
    address: usize,
    function: Option<String>,
    line: Option<(PathBuf, u32)>,
}

fn calls_at(address: usize) -> Vec<Call> {
    let mut calls = Vec::new();
    backtrace::resolve(address as _, |symbol| {
        let function = symbol.name().map(|name| format!("{name:#}"));
        let line = symbol.filename().map(Path::to_owned).zip(symbol.lineno());
        calls.push(Call { address, function, line });
    });
    if calls.is_empty() {
        calls.push(Call { address, function: None, line: None });
    }
    calls
}

impl Call {
    fn name(&self) -> &str {
        self.function.as_deref().unwrap_or_default()
    }

    fn is_the_programs(&self) -> bool {
        let name = self.name().trim_start_matches('<');
        let in_system = |(file, _): &(PathBuf, u32)| {
            // The header has the templates of `cudaMalloc` and its kin.
            SYSTEM_FILES.iter().any(|start| file.starts_with(start))
                || file.ends_with("cuport/host_overloads.h")
        };
        !SYSTEM_FUNCTIONS.iter().any(|start| name.starts_with(start))
            && !self.line.as_ref().is_some_and(in_system)
    }

    fn describe(&self) -> String {
        let place = match &self.line {
            Some((file, line)) => {
                let here = std::env::current_dir().unwrap_or_default();
                format!("{}:{line}", file.strip_prefix(here).unwrap_or(file).display())
            }
            // The call is the instruction before its return address.
            None => os::code_position(self.address - 1),
        };
        self.function.as_ref().map_or(place.clone(), |function| format!("{place} in {function}"))
    }
}

/// Where an allocation was made, and on further lines, who called that.
pub fn describe(origin: Origin, stack: &[usize]) -> String {
    let mut calls: Vec<_> = stack.iter().flat_map(|&address| calls_at(address)).collect();
    let is_root = |call: &Call| ROOTS.iter().any(|root| call.name().contains(root));
    calls.truncate(calls.iter().position(is_root).unwrap_or(usize::MAX));
    calls.truncate(calls.iter().position(|it| it.name() == "main").map_or(usize::MAX, |at| at + 1));
    calls.retain(Call::is_the_programs);

    let mut text = match origin {
        Origin::Runtime => return "for cuport's own use".into(),
        Origin::Above(_) if calls.is_empty() => {
            return "at lines that were not traced; CUPORT_LEAKS=1 traces all".into();
        }
        Origin::Above(_) => format!("at {}", calls.remove(0).describe()),
        Origin::Line(own) => {
            let is_own = |(file, _): &(PathBuf, u32)| file.ends_with(own.file());
            let line = |call: &Call| Some(call.line.as_ref().filter(|it| is_own(it))?.1);
            // The compiler and the debug information can give a call of several lines different ones.
            let exact = calls.iter().position(|call| line(call) == Some(own.line()));
            let at = exact.or_else(|| calls.iter().position(|call| line(call).is_some()));
            let call = at.and_then(|at| calls.drain(..=at).next_back());
            let function = call.and_then(|call| call.function).map(|name| format!(" in {name}"));
            format!("at {}:{}{}", own.file(), own.line(), function.unwrap_or_default())
        }
    };
    for call in calls.iter().take(MAX_SHOWN) {
        let _ = write!(text, "\n      called from {}", call.describe());
    }
    text
}
