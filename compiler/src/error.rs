use crate::ir::Span;

/// Code that cannot be translated faithfully, with the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{span}: {message}")]
pub struct CompileError {
    /// Where in the user's source.
    pub span: Span,
    /// The cause, and a way forward.
    pub message: String,
}

impl CompileError {
    pub(crate) fn new(span: &Span, message: impl Into<String>) -> Self {
        Self { span: span.clone(), message: message.into() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, CompileError>;
