//! Functions, methods and constructors.

use std::mem;

use super::types::is_reference;
use super::{Body, Reader};
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Expr, Kind, Op, Stmt, VarId, Variable};
use crate::types::Type;
use crate::{Refusal, Step, refuse};

/// The limit of a Rust kernel on the depth of calls.
const MAX_CALLS: usize = 32;

#[rustfmt::skip]
const OPERATORS: [(&str, &str); 20] = [
    ("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "div"), ("%", "rem"), ("<<", "shl"), (">>", "shr"),
    ("&", "bitand"), ("|", "bitor"), ("^", "bitxor"), ("==", "eq"), ("!=", "ne"), ("<", "lt"),
    ("<=", "le"), (">", "gt"), (">=", "ge"), ("()", "call"), ("[]", "index"), ("=", "assign"), ("!", "not"),
];

fn rust_name(node: &Node, params: usize) -> String {
    let known = |sign: &str| OPERATORS.iter().find(|(own, _)| *own == sign).map(|(_, name)| *name);
    let is_sign = |rest: &&str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    match node.name.strip_prefix("operator").filter(is_sign) {
        _ if node.kind == "CXXConstructorDecl" => "new".into(),
        None => node.name.clone(),
        Some("-") if params == 1 => "neg".into(),
        Some(sign) => match (known(sign), sign.strip_suffix('=').and_then(known)) {
            (Some(name), _) => name.into(),
            (_, Some(name)) => format!("{name}_assign"),
            _ if sign.starts_with(' ') => format!("to{}", sign.replace(' ', "_")),
            _ => "operator".into(),
        },
    }
}

/// The node below parentheses and casts.
pub fn core(mut node: &Node) -> &Node {
    while node.kind == "ParenExpr" || node.kind == "ImplicitCastExpr" {
        node = node.child(0);
    }
    node
}

impl<'a> Reader<'a> {
    pub(super) fn function(
        &mut self,
        node: &'a Node,
        called_at: At,
    ) -> Result<usize, Vec<Refusal>> {
        if let Some(known) = self.functions.get(&*node.id) {
            return known.clone();
        }
        let message = match () {
            () if self.callers.contains(&&*node.id) => {
                format!("this call of `{}` is recursive; rewrite it as a loop", node.name)
            }
            () if self.callers.len() == MAX_CALLS => {
                format!("calls nest more than {MAX_CALLS} deep")
            }
            () => String::new(),
        };
        if !message.is_empty() {
            return Err(vec![Refusal { at: called_at, message }]);
        }
        self.callers.push(&node.id);
        let outer = (mem::take(&mut self.body), mem::take(&mut self.depth));
        self.note_plain_types(node);
        let outcome = self.read_function(node);
        self.note(outcome);
        let Body { function, refusals, .. } = mem::replace(&mut self.body, outer.0);
        self.depth = outer.1;
        self.callers.pop();
        let outcome =
            if refusals.is_empty() { Ok(self.module.functions.len()) } else { Err(refusals) };
        self.module.functions.extend(outcome.is_ok().then_some(function));
        self.functions.insert(&node.id, outcome.clone());
        outcome
    }

    /// Keeps a refusal, so that reading can go on.
    pub(super) fn note<T>(&mut self, outcome: Step<T>) -> Option<T> {
        outcome.map_err(|refusal| self.body.refusals.push(refusal)).ok()
    }

    /// clang resolves an alias at the top of a type, but not below a pointer or in an array.
    pub(super) fn note_plain_types(&mut self, function: &'a Node) {
        function.walk(&mut |node| {
            let Some(plain) = &node.ty.desugared_qual_type else { return };
            let [name, plain] =
                [&node.ty.qual_type, plain].map(|it| it.trim_start_matches("const "));
            let known = self.body.plain_types.entry(name).or_insert(Some(plain));
            *known = known.filter(|known| *known == plain);
        });
    }

    fn read_function(&mut self, node: &'a Node) -> Step<()> {
        let at = At::of(&node.loc);
        let (is_constructor, about) = (node.kind == "CXXConstructorDecl", self.about(node));
        let is_static =
            |own: &Node| own.mangled_name == node.mangled_name && own.storage_class == "static";
        let record = self.index.parents.get(&*node.id).copied();
        let record = record.filter(|it| it.complete_definition && node.kind != "FunctionDecl");
        let record = record.filter(|record| !record.any(&is_static));
        let owner = record.map(|record| self.structure(record, at)).transpose()?;
        if let Some(ty) = owner.map(Type::Struct) {
            let function = &mut self.body.function;
            if is_constructor {
                let (start, this) = function.temporary("this", Expr::new(Op::Zero, [], ty, at));
                function.body.push(Stmt::Do(start));
                (self.body.this, self.body.made) = (Some(this.clone().address()), Some(this));
            } else {
                let id = function.add(Variable::new("self", ty.pointer(), Kind::Receiver, at));
                function.params.push(id);
                self.body.this = Some(function.var(id, at));
            }
        }
        for param in node.children("ParmVarDecl") {
            let outcome = self.declare(param);
            if let Some(Some(id)) = self.note(outcome) {
                let about = self.about(param);
                self.body.function.variables[id].about = about;
                self.body.function.params.push(id);
            }
        }
        let result = if is_constructor { owner.map(Type::Struct) } else { self.result(node)? };
        let mut words = self.instance_words(node);
        if words.is_empty() {
            let function = &self.body.function;
            let own = function.params.iter().map(|&id| &function.variables[id]);
            words.extend(own.filter(|it| it.kind != Kind::Receiver).map(|it| self.word(&it.ty)));
            words.dedup();
        }
        let spelling = result.as_ref().map(|ty| self.spelling(node, ty)).unwrap_or_default();
        let function = &mut self.body.function;
        function.name = rust_name(node, function.params.len());
        (function.suffix, function.mangled) = (words.join("_"), node.mangled_name.clone());
        (function.at, function.about, function.owner) = (At::start(node), about, owner);
        (function.result, function.result_spelling) = (result, spelling);
        function.is_kernel = node.has("CUDAGlobalAttr");

        let mut body = mem::take(&mut function.body);
        for initializer in node.children("CXXCtorInitializer") {
            body.push(Stmt::Do(self.initialize_field(initializer, at)?));
        }
        for block in node.children("CompoundStmt") {
            self.body.cursor = At::start(block);
            self.statement(block, &mut body);
        }
        if let Some(this) = self.body.made.clone() {
            body.push(Stmt::Return(Some(this.clone())));
            body = self.as_literal(&body, &this).unwrap_or(body);
        }
        self.body.function.body = body;
        Ok(())
    }

    /// A function that returns its own object or argument, as `+=` does, returns nothing here.
    fn result(&mut self, node: &'a Node) -> Step<Option<Type>> {
        let (mut values, at) = (Vec::new(), At::of(&node.loc));
        node.walk(&mut |it| values.extend(it.inner.first().filter(|_| it.kind == "ReturnStmt")));
        let is_passed = |value: &&Node| {
            let target = core(value).referenced_decl.as_ref();
            core(value).child(0).kind == "CXXThisExpr" && core(value).opcode == "*"
                || target.is_some_and(|it| it.kind == "ParmVarDecl")
        };
        let Some(first) = values.first() else { return Ok(None) };
        let is_place = first.value_category != "prvalue";
        let is_constant = first.ty.plain().starts_with("const ");
        match self.ty(&first.ty, at)? {
            Type::Void => Ok(None),
            _ if is_place && !is_constant && values.iter().all(is_passed) => Ok(None),
            ty if ty.is_pointer() || is_place && !is_constant => {
                let message = "returns a pointer or a reference; return an index or a value";
                refuse(at, format!("`{}` {message}", node.name))
            }
            ty => Ok(Some(ty)),
        }
    }

    fn initialize_field(&mut self, initializer: &'a Node, at: At) -> Step<Expr> {
        let (Some(field), Some(this)) = (&initializer.any_init, self.body.made.clone()) else {
            return refuse(at, "this constructor calls another; give each field its value");
        };
        let own = self.index.nodes.get(&*field.id).and_then(|field| field.initializer());
        let value = initializer.child(0);
        let value =
            self.expr(own.filter(|_| value.kind == "CXXDefaultInitExpr").unwrap_or(value))?;
        Ok(self.member(this, &field.name, at)?.assign(value))
    }

    /// A constructor that only gives each field its value, in order, as one literal.
    fn as_literal(&self, body: &[Stmt], this: &Expr) -> Option<Vec<Stmt>> {
        let (Type::Struct(id), [_, middle @ .., _]) = (&this.ty, body) else { return None };
        let own = this.as_var()?;
        let values = middle.iter().enumerate().map(|(at, stmt)| match stmt {
            Stmt::Do(Expr { op: Op::Assign(None), args, .. })
                if args[0].op == Op::Field(at)
                    && args[0].args[0] == *this
                    && !args[1].mentions(own) =>
            {
                Some(args[1].clone())
            }
            _ => None,
        });
        let values: Vec<_> = values.collect::<Option<_>>()?;
        let is_whole = values.len() == self.module.structs[*id].fields.len();
        let literal = Expr::new(Op::Aggregate, values, this.ty.clone(), this.at);
        is_whole.then(|| vec![Stmt::Return(Some(literal))])
    }

    /// Brings a parameter or a variable into scope. A cooperative group needs no variable.
    pub(super) fn declare(&mut self, node: &'a Node) -> Step<Option<VarId>> {
        self.declare_as(node, is_reference(&node.ty))
    }

    pub(super) fn declare_as(&mut self, node: &'a Node, by_reference: bool) -> Step<Option<VarId>> {
        let at = At::of(&node.loc);
        self.body.names.insert(&node.id, None);
        let mut ty = self.ty(&node.ty, at)?;
        if let Type::Group(_) = ty {
            self.body.names.insert(&node.id, Some(Expr::new(Op::Zero, [], ty, at)));
            return Ok(None);
        }
        if is_reference(&node.ty) && !by_reference {
            ty = ty.element().cloned().unwrap_or(ty);
        }
        let spelling = self.spelling(node, &ty);
        let is_shared = node.has("CUDASharedAttr");
        let is_single = is_shared && !matches!(ty, Type::Array(..));
        if is_shared && ty.is_pointer() {
            return refuse(at, "this keeps a pointer in shared memory; keep an index there");
        }
        let kind = match () {
            () if is_shared => Kind::Shared,
            () if by_reference => Kind::Reference,
            () => Kind::Plain,
        };
        let function = &mut self.body.function;
        let name = if node.name.is_empty() { "unnamed" } else { &node.name };
        let ty = if is_single { ty.array(1) } else { ty };
        let id = function.add(Variable { spelling, ..Variable::new(name, ty, kind, at) });
        let place = match function.var(id, at) {
            var if is_single => var.first(),
            var if by_reference => var.deref(),
            var => var,
        };
        self.body.names.insert(&node.id, Some(place));
        Ok(Some(id))
    }
}
