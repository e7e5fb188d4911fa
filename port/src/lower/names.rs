//! The user's names and places, from debug information.

use std::path::Path;

use cuport_compiler::ir::Span;

use crate::KernelInfo;
use crate::llvm::{Function, Module, Node};

/// The longest name that template arguments are added to.
const MAX_NAME: usize = 48;

const OPERATORS: [(&str, &str); 26] = [
    ("()", "call"),
    ("[]", "index"),
    ("->", "arrow"),
    ("++", "increment"),
    ("--", "decrement"),
    ("==", "equal"),
    ("!=", "unequal"),
    ("<<", "shift_left"),
    (">>", "shift_right"),
    ("<=", "at_most"),
    (">=", "at_least"),
    ("&&", "both"),
    ("||", "either"),
    ("+", "add"),
    ("-", "subtract"),
    ("*", "multiply"),
    ("/", "divide"),
    ("%", "remainder"),
    ("&", "and"),
    ("|", "or"),
    ("^", "xor"),
    ("~", "invert"),
    ("!", "not"),
    ("<", "less"),
    (">", "greater"),
    ("=", "assign"),
];

pub fn span_of(module: &Module, place: Option<&Node<'_>>) -> Span {
    let file = place.and_then(Node::file).unwrap_or_else(|| module.source_file.clone());
    let file = if is_template(&file) { straight(&file).join("/") } else { file };
    Span {
        file: file.into(),
        line: place.and_then(|place| place.number("line")).unwrap_or(1) as u32,
    }
}

/// Whether a file is one of the system's headers or of cuport's.
pub fn is_library(file: &str) -> bool {
    let is_ours = |folder: &Path| folder.join("host_defines.h").exists();
    file.contains("/include/c++/")
        || file.contains("/include/cuda_wrappers/")
        || file.starts_with("/usr/include/")
        || is_template(file)
        || Path::new(file).ancestors().skip(1).take(2).any(is_ours)
}

/// Whether a file is one of those that cuport's CUB and Thrust are made of.
fn is_template(file: &str) -> bool {
    file.contains("/cuport/") && ["algo", "cub", "thrust"].iter().any(|it| is_in_ours(file, it))
}

/// Whether a file is in a folder of `include/cuport`.
pub fn is_in_ours(file: &str, folder: &str) -> bool {
    matches!(straight(file)[..], [.., "include", "cuport", own, _] if own == folder)
}

/// The parts of a path, without its detours through `..`.
fn straight(file: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in file.split('/') {
        match (part, parts.last()) {
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

pub fn kernel_info(module: &Module, function: &Function) -> KernelInfo {
    let node = function.description.and_then(|id| module.metadata.get(id));
    let name = node.as_ref().and_then(|node| node.string("name"));
    KernelInfo {
        symbol: function.name.to_string(),
        name: name.unwrap_or_else(|| demangled(&function.name)),
        span: span_of(module, node.as_ref()),
    }
}

pub fn demangled(symbol: &str) -> String {
    let parsed = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|parsed| parsed.demangle().ok()).unwrap_or_else(|| symbol.to_owned())
}

/// The words of a C++ name, as one identifier.
pub fn identifier(name: &str) -> String {
    let mut words =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words.take_while(|word| *word != "lambda") {
        if joined.len() + word.len() < MAX_NAME {
            joined.extend(["_", word]);
        }
    }
    joined
}

/// A name without its template arguments.
pub fn stem(name: &str) -> &str {
    name.split('<').next().unwrap_or_default()
}

/// What to call a function in emitted source.
pub fn function_name(module: &Module, function: &Function) -> String {
    let name = kernel_info(module, function).name;
    if function.is_kernel {
        return identifier(&name);
    }
    let scope = function.description.and_then(|id| module.metadata.get(id)?.node("scope"));
    let class = scope.filter(|scope| scope.kind == "DICompositeType");
    let class = class.map(|class| class.string("name").unwrap_or("lambda".to_owned()));
    let operator = name.strip_prefix("operator").and_then(|rest| {
        let (rest, word) =
            OPERATORS.iter().find_map(|(symbol, word)| Some((rest.strip_prefix(symbol)?, word)))?;
        Some(format!("operator_{word}{}", if rest.starts_with('=') { "_assign" } else { "" }))
    });
    let own = match (operator, stem(name.split('(').next().unwrap_or_default())) {
        (Some(operator), _) => operator,
        (_, own) if own.starts_with('~') => "destroy".to_owned(),
        (_, own) if Some(own) == class.as_deref().map(stem) => "construct".to_owned(),
        (_, own) => own.to_owned(),
    };
    let whole = identifier(&format!("{} {own}", stem(&class.unwrap_or_default())));
    whole.replace("_operator_", "_")
}
