//! Expressions other than calls.

use super::function::core;
use super::{Reader, already_refused};
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Binary, Constant, Expr, Notation, Op};
use crate::types::{BOOL, Bounds, Scalar, Spelling, Type, USIZE};
use crate::{Step, refuse};

#[rustfmt::skip]
const REGISTERS: [(&str, &str); 4] = [
    ("threadIdx", "thread_idx"), ("blockIdx", "block_idx"), ("blockDim", "block_dim"), ("gridDim", "grid_dim"),
];

impl<'a> Reader<'a> {
    pub(super) fn expr(&mut self, node: &'a Node) -> Step<Expr> {
        let value = match &*node.kind {
            // These add nothing to the depth of the output.
            "ImplicitCastExpr" => return self.cast(node),
            "ParenExpr" => self.expr(node.child(0))?,
            _ => self.nested(At::start(node), |this| this.any_expr(node))?,
        };
        Ok(self.as_macro(node, value))
    }

    fn any_expr(&mut self, node: &'a Node) -> Step<Expr> {
        let at = At::start(node);
        Ok(match &*node.kind {
            "ExprWithCleanups" | "MaterializeTemporaryExpr" | "CXXBindTemporaryExpr" => {
                self.expr(node.child(0))?
            }
            "ConstantExpr" => self
                .expr(node.child(0))
                .or_else(|refusal| self.literal(node).map_err(|_| refusal))?,
            "IntegerLiteral" | "FloatingLiteral" | "CharacterLiteral" | "CXXBoolLiteralExpr" => {
                self.literal(node)?
            }
            "CXXNullPtrLiteralExpr" | "GNUNullExpr" => {
                Expr::new(Op::Null, [], Type::Void.pointer(), at)
            }
            "ImplicitValueInitExpr" | "CXXScalarValueInitExpr" => {
                Expr::new(Op::Zero, [], self.type_of(node)?, at)
            }
            "SubstNonTypeTemplateParmExpr" => {
                let value = self.expr(node.child(node.inner.len().saturating_sub(1)))?;
                let name = node.child(0).name.clone();
                let (about, spelling) = (Vec::new(), Spelling::default());
                match name.is_empty() || value.ty.scalar().is_none() {
                    true => value,
                    false => {
                        self.constant(Constant { name, at, about, value, spelling, is_local: true })
                    }
                }
            }
            "DeclRefExpr" => Expr { at, ..self.name(node)? },
            "CXXThisExpr" => self.body.this.clone().map_or_else(already_refused, Ok)?,
            "PseudoObjectExpr" => self.register(node)?,
            "MemberExpr" => match self.index.definition(&node.referenced_member_decl) {
                Some(member) if member.kind != "FieldDecl" => self.outer_value(member, false)?,
                _ => {
                    let base = self.expr(node.child(0))?;
                    self.member(if node.is_arrow { base.deref() } else { base }, &node.name, at)?
                }
            },
            "ArraySubscriptExpr" => {
                let (a, b) = (self.expr(node.child(0))?, self.expr(node.child(1))?);
                Expr { at, ..offset(a, b, false).deref() }
            }
            "UnaryOperator" => self.unary(node)?,
            "BinaryOperator" | "CompoundAssignOperator" => self.binary(node)?,
            "ConditionalOperator" => self.select(node)?,
            "CStyleCastExpr"
            | "CXXStaticCastExpr"
            | "CXXFunctionalCastExpr"
            | "CXXReinterpretCastExpr"
            | "CXXConstCastExpr" => self.cast(node)?,
            "CompoundLiteralExpr" => self.expr(node.child(0))?,
            "InitListExpr" => self.list(node)?,
            "UnaryExprOrTypeTraitExpr" if node.name == "sizeof" => {
                let name = node.other_type.as_ref().unwrap_or(&node.child(0).ty);
                match self.ty(name, at)? {
                    Type::Pointer(_) => Expr::number(8, USIZE, at),
                    Type::Struct(id) if self.module.structs[id].fields.is_empty() => {
                        Expr::number(1, USIZE, at)
                    }
                    ty => {
                        let (bytes, _) = ty.layout(&self.module.structs);
                        Expr::new(Op::SizeOf(ty, bytes), [], USIZE, at)
                    }
                }
            }
            "CallExpr" | "CXXMemberCallExpr" | "CXXOperatorCallExpr" => self.call(node)?,
            "CXXConstructExpr" | "CXXTemporaryObjectExpr" => self.construct(node)?,
            kind => {
                let what = match kind {
                    "LambdaExpr" => "closures; make the lambda a `__device__` function",
                    "StringLiteral" => "strings, but for the format of `printf`",
                    "CXXNewExpr" | "CXXDeleteExpr" => "heap; use an array of fixed size",
                    "CUDAKernelCallExpr" => "launches; return to the host for this one",
                    _ => return refuse(at, format!("a Rust kernel has nothing like this {kind}")),
                };
                return refuse(at, format!("a Rust kernel has no {what}"));
            }
        })
    }

    fn literal(&mut self, node: &Node) -> Step<Expr> {
        let (ty, at) = (self.type_of(node)?, At::start(node));
        let text = node.value.as_str().map_or_else(|| node.value.to_string(), str::to_owned);
        let spelled = node.range.begin.spelling_loc.as_deref().unwrap_or(&node.range.begin);
        let start = self.sources[spelled.file].text(spelled.offset..spelled.offset + 2);
        let notation = match () {
            () if node.kind == "CharacterLiteral" => Notation::Character,
            () if start.eq_ignore_ascii_case("0x") => Notation::Hexadecimal,
            () => Notation::Decimal,
        };
        let number = match &*text {
            "true" => Ok(1),
            "false" => Ok(0),
            text => text.parse::<i128>(),
        };
        let op = match (ty.scalar(), number) {
            (Some(Scalar::F32), _) => text.parse::<f32>().ok().map(|value| Op::Float(value.into())),
            (Some(Scalar::F64), _) => text.parse().ok().map(Op::Float),
            (Some(ty), Ok(value)) => Some(Op::Integer(ty.wrap(value), notation)),
            _ => None,
        };
        op.map_or(refuse(at, format!("`{text}` is not a number")), |op| {
            Ok(Expr::new(op, [], ty, at))
        })
    }

    fn name(&mut self, node: &'a Node) -> Step<Expr> {
        let at = At::start(node);
        let Some(target) = &node.referenced_decl else { return refuse(at, "this name is unknown") };
        if let Some(known) = self.body.names.get(&*target.id) {
            return known.clone().map_or_else(already_refused, Ok);
        }
        match self.index.definition(&target.id) {
            _ if target.kind == "FunctionDecl" || target.kind == "CXXMethodDecl" => {
                refuse(at, "a Rust kernel has no function pointers; call the function directly")
            }
            Some(declaration) => self.outer_value(declaration, false),
            None if target.name == "warpSize" => {
                Ok(Expr::new(Op::Register("WARP_SIZE", ' '), [], USIZE, at).cast(Scalar::I32))
            }
            None => {
                refuse(at, format!("a Rust kernel has no counterpart of `{}` here", target.name))
            }
        }
    }

    /// `threadIdx.x` is a property, which calls `__get_x`.
    fn register(&mut self, node: &Node) -> Step<Expr> {
        let (at, mut variable, mut axis) = (At::start(node), None, None);
        node.walk(&mut |part| {
            let owner = part.ty.qual_type.rsplit_once("__cuport_").map(|(_, name)| name);
            variable = variable.or(REGISTERS.iter().find(|(name, _)| owner == Some(name)));
            axis = axis.or(part.name.strip_prefix("__get_").and_then(|rest| rest.chars().next()));
        });
        match variable.zip(axis) {
            Some(((_, name), axis)) => {
                Ok(Expr::new(Op::Register(name, axis), [], USIZE, at).cast(Scalar::U32))
            }
            None => refuse(at, "a Rust kernel has no properties"),
        }
    }

    pub(super) fn member(&self, base: Expr, name: &str, at: At) -> Step<Expr> {
        if let Type::Struct(id) = base.ty {
            let fields = &self.module.structs[id].fields;
            if let Some(position) = fields.iter().position(|field| field.name == name) {
                return Ok(Expr::new(Op::Field(position), [base], fields[position].ty.clone(), at));
            }
        }
        refuse(at, format!("a Rust kernel has no counterpart of the member `{name}`"))
    }

    fn unary(&mut self, node: &'a Node) -> Step<Expr> {
        let (at, operand) = (At::start(node), self.expr(node.child(0))?);
        let op = match &*node.opcode {
            "*" => return Ok(Expr { at, ..operand.deref() }),
            "&" => return Ok(Expr { at, ..operand.address() }),
            "+" | "__extension__" => return Ok(operand),
            "-" => Op::Negate,
            "!" | "~" => Op::Not,
            "++" => Op::Step(Binary::Add, node.is_postfix),
            "--" => Op::Step(Binary::Sub, node.is_postfix),
            sign => return refuse(at, format!("a Rust kernel has no `{sign}`")),
        };
        Ok(Expr::new(op, [operand], self.type_of(node)?, at))
    }

    fn binary(&mut self, node: &'a Node) -> Step<Expr> {
        let (at, sign) = (At::start(node), &*node.opcode);
        let is_text = |node: &Node| core(node).kind == "StringLiteral";
        if sign == "&&" && is_text(node.child(1)) {
            return self.expr(node.child(0));
        }
        let (left, right) = (self.expr(node.child(0))?, self.expr(node.child(1))?);
        let ty = self.type_of(node)?;
        let (op, args) = match (sign, Binary::parse(sign)) {
            (",", _) => return Ok(right.after(vec![left])),
            ("=", _) => (Op::Assign(None), [left, right]),
            ("+" | "-", _) if ty.is_pointer() => return Ok(offset(left, right, sign == "-")),
            (_, Some(op)) => (Op::Binary(op), [left, right]),
            _ => {
                let Some((op, computed)) =
                    sign.strip_suffix('=').and_then(Binary::parse).zip(node.other_type.as_ref())
                else {
                    return refuse(at, format!("a Rust kernel has no `{sign}`"));
                };
                let computed = self.ty(computed, at)?.scalar().unwrap_or(Scalar::Usize);
                (Op::Assign(Some((op, computed))), [left, right])
            }
        };
        Ok(Expr::new(op, args, ty, at))
    }

    fn select(&mut self, node: &'a Node) -> Step<Expr> {
        let (at, condition) = (At::start(node), self.expr(node.child(0))?);
        let callee = core(core(node.child(2)).child(0)).referenced_decl.as_ref();
        if callee.is_some_and(|callee| callee.name == "__assert_fail") {
            return Ok(Expr::new(Op::Macro("assert", None), [condition], Type::Void, at));
        }
        let args = [condition, self.expr(node.child(1))?, self.expr(node.child(2))?];
        Ok(Expr::new(Op::Select, args, self.type_of(node)?, at))
    }

    fn cast(&mut self, node: &'a Node) -> Step<Expr> {
        let at = At::start(node);
        if node.cast_kind == "NullToPointer" {
            return Ok(Expr::new(Op::Null, [], Type::Void.pointer(), at));
        }
        let value = self.expr(node.child(0))?;
        Ok(match &*node.cast_kind {
            "NoOp" | "ConstructorConversion" | "UserDefinedConversion" => value,
            "DerivedToBase" | "UncheckedDerivedToBase" if matches!(value.ty, Type::Group(_)) => {
                value
            }
            // Memory holds a `bool` as a byte.
            "LValueToRValue" if node.ty.plain() == "bool" => value.cast(BOOL),
            "LValueToRValue" => value,
            "ArrayToPointerDecay" => value.first().address(),
            "ToVoid" => Expr::new(Op::Zero, [], Type::Void, at).after(vec![value]),
            "LValueBitCast" => value.address().cast(self.type_of(node)?.pointer()).deref(),
            "IntegralCast" | "IntegralToFloating" | "FloatingToIntegral" | "FloatingCast"
            | "IntegralToBoolean" | "FloatingToBoolean" | "PointerToBoolean" | "BitCast" => {
                value.cast(self.type_of(node)?)
            }
            "PointerToIntegral" | "IntegralToPointer" => {
                return refuse(at, "a slice has no address to compute with; use an index");
            }
            kind => return refuse(at, format!("a Rust kernel has no conversion like this {kind}")),
        })
    }

    fn list(&mut self, node: &'a Node) -> Step<Expr> {
        let (ty, at) = (self.type_of(node)?, At::start(node));
        let (filler, listed) = match node.array_filler.split_first() {
            Some((filler, listed)) => (Some(filler), listed),
            None => (None, &node.inner[..]),
        };
        let mut values: Vec<_> =
            listed.iter().map(|value| self.expr(value)).collect::<Step<_>>()?;
        let is_zero = |value: &Expr| {
            !value.any(&|part| match part.op {
                Op::Float(value) => value.to_bits() != 0,
                _ => !matches!(part.op, Op::Zero | Op::Integer(0, _) | Op::Cast),
            })
        };
        let filler = filler.map(|filler| self.expr(filler)).transpose()?;
        if values.iter().chain(&filler).all(is_zero) {
            return Ok(Expr::new(Op::Zero, [], ty, at));
        }
        match (&ty, filler) {
            (Type::Array(_, len @ ..=MAX_ELEMENTS), Some(filler)) => {
                values.resize(*len as usize, filler)
            }
            (_, Some(_)) => {
                return refuse(at, format!("this table has over {MAX_ELEMENTS} elements"));
            }
            _ if values.len() == 1 && (values[0].ty == ty || ty.scalar().is_some()) => {
                return Ok(values.remove(0));
            }
            _ => {}
        }
        Ok(Expr::new(Op::Aggregate, values, ty, at))
    }
}

/// The constant tables of a Rust kernel have at most this many bytes.
const MAX_ELEMENTS: u64 = 1 << 16;

/// A pointer and a number, in either order.
fn offset(a: Expr, b: Expr, is_back: bool) -> Expr {
    let (pointer, by) = if a.ty.is_pointer() { (a, b) } else { (b, a) };
    let (ty, at) = (pointer.ty.clone(), pointer.at);
    Expr::new(Op::Offset(is_back), [pointer, by], ty, at)
}
