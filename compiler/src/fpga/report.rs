//! What is said about one kernel before it is compiled.

use std::fmt;

use super::{Interface, Launch, MAX_ARGUMENT_BYTES};
use crate::CompileError;
use crate::ir::{Module, Span};

/// A broken rule, or a pattern that pipelines badly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Where in the user's source.
    pub span: Span,
    /// What it is.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl Finding {
    pub(super) fn new(span: &Span, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { span: span.clone(), cause: cause.into(), remedy: remedy.into() }
    }
}

impl From<CompileError> for Finding {
    fn from(CompileError { span, message }: CompileError) -> Self {
        let (cause, remedy) = message.rsplit_once("; ").unwrap_or((&message, ""));
        Self::new(&span, cause, remedy)
    }
}

impl From<Finding> for CompileError {
    fn from(Finding { span, cause, remedy }: Finding) -> Self {
        Self { span, message: if remedy.is_empty() { cause } else { format!("{cause}; {remedy}") } }
    }
}

/// The findings and the figures of one kernel.
#[derive(Clone, Debug)]
pub struct Report {
    /// The user's name for it.
    pub name: String,
    /// Where it is defined.
    pub span: Span,
    /// Absent if a violation kept it from being translated.
    pub interface: Option<Interface>,
    /// The rules of a board that it breaks.
    pub violations: Vec<Finding>,
    /// What will make it slow or large.
    pub advice: Vec<Finding>,
}

impl Report {
    pub(super) fn new(module: &Module) -> Self {
        let (name, span) = (module.kernel().name.clone(), module.kernel().span.clone());
        Self { name, span, interface: None, violations: Vec::new(), advice: Vec::new() }
    }

    pub(super) fn finish(&mut self, interface: Interface) {
        let (name, bytes) = (&self.name, interface.argument_bytes);
        if bytes > MAX_ARGUMENT_BYTES {
            let cause = format!(
                "the buffers of `{name}` alone take {bytes} bytes of arguments, and a board allows \
                 {MAX_ARGUMENT_BYTES}"
            );
            self.violations.push(Finding::new(&self.span, cause, "join some of them into one"));
        }
        self.interface = Some(interface);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({})", self.name, self.span)?;
        if let Some(it) = &self.interface {
            let form = match it.launch {
                Launch::Grid | Launch::FlatGrid => "a work-item for each thread",
                Launch::Serial => "one work-item that loops over the grid",
                Launch::Single => "one work-item",
                Launch::Autorun => "one work-item that starts by itself",
            };
            let blocks = match (it.block, it.max_threads) {
                (Some([x, y, z]), _) => format!(", in blocks of {x} x {y} x {z}"),
                (_, Some(most)) => format!(", in blocks of up to {most}"),
                _ => String::new(),
            };
            writeln!(f, "  runs as       {form}{blocks}")?;
            write!(f, "  arguments     {} of {MAX_ARGUMENT_BYTES} bytes", it.argument_bytes)?;
            if !it.packed.is_empty() {
                write!(f, ", and {} more in a buffer", it.packed.len())?;
            }
            write!(f, "\n  local memory  {} bytes", it.static_shared_bytes)?;
            if let Some(bytes) = it.dynamic_shared_bytes {
                write!(f, ", and {bytes} for each dynamic array")?;
            }
            writeln!(f)?;
        }
        for (kind, findings) in [("violation", &self.violations), ("advice", &self.advice)] {
            for Finding { span, cause, remedy } in findings {
                writeln!(f, "  {kind:<13} {span}: {cause}")?;
                if !remedy.is_empty() {
                    writeln!(f, "                -> {remedy}")?;
                }
            }
        }
        Ok(())
    }
}
