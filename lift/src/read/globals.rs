//! Constants, macros that stand for one, and variables outside functions.

use super::Reader;
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Constant, Expr, Global, Kind, Op, Variable};
use crate::types::{Bounds, Spelling, Type};
use crate::{Step, refuse};

/// Whether rustc can evaluate it in a `const`.
fn is_constant(value: &Expr) -> bool {
    !value.any(&|part| {
        use Op::*;
        let is_plain = matches!(part.op, Integer(..) | Float(_) | Zero | Constant(_) | SizeOf(..))
            || matches!(part.op, Negate | Not | Binary(_) | Cast | Select | Aggregate | Field(_))
            || matches!(part.op, Register("WARP_SIZE", _));
        !is_plain || part.ty.is_pointer() || part.ty == crate::types::Scalar::F16.into()
    })
}

impl<'a> Reader<'a> {
    /// Refers to a constant, which is added unless it is known.
    pub(super) fn constant(&mut self, constant: Constant) -> Expr {
        let (ty, at) = (constant.value.ty.clone(), constant.at);
        let constants = &mut self.module.constants;
        let is_same = |known: &Constant| {
            (&known.name, &known.value, known.is_local)
                == (&constant.name, &constant.value, constant.is_local)
        };
        let id = constants.iter().position(is_same).unwrap_or_else(|| {
            constants.push(constant);
            constants.len() - 1
        });
        Expr::new(Op::Constant(id), [], ty, at)
    }

    fn named_value(&mut self, name: String, at: At, about: Vec<String>, value: Expr) -> Expr {
        let spelling = Spelling::default();
        self.constant(Constant { name, at, about, value, spelling, is_local: false })
    }

    /// Names a value that is the whole body of a macro.
    pub(super) fn as_macro(&mut self, node: &Node, value: Expr) -> Expr {
        let (begin, end) = (&node.range.begin, &node.range.end);
        let (Some(first), Some(last)) = (&begin.spelling_loc, &end.spelling_loc) else {
            return value;
        };
        let (source, body) = (&self.sources[first.file], first.offset..last.offset + last.tok_len);
        let is_one = first.file == last.file && At::of(begin) == At::of(end);
        let Some(name) = source.macro_with_body(body.clone()).filter(|_| is_one) else {
            return value;
        };
        let is_unfit = |part: &Expr| match part.op {
            Op::Constant(id) => {
                self.module.constants[id].is_local || self.module.constants[id].name == name
            }
            _ => false,
        };
        if value.ty.scalar().is_none() || !is_constant(&value) || value.any(&is_unfit) {
            return value;
        }
        let (at, about) = (At { file: first.file, offset: body.start }, source.about(body));
        Expr { at: value.at, ..self.named_value(name, at, about, value) }
    }

    /// What a declaration outside the function, or a `static` in it, stands for.
    pub(super) fn outer_value(&mut self, node: &'a Node, is_local: bool) -> Step<Expr> {
        if !self.values.contains_key(&*node.id) {
            let cycle = refuse(At::of(&node.loc), "this constant is made of itself");
            self.values.insert(&node.id, cycle);
            let depth = std::mem::take(&mut self.depth);
            let value = match &*node.kind {
                "EnumConstantDecl" => self.enumerator(node),
                _ => self.outer_variable(node, is_local),
            };
            self.depth = depth;
            self.values.insert(&node.id, value);
        }
        self.values[&*node.id].clone()
    }

    fn enumerator(&mut self, node: &'a Node) -> Step<Expr> {
        let at = At::of(&node.loc);
        let Some(owner) = self.index.parents.get(&*node.id).copied() else {
            return refuse(at, "this enum cannot be found");
        };
        let (ty, mut number) = (self.enumeration(owner)?, -1);
        for member in owner.children("EnumConstantDecl") {
            number += 1;
            if let Some(value) = member.initializer() {
                number = self.integer(value)?;
            }
            if member.id == node.id {
                break;
            }
        }
        let value = Expr::number(ty.wrap(number), ty, at);
        Ok(self.named_value(node.name.clone(), at, self.about(node), value))
    }

    fn outer_variable(&mut self, node: &'a Node, is_local: bool) -> Step<Expr> {
        let (name, at) = (node.name.clone(), At::of(&node.loc));
        let ty = self.ty(&node.ty, at)?;
        if ty.is_pointer() {
            return refuse(at, format!("`{name}` is a global pointer; pass it as a parameter"));
        }
        let (spelling, about) = (self.spelling(node, &ty), self.about(node));
        let is_shared = node.has("CUDASharedAttr");
        let is_fixed =
            node.ty.plain().starts_with("const ") || !self.index.changing.contains(&*name);
        let mut initial = None;
        if let Some(value) = node.initializer().filter(|_| !is_shared) {
            let mut value = self.expr(value)?.cast(ty.clone());
            if !is_constant(&value) {
                return refuse(at, format!("the value of `{name}` needs a call; write it out"));
            }
            if is_fixed || value.op != Op::Zero && value.literal() != Some(0) {
                let (name, about) = match is_fixed {
                    true => (name.clone(), if is_local { Vec::new() } else { about.clone() }),
                    false => (
                        format!("{}_INITIAL", name.to_uppercase()),
                        vec![format!("What `{name}` holds at the start of the CUDA program.")],
                    ),
                };
                let (spelling, is_local) = (spelling.clone(), is_local && is_fixed);
                value = self.constant(Constant { name, at, about, value, spelling, is_local });
                match value.op {
                    Op::Constant(id) if !is_fixed => initial = Some(id),
                    _ => return Ok(value),
                }
            }
        }
        let is_single = !matches!(ty, Type::Array(..));
        let ty = if is_single { ty.array(1) } else { ty };
        let kind = if is_shared { Kind::Shared } else { Kind::Plain };
        let variable = Variable { spelling, about, ..Variable::new(&name, ty.clone(), kind, at) };
        // All arrays of dynamic shared memory are the same memory.
        let is_dynamic =
            |it: &Variable| it.kind == Kind::Shared && matches!(it.ty, Type::Array(_, 0));
        let globals = &mut self.module.globals;
        let is_same = |known: &Global| {
            let known = &known.variable;
            is_dynamic(&variable) && is_dynamic(known) && (&known.name, &known.ty) == (&name, &ty)
        };
        let id = globals.iter().position(is_same).unwrap_or(globals.len());
        if id == globals.len() {
            globals.push(Global { variable, initial });
        }
        let place = Expr::new(Op::Global(id), [], ty, at);
        Ok(if is_single { place.first() } else { place })
    }

    /// The value of an integer constant.
    pub(super) fn integer(&mut self, node: &'a Node) -> Step<i128> {
        let stated = super::function::core(node).value.as_str().and_then(|text| text.parse().ok());
        if let Some(value) = stated.filter(|_| super::function::core(node).kind == "ConstantExpr") {
            return Ok(value);
        }
        match self.expr(node)?.value(&self.module.constants) {
            Some(value) => Ok(value),
            None => refuse(At::start(node), "this constant cannot be evaluated; write its value"),
        }
    }
}
