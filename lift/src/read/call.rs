//! Calls of the user's functions, methods, operators and constructors.

use super::function::core;
use super::types::is_reference;
use super::{Reader, already_refused};
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Expr, Op};
use crate::types::{Scalar, Type};
use crate::{Step, refuse};

fn is_generated(member: &Node) -> bool {
    member.is_implicit || !member.explicitly_defaulted.is_empty()
}

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, node: &'a Node) -> Step<Expr> {
        let (at, callee) = (At::start(node), core(node.child(0)));
        let mut args: Vec<_> = node.inner.iter().skip(1).collect();
        let (id, name, mut object) = match &callee.referenced_decl {
            _ if callee.kind == "MemberExpr" => {
                (&callee.referenced_member_decl, &callee.name, Some(callee.child(0)))
            }
            Some(target) if target.kind == "FunctionDecl" => (&target.id, &target.name, None),
            Some(target) if target.kind == "CXXMethodDecl" => {
                let object = (node.kind == "CXXOperatorCallExpr").then(|| args.remove(0));
                (&target.id, &target.name, object)
            }
            _ => {
                return refuse(
                    at,
                    "a Rust kernel has no function pointers; call the function directly",
                );
            }
        };
        let own = self.index.definition(id).filter(|own| !is_generated(own));
        let Some(definition) = own.filter(|own| own.has("CompoundStmt")) else {
            args.splice(0..0, object);
            return self.library_call(node, name, &args);
        };
        if let Some(pointer) = self.dynamic_shared(definition) {
            return pointer;
        }
        let function = self.callee(definition, at)?;
        object = object.filter(|_| self.module.functions[function].owner.is_some());
        let mut values = Vec::from_iter(object.map(|object| self.expr(object)).transpose()?);
        if let Some(object) = values.first_mut().filter(|object| !object.ty.is_pointer()) {
            *object = object.take().address();
        }
        values.extend(self.arguments(definition, self.index.nodes[&**id], &args)?);
        Ok(self.called(function, values, at))
    }

    fn callee(&mut self, definition: &'a Node, at: At) -> Step<usize> {
        self.function(definition, at).or_else(|refusals| {
            for refusal in refusals {
                if !self.body.refusals.contains(&refusal) {
                    self.body.refusals.push(refusal);
                }
            }
            already_refused()
        })
    }

    fn called(&self, function: usize, args: Vec<Expr>, at: At) -> Expr {
        let result = self.module.functions[function].result.clone();
        Expr::new(Op::Call(function), args, result.unwrap_or(Type::Void), at)
    }

    fn arguments(
        &mut self,
        definition: &'a Node,
        declaration: &'a Node,
        args: &[&'a Node],
    ) -> Step<Vec<Expr>> {
        let params = definition.children("ParmVarDecl").zip(declaration.children("ParmVarDecl"));
        let mut values = Vec::new();
        for (&arg, (param, declared)) in args.iter().zip(params) {
            let default = declared.initializer().or(param.initializer()).or(arg.inner.first());
            let value =
                self.expr(default.filter(|_| arg.kind == "CXXDefaultArgExpr").unwrap_or(arg))?;
            match value.ty {
                Type::Group(_) => {}
                _ if is_reference(&param.ty) => values.push(value.address()),
                _ => values.push(value),
            }
        }
        if args.len() > definition.children("ParmVarDecl").count() {
            return refuse(
                At::of(&definition.loc),
                "a Rust function has a fixed number of parameters",
            );
        }
        Ok(values)
    }

    /// The result of a function that only declares dynamic shared memory, and returns its address.
    fn dynamic_shared(&mut self, definition: &'a Node) -> Option<Step<Expr>> {
        let [declaration, result] = &definition.children("CompoundStmt").next()?.inner[..] else {
            return None;
        };
        let array = declaration.child(0);
        let is_dynamic = array.has("CUDASharedAttr") && array.storage_class == "extern";
        let is_pointer = result.kind == "ReturnStmt" && result.child(0).ty.plain().ends_with('*');
        (is_dynamic && is_pointer && !definition.has("ParmVarDecl")).then(|| {
            let memory = self.outer_value(array, true)?;
            self.body.names.insert(&array.id, Some(memory));
            self.expr(result.child(0))
        })
    }

    pub(super) fn construct(&mut self, node: &'a Node) -> Step<Expr> {
        let (ty, at) = (self.type_of(node)?, At::start(node));
        let args: Vec<_> = node.inner.iter().collect();
        let signature = node.other_type.as_ref().map(|ty| ty.plain());
        let is_meant =
            |id: &Step<usize>| id.as_ref().is_ok_and(|id| Type::Struct(*id) == *ty.innermost());
        let record = self.structs.iter().filter(|(_, id)| is_meant(id));
        let record = record.filter_map(|(node, _)| self.index.nodes.get(&**node).copied()).next();
        let mut declaration = None;
        if let Some(record) = record {
            let members = record.inner.iter().flat_map(|member| match &*member.kind {
                "FunctionTemplateDecl" => {
                    member.inner.iter().filter(|it| it.has("TemplateArgument")).collect()
                }
                _ => vec![member],
            });
            let mut constructors = members.filter(|member| member.kind == "CXXConstructorDecl");
            declaration = constructors.find(|member| Some(member.ty.plain()) == signature);
            if declaration.is_none() {
                return refuse(at, "this constructor cannot be found; give each field its value");
            }
        }
        let definition = declaration.and_then(|it| self.index.definition(&it.id));
        let does_nothing = |own: &Node| {
            let is_empty = own.children("CompoundStmt").all(|body| body.inner.is_empty());
            is_empty && args.is_empty() && !own.has("CXXCtorInitializer")
                || is_generated(own) && args.len() == 1
        };
        if let Some((declaration, definition)) =
            declaration.zip(definition).filter(|it| !does_nothing(it.1))
        {
            if matches!(ty, Type::Array(..)) || !definition.has("CompoundStmt") {
                return refuse(at, "this needs a constructor that a Rust kernel cannot call here");
            }
            let function = self.callee(definition, at)?;
            let args = self.arguments(definition, declaration, &args)?;
            return Ok(self.called(function, args, at));
        }
        let is_dim3 = node.ty.plain().ends_with("dim3");
        let values = args.iter().map(|arg| match &*arg.kind {
            "CXXDefaultArgExpr" if is_dim3 => Ok(Expr::number(1, Scalar::U32, at)),
            _ => self.expr(arg),
        });
        let mut values: Vec<_> = values.collect::<Step<_>>()?;
        match &values[..] {
            [] => Ok(Expr::new(Op::Zero, [], ty, at)),
            [value] if value.ty == ty || matches!(ty, Type::Group(_)) => {
                Ok(Expr { ty, ..values.remove(0) })
            }
            [value] if ty == Scalar::F16.into() && value.ty.scalar().is_some() => {
                super::math::half(values.remove(0))
            }
            [_, _, _] if is_dim3 => Ok(Expr::new(Op::Aggregate, values, ty, at)),
            _ => {
                refuse(at, format!("a Rust kernel cannot make a `{}` this way", node.ty.qual_type))
            }
        }
    }
}
