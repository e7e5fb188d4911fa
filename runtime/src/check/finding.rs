//! A finding. Its fields are those of `cuport check --json`.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuport_compiler::interpret::check as found;
use serde::Serialize;

use super::{Label, SINK, text};
use crate::ledger::Trace;

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "`text` has the words for each")]
pub enum Kind {
    OutOfRange,
    Misaligned,
    UseAfterFree,
    UnwrittenRead,
    Race,
    DivergentBarrier,
    BadMask,
    DivisionByZero,
    HostDereference,
    Lockstep,
    SameValue,
    UnorderedAccess,
    PartialBarrier,
    AbsentLane,
    UnwrittenCopy,
    FailedCall,
    Leak,
    Incomplete,
}

/// One fault, or one thing that may be.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// `error` or `warning`.
    pub severity: &'static str,
    /// What sort it is.
    pub kind: Kind,
    /// The same in words.
    pub message: &'static str,
    /// The kernel, unless it is the host's.
    pub kernel: Option<String>,
    /// The lines that have a part in it, from the most important.
    pub sites: Vec<Site>,
    /// The memory that it concerns.
    pub memory: Option<Allocation>,
    /// The way forward.
    pub help: &'static str,
}

/// The part that a line has in a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// It does what is wrong, or one side of that.
    Fault,
    /// It allocates the memory.
    Allocation,
    /// It frees the memory.
    Free,
}

/// A line of a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    /// Its part.
    pub role: Role,
    /// For code without lines, the binary and the position in it.
    pub file: String,
    /// From 1, or 0 if it is unknown.
    pub line: u32,
    /// The text, if the file is there.
    pub source: Option<String>,
    /// What happens there, as in "reads 4 bytes".
    pub action: String,
    /// The block, in a kernel.
    pub block: Option<[u64; 3]>,
    /// The thread in that.
    pub thread: Option<[u64; 3]>,
    /// The calls that led there on the host, from the innermost.
    pub callers: Vec<String>,
}

/// The memory of a finding.
#[derive(Clone, Debug, Serialize)]
pub struct Allocation {
    /// What it is, as in "the constant `weights`".
    pub what: String,
    /// Its size.
    pub bytes: u64,
    /// Where the access starts in it.
    pub offset: Option<i64>,
    /// The kernel's parameter that points to it.
    pub argument: Option<String>,
}

impl Site {
    /// The program's own line of a call, unless cuport made the call.
    pub fn on_host(role: Role, action: &str, trace: &Trace) -> Option<Self> {
        let (file, line, callers) = trace.resolve()?;
        let (source, action) = (text::source(&file, line), action.to_owned());
        Some(Self { role, file, line, source, action, block: None, thread: None, callers })
    }

    fn on_device(found::Witness { span, block, thread, action }: found::Witness) -> Self {
        Self {
            role: Role::Fault,
            source: text::source(&span.file, span.line),
            file: span.file.to_string(),
            line: span.line,
            action,
            block: Some(block),
            thread: Some(thread),
            callers: Vec::new(),
        }
    }
}

impl Finding {
    /// One that names no memory yet.
    pub fn new(kind: Kind, kernel: Option<&str>, sites: Vec<Site>) -> Self {
        let (is_error, message, help) = text::words(kind);
        let (severity, kernel) =
            (if is_error { "error" } else { "warning" }, kernel.map(Into::into));
        Self { severity, kind, message, kernel, sites, memory: None, help }
    }

    /// Whether it is more than a warning.
    pub fn is_error(&self) -> bool {
        text::words(self.kind).0
    }

    /// What tells it from others of its kind. A leak is the caller's as much as the line's.
    pub(super) fn lines(&self) -> BTreeSet<(String, u32)> {
        let faults = self.sites.iter().filter(|it| it.role == Role::Fault);
        let leaks = self.sites.iter().filter(|_| self.kind == Kind::Leak);
        let leaks = leaks.map(|it| (it.file.clone() + &it.callers.concat(), it.line));
        faults.map(|it| (it.file.clone(), it.line)).chain(leaks).collect()
    }

    /// Puts one of the interpreter's into words. `near` finds the allocation at a buffer's offset.
    pub(crate) fn of_launch(
        kernel: &str,
        found::Finding { kind, witnesses, place }: found::Finding,
        near: impl Fn(usize, i64) -> Option<(Arc<Label>, i64)>,
    ) -> Self {
        let label = match place {
            Some(found::Place::Buffer { buffer, offset, .. }) => near(buffer, offset),
            Some(found::Place::Nowhere(address)) => {
                SINK.get().and_then(|it| (it.label_at)(address))
            }
            _ => None,
        };
        let kind = match kind {
            found::Kind::OutOfRange if label.as_ref().is_some_and(|it| it.0.is_freed()) => {
                Kind::UseAfterFree
            }
            found::Kind::OutOfRange => Kind::OutOfRange,
            found::Kind::Misaligned => Kind::Misaligned,
            found::Kind::Unwritten => Kind::UnwrittenRead,
            found::Kind::Race => Kind::Race,
            found::Kind::Lockstep => Kind::Lockstep,
            found::Kind::SameValue => Kind::SameValue,
            found::Kind::Unordered => Kind::UnorderedAccess,
            found::Kind::Unwatched => Kind::Incomplete,
            found::Kind::DivergentBarrier => Kind::DivergentBarrier,
            found::Kind::PartialBarrier => Kind::PartialBarrier,
            found::Kind::BadMask => Kind::BadMask,
            found::Kind::AbsentLane => Kind::AbsentLane,
            found::Kind::DivisionByZero => Kind::DivisionByZero,
        };
        let mut finding =
            Self::new(kind, Some(kernel), witnesses.into_iter().map(Site::on_device).collect());
        match (place, label) {
            (Some(found::Place::Buffer { param, .. }), Some((label, offset))) => {
                label.explain(&mut finding, Some(offset), param);
            }
            (_, Some((label, offset))) => label.explain(&mut finding, Some(offset), None),
            (Some(found::Place::Variable { description: what, size: bytes, offset }), _) => {
                finding.memory =
                    Some(Allocation { what, bytes, offset: Some(offset), argument: None });
            }
            (Some(found::Place::Nowhere(address)), _) => {
                finding.sites[0].action += &match (address as i64).unsigned_abs() < 1 << 20 {
                    true => " through a null pointer".to_owned(),
                    false => format!(
                        " at {address:#x}, which is no device memory; is the pointer the host's?"
                    ),
                };
            }
            _ => {}
        }
        finding
    }
}
