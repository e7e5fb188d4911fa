//! From clang's syntax tree to cuport's, with C++ resolved to functions, structs and pointers.

mod call;
mod expr;
mod function;
mod globals;
mod index;
mod library;
mod math;
mod printf;
mod stmt;
mod switch;
mod types;
mod warp;

use std::collections::HashMap;

use crate::dump::Node;
use crate::source::{At, Source};
use crate::tree::{Expr, Function, Label, Module};
use crate::{Refusal, Step};
use index::Index;

/// A function that the output should have.
pub struct Entry {
    pub name: String,
    pub at: At,
    pub is_kernel: bool,
    /// Its position in the module, or all that stops it and the functions that it calls.
    pub outcome: Result<usize, Vec<Refusal>>,
}

/// Reads every kernel, and the device functions of the main file. A callee comes before its callers.
pub fn read(declarations: &[Node], sources: &[Source], main: usize) -> (Module, Vec<Entry>) {
    let mut reader = Reader {
        index: Index::new(declarations),
        sources,
        module: Module::default(),
        functions: HashMap::new(),
        structs: HashMap::new(),
        values: HashMap::new(),
        callers: Vec::new(),
        depth: 0,
        body: Body::default(),
    };
    let mut entries = Vec::new();
    for node in reader.index.functions.clone() {
        let (at, is_kernel) = (At::of(&node.loc), node.has("CUDAGlobalAttr"));
        let is_marked = node.children("CUDADeviceAttr").any(|mark| At::start(mark).file != 0);
        let is_own = at.file == main && node.kind == "FunctionDecl" && is_marked;
        if is_kernel || is_own && !node.has("TemplateArgument") {
            let outcome = reader.function(node, at);
            entries.push(Entry { name: node.name.clone(), at, is_kernel, outcome });
        }
    }
    for template in &reader.index.kernel_templates {
        let (name, at) = (template.name.clone(), At::of(&template.loc));
        if !entries.iter().any(|entry| entry.name == name) {
            let message = "this template has no instance; launch or instantiate one".into();
            let outcome = Err(vec![Refusal { at, message }]);
            entries.push(Entry { name, at, is_kernel: false, outcome });
        }
    }
    (reader.module, entries)
}

struct Reader<'a> {
    index: Index<'a>,
    sources: &'a [Source],
    module: Module,
    /// These three are by the id of a declaration.
    functions: HashMap<&'a str, Result<usize, Vec<Refusal>>>,
    structs: HashMap<String, Step<usize>>,
    values: HashMap<&'a str, Step<Expr>>,
    /// The functions that are being read.
    callers: Vec<&'a str>,
    /// How deep the statement, expression or type is that is being read.
    depth: usize,
    body: Body<'a>,
}

/// The function that is being read.
#[derive(Default)]
struct Body<'a> {
    function: Function,
    /// What each declaration stands for, or `None` if it was refused.
    names: HashMap<&'a str, Option<Expr>>,
    /// A pointer to the object of a method.
    this: Option<Expr>,
    /// What `return` gives in a constructor.
    made: Option<Expr>,
    /// What the names of types in it stand for, or `None` for a name with two meanings.
    plain_types: HashMap<&'a str, Option<&'a str>>,
    /// Where `break` and `continue` go.
    breaks: Vec<Label>,
    continues: Vec<Label>,
    gotos: HashMap<&'a str, Goto>,
    labels: Label,
    /// Comments have been read up to here.
    cursor: At,
    refusals: Vec<Refusal>,
}

struct Goto {
    label: Label,
    jumps: usize,
    is_passed: bool,
}

/// The deepest nesting, which leaves room below that of `#[kernel]`.
const MAX_DEPTH: usize = 120;

impl Reader<'_> {
    fn nested<T>(&mut self, at: At, read: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if self.depth == MAX_DEPTH {
            return crate::refuse(at, format!("this nests more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    /// The comments of a declaration.
    fn about(&self, node: &Node) -> Vec<String> {
        let (start, end) = (At::start(node), At::end(node));
        self.sources[start.file].about(start.offset..end.offset)
    }
}

/// What follows from a refusal that has been noted.
fn already_refused<T>() -> Step<T> {
    crate::refuse(At::default(), "")
}
