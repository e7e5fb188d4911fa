//! Functions, structs, constants and aliases.

use std::collections::BTreeSet;

use super::names::{self, is_camel_case, is_snake_case};
use super::{Item, Scope, Writer, comment, indented};
use crate::tree::{Function, Kind, Op, Variable};
use crate::types::{Field, Type};
use crate::visit;

/// Names stay as the source has them, whatever Rust's custom is.
fn allow(lints: &[(&str, bool)]) -> String {
    let lints: Vec<_> =
        lints.iter().filter(|(_, is_needed)| *is_needed).map(|(lint, _)| *lint).collect();
    if lints.is_empty() { String::new() } else { format!("#[allow({})]\n", lints.join(", ")) }
}

fn has_lower_case(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_lowercase())
}

pub fn field_name(field: &Field) -> String {
    names::free(&field.name, |_| false)
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, id: usize) -> String {
        let function = &self.functions[id];
        self.enter(function);
        let params: Vec<_> = function.params.iter().map(|&id| self.param(function, id)).collect();
        let params = match params.iter().any(|param| param.contains('\n')) {
            true => format!(
                "\n{}",
                indented(&params.iter().map(|it| format!("{it},\n")).collect::<String>())
            ),
            false => params.join(", "),
        };
        let result = function.result.as_ref().map(|ty| match function.owner {
            Some(owner) if *ty == Type::Struct(owner) => " -> Self".into(),
            _ => format!(" -> {}", self.spelled(ty, &function.result_spelling, false)),
        });
        let mut body = String::new();
        for id in self.scope.constants.keys().copied().collect::<Vec<_>>() {
            body += &self.definition(id, &self.scope.constants[&id].clone());
        }
        body += &self.block(&function.body, true);

        let (name, scope) = (&self.function_names[&id], std::mem::take(&mut self.scope));
        let lints = allow(&[
            ("non_snake_case", !scope.variables.values().chain([name]).all(|it| is_snake_case(it))),
            (
                "non_upper_case_globals",
                scope.constants.values().any(|it| has_lower_case(it))
                    || self.matches_lower_case(function),
            ),
            ("unused_assignments", crate::passes::has_dead_store(function)),
        ]);
        let mark = match function.owner {
            _ if function.is_kernel => "#[kernel]\n",
            None => "#[device]\n",
            Some(_) => "",
        };
        let (about, result) = (comment("///", &function.about), result.unwrap_or_default());
        format!("{about}{mark}{lints}pub fn {name}({params}){result} {{\n{}}}\n", indented(&body))
    }

    fn matches_lower_case(&self, function: &Function) -> bool {
        let is_lower = |case: &(i128, Option<usize>)| {
            case.1.is_some_and(|id| has_lower_case(&self.module.constants[id].name))
        };
        function.body.iter().any(|stmt| {
            stmt.holds(&|it| matches!(it, crate::tree::Stmt::Match(_, arms) if arms.iter().any(|arm| arm.cases.iter().any(is_lower))))
        })
    }

    /// Names the constants and the variables of a function.
    fn enter(&mut self, function: &'a Function) {
        let (constants, mut own, mut hidden) =
            (&self.module.constants, Vec::new(), BTreeSet::new());
        visit::walk(&function.body, &mut |expr| match expr.op {
            Op::Constant(id) if constants[id].is_local => own.push(id),
            Op::Call(id) if self.functions[id].owner.is_none() => {
                hidden.insert(self.function_names[&id].clone());
            }
            Op::Helper(name) | Op::Atomic(name) => {
                hidden.extend(self.item_names.get(&Item::Helper(name)).cloned());
            }
            _ => {}
        });
        let outer = self.item_names.iter().filter(|(item, _)| matches!(item, Item::Constant(_)));
        hidden.extend(outer.map(|(_, name)| name.clone()));
        let mut scope = Scope { function: Some(function), ..Scope::default() };
        for id in BTreeSet::from_iter(own) {
            let is_variable = |name: &str| function.variables.iter().any(|it| it.name == name);
            let name =
                names::free(&constants[id].name, |name| hidden.contains(name) || is_variable(name));
            hidden.insert(name.clone());
            scope.constants.insert(id, name);
        }
        scope.variables = names::variables(function, |name| hidden.contains(name));
        self.scope = scope;
    }

    fn param(&mut self, function: &Function, id: usize) -> String {
        let mut variable: Variable = function.variables[id].clone();
        let (mut about, mut mark) = (std::mem::take(&mut variable.about), "");
        if let Some(global) =
            variable.global.map(|id| &self.module.globals[id]).filter(|_| function.is_kernel)
        {
            if variable.kind == Kind::Shared {
                (mark, variable.is_written) = ("#[shared] ", true);
            } else if let Type::Array(_, len) = global.variable.ty {
                let initial = global
                    .initial
                    .map_or("zero".into(), |id| format!("`{}`", self.item(Item::Constant(id))));
                about.push(format!(
                    "A variable of the CUDA program, of length {len}, that starts as {initial}."
                ));
            }
        }
        let (name, ty) = (self.scope.variables[&id].clone(), self.type_of(&variable));
        let text = match (variable.kind, &variable.ty) {
            (Kind::Receiver, _) if variable.is_written => "&mut self".into(),
            (Kind::Receiver, _) => "&self".into(),
            (_, Type::Slice(_) | Type::Reference(_)) => format!("{mark}{name}: {ty}"),
            _ => format!("{}{name}: {ty}", if variable.is_written { "mut " } else { "" }),
        };
        comment("//", &about) + &text
    }

    fn definition(&mut self, id: usize, name: &str) -> String {
        let constant = &self.module.constants[id];
        let ty = self.spelled(&constant.value.ty, &constant.spelling, false);
        format!("const {name}: {ty} = {};\n", self.expr(&constant.value).text)
    }

    pub(super) fn constant(&mut self, id: usize) -> String {
        let name = self.item(Item::Constant(id));
        let (about, lints) = (
            &self.module.constants[id].about,
            allow(&[("non_upper_case_globals", has_lower_case(&name))]),
        );
        format!("{}{lints}pub {}", comment("///", about), self.definition(id, &name))
    }

    pub(super) fn alias(&mut self, id: usize) -> String {
        let name = self.item(Item::Alias(id));
        let lints = allow(&[("non_camel_case_types", !is_camel_case(&name))]);
        format!("{lints}pub type {name} = {};\n", self.module.aliases[id].ty.name())
    }

    pub(super) fn structure(&mut self, id: usize, methods: &[String]) -> String {
        let (own, name) = (&self.module.structs[id], self.item(Item::Struct(id)));
        let mut fields = String::new();
        for field in &own.fields {
            let ty = self.spelled(&field.ty, &field.spelling, false);
            fields +=
                &format!("{}pub {}: {ty},\n", comment("///", &field.about), field_name(field));
        }
        let lints = allow(&[
            ("non_camel_case_types", !is_camel_case(&name)),
            ("non_snake_case", !own.fields.iter().all(|field| is_snake_case(&field.name))),
        ]);
        let align = own.align.map(|bytes| format!(", align({bytes})")).unwrap_or_default();
        let mut text =
            comment("///", &own.about) + "#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]\n";
        text +=
            &format!("#[repr(C{align})]\n{lints}pub struct {name} {{\n{}}}\n", indented(&fields));
        if !methods.is_empty() {
            text += &format!("\n#[device]\nimpl {name} {{\n{}}}\n", indented(&methods.join("\n")));
        }
        text
    }
}
