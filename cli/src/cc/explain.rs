//! Reading clang's errors, and giving a code to those that come from a limit of cuport.

use cuport_port::Code;

use crate::finding::{Cause, Finding, line_range};
use crate::libraries;

/// How the names start of the toolkit's own headers that cuport may lack.
const TOOLKIT_HEADERS: &[&str] = &[
    "cooperative_groups/",
    "crt/",
    "cuda_awbarrier",
    "cuda_fp",
    "cuda_occupancy",
    "cudaTypedefs",
    "nvfunctional",
];

const LAUNCH: &str = "a kernel is launched from device code";

/// The errors in clang's messages that have a place, once each.
pub fn errors(messages: &str) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    let mut includers = String::new();
    for line in messages.lines() {
        let is_summary = line.starts_with(char::is_numeric) && line.contains(" generated");
        if line.starts_with("In file included from ") {
            includers += &format!("{line}\n");
        } else if !is_summary {
            found.extend(parse(line));
            let text = found.last_mut().and_then(|last| last.verbatim.as_mut());
            text.into_iter().for_each(|text| *text += &format!("{includers}{line}\n"));
            includers.clear();
        }
    }
    found.iter_mut().for_each(classify);

    // One launch gives several errors.
    let place = |error: &Finding| (error.file.clone(), error.line);
    let launches: Vec<_> =
        found.iter().filter(|error| error.message == LAUNCH).map(place).collect();
    found.retain(|error| error.message == LAUNCH || !launches.contains(&place(error)));
    found.dedup_by(|a, b| {
        a.cause != Cause::Source && place(a) == place(b) && a.message == b.message
    });
    found
}

/// Reads `FILE:LINE:COLUMN: error: MESSAGE`.
fn parse(line: &str) -> Option<Finding> {
    let (place, message) = line.split_once(": error: ").or(line.split_once(": fatal error: "))?;
    let mut parts = place.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let (file, message) = (parts.next()?.to_owned(), message.to_owned());
    Some(Finding {
        cause: Cause::Source,
        file,
        line,
        column,
        message,
        verbatim: Some(String::new()),
    })
}

fn classify(error: &mut Finding) {
    let (message, text) = (&error.message, error.verbatim.as_deref().unwrap_or_default());
    let name = message.split('\'').nth(1).unwrap_or_default().to_owned();
    let in_device_code = |callee: &str| {
        ["__global__", "__device__"].iter().any(|caller| {
            message.starts_with(&format!("reference to {callee} function"))
                && message.ends_with(&format!("in {caller} function"))
                || text.contains(&format!("call to {callee} function from {caller} function"))
        })
    };
    let undeclared = ["use of undeclared identifier", "unknown type name", "no template named"];
    let undeclared = undeclared.iter().any(|start| message.starts_with(start));
    let no_member = message.starts_with("no ") && message.contains(" named '");
    let in_cuda_scope = ["'cooperative_groups", "'cudaDeviceProp'", "'cudaFuncAttributes'"];

    (error.cause, error.message) = if message.contains("' file not found") {
        match libraries::of_header(&name) {
            Some(library) => (
                Cause::Library(library),
                format!("`{name}` is a header of {} that cuport lacks", library.name),
            ),
            None if TOOLKIT_HEADERS.iter().any(|start| name.starts_with(start)) => lacking(name),
            None => (Cause::Header(name), message.clone()),
        }
    } else if in_device_code("__global__")
        || name == "__cudaPushCallConfiguration" && in_device_code("__host__")
    {
        (Cause::Port(Code::DynamicParallelism), LAUNCH.into())
    } else if in_device_code("__host__") && is_runtime_name(&name) {
        (Cause::Port(Code::DynamicParallelism), format!("`{name}` is called from device code"))
    } else if undeclared && is_cuda_name(&name)
        || no_member && in_cuda_scope.iter().any(|scope| message.contains(scope))
    {
        lacking(name)
    } else if let Some(scope) = template_library_scope(message).filter(|_| no_member) {
        lacking(format!("{scope}::{name}"))
    } else {
        return;
    };
}

/// The namespace of CUB, Thrust or libcu++, or the class of CUB, in which clang has missed a name.
fn template_library_scope(message: &str) -> Option<&str> {
    let scope = message.split('\'').nth(3)?.split('<').next()?;
    let is_known = match scope.split("::").next()? {
        "cub" => true,
        "thrust" | "cuda" => message.contains(" in namespace '"),
        _ => false,
    };
    is_known.then_some(scope)
}

fn lacking(name: String) -> (Cause, String) {
    let message = format!("`{name}` is not in the part of CUDA that cuport provides");
    (Cause::Lacking(name), message)
}

fn is_runtime_name(name: &str) -> bool {
    name.strip_prefix("cuda").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

fn is_cuda_name(name: &str) -> bool {
    let before_capital = |start| {
        name.strip_prefix(start).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    let before_small = |start| {
        name.strip_prefix(start).is_some_and(|rest: &str| rest.starts_with(char::is_lowercase))
    };
    let starts = [
        "CU_",
        "CUDA_ERROR_",
        "tex1D",
        "tex2D",
        "tex3D",
        "texCubemap",
        "surf1D",
        "surf2D",
        "surf3D",
    ];
    ["cuda", "cu", "atomic", "nvtx"].into_iter().any(before_capital)
        || ["CU", "__"].into_iter().any(before_small) && !name.starts_with("__builtin_")
        || starts.iter().any(|start| name.starts_with(start))
        || name == "nvcuda"
        || libraries::owns_name(name)
}

/// Whether an error may come only of an earlier one's being cut out, such as a missing header.
pub fn may_follow(error: &Finding) -> bool {
    match &error.cause {
        Cause::Lacking(name) => libraries::owns_name(name),
        cause => *cause == Cause::Source,
    }
}

/// Takes the cause of an error out of a source, if it can, and moves no line.
pub fn cut(source: &mut Vec<u8>, error: &Finding) -> Option<()> {
    let line = line_range(source, error.line)?;
    let (range, filler) = match &error.cause {
        Cause::Port(_) => (call(source, line.start + error.column.checked_sub(1)?)?, "cudaSuccess"),
        Cause::Library(_) | Cause::Header(_) | Cause::Lacking(_) => {
            find(&source[line.clone()], b"#")?;
            find(&source[line.clone()], b"include").map(|_| (line, ""))?
        }
        Cause::NotRust | Cause::Source => return None,
    };
    let breaks: Vec<_> =
        source[range.clone()].iter().copied().filter(|&byte| byte == b'\n').collect();
    source.splice(range, filler.bytes().chain(breaks));
    Some(())
}

/// The call or launch whose name holds a position or ends at it.
fn call(source: &[u8], at: usize) -> Option<std::ops::Range<usize>> {
    let (mut start, mut depth) = (at, 0);
    for &byte in source.get(..at)?.iter().rev() {
        match byte {
            b'>' => depth += 1,
            b'<' if depth > 0 => depth -= 1,
            b';' | b'{' | b'}' => break,
            _ if depth > 0 || byte.is_ascii_alphanumeric() || b"_:".contains(&byte) => {}
            _ => break,
        }
        start -= 1;
    }
    let mut open = at + find(&source[at..], b"(")?;
    if find(&source[at..open], b"<<<").is_some() {
        let launch = at + find(&source[at..], b"<<<")?;
        let close = launch + find(&source[launch..], b">>>")?;
        open = close + find(&source[close..], b"(")?;
    }
    let mut depth = 0;
    let length = source[open..].iter().position(|&byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    })?;
    find(&source[at..open], b";").is_none().then_some(start..open + length + 1)
}

fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    text.windows(part.len()).position(|window| window == part)
}
