//! The registers of a statement, and the IR that it has become so far.

use std::collections::HashMap;
use std::sync::Arc;

use cuport_compiler::ir::{Block, Expr, ExprKind, Function, Ptx, Scalar, Stmt, Type};

use super::parse::{Instruction, Item, Operand};
use super::{PTX_FORMS, Result, threads};

/// The flag that `.cc` sets.
pub struct Carry {
    /// A `Bool` variable.
    pub flag: Expr,
    /// A subtraction set it last.
    pub is_borrow: bool,
}

pub struct Machine<'a> {
    pub is_native: bool,
    pub carry: &'a mut Option<Carry>,
    pub trap: &'a mut dyn FnMut() -> Stmt,
    function: &'a mut Function,
    operands: &'a [Expr],
    /// The declared registers, with the innermost braces last.
    scopes: Vec<HashMap<String, Expr>>,
    block: Block,
}

impl<'a> Machine<'a> {
    pub fn new(
        function: &'a mut Function,
        operands: &'a [Expr],
        is_native: bool,
        carry: &'a mut Option<Carry>,
        trap: &'a mut dyn FnMut() -> Stmt,
    ) -> Self {
        let (scopes, block) = (vec![HashMap::new()], Block::new());
        Self { is_native, carry, trap, function, operands, scopes, block }
    }

    pub fn finish(self) -> Block {
        self.block
    }

    pub fn run(&mut self, item: Item) -> Result {
        match item {
            Item::Open => self.scopes.push(HashMap::new()),
            Item::Close if self.scopes.len() > 1 => drop(self.scopes.pop()),
            Item::Close => return Err("the PTX closes a brace of another `asm` statement".into()),
            Item::Registers(ty, names) => {
                for name in names {
                    let spelling: String =
                        name.chars().filter(char::is_ascii_alphanumeric).collect();
                    let register = self.variable(&format!("ptx_{spelling}"), ty.storage().into());
                    if let Some(scope) = self.scopes.last_mut() {
                        scope.insert(name, register);
                    }
                }
            }
            Item::Instruction(mut instruction) => {
                self.execute(&mut instruction).map_err(|cause| {
                    format!(
                        "the PTX instruction `{}` cannot be translated: {cause}",
                        instruction.opcode
                    )
                })?
            }
        }
        Ok(())
    }

    fn execute(&mut self, instruction: &mut Instruction) -> Result {
        let is_float = instruction.types.iter().any(|ty| ty.is_float());
        let form = PTX_FORMS.iter().find(|form| form.covers(&instruction.name, is_float));
        let start = self.block.len();
        (form.ok_or("it has no portable form")?.translate)(self, instruction)?;
        if let Some(modifier) = instruction.modifiers.first() {
            return Err(format!("`.{modifier}` is not supported"));
        }
        if let Some(guard) = &instruction.guard {
            let (condition, body) = (self.read(guard, Scalar::Bool)?, self.block.split_off(start));
            self.push(Stmt::when(condition, body));
        }
        Ok(())
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.block.push(stmt);
    }

    pub fn variable(&mut self, name: &str, ty: Type) -> Expr {
        self.function.add_local(name, ty).1
    }

    /// Evaluates now, so that the value can be used again, or after a register has changed.
    pub fn bind(&mut self, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Literal(..)) {
            return value;
        }
        let (id, temporary) = self.function.add_local("ptx", value.ty.clone());
        self.function.locals[id.0].temporary = true;
        self.push(Stmt::Assign(temporary.clone(), value));
        temporary
    }

    /// A register or an operand of the statement, in its own type.
    pub fn register(&self, operand: &Operand) -> Result<Expr> {
        match operand {
            Operand::Numbered(at) => {
                self.operands.get(*at).cloned().ok_or_else(|| format!("there is no operand %{at}"))
            }
            Operand::Name(name) => {
                let declared = self.scopes.iter().rev().find_map(|scope| scope.get(name)).cloned();
                declared.or_else(|| threads::special_register(name)).ok_or_else(|| {
                    format!(
                        "`{name}` is neither declared in this statement nor a portable register"
                    )
                })
            }
            _ => Err("an operand is not a register".into()),
        }
    }

    pub fn read(&self, operand: &Operand, ty: Scalar) -> Result<Expr> {
        match operand {
            Operand::Integer(value) if ty == Scalar::Bool => Ok(Expr::truth(*value != 0)),
            Operand::Integer(value) => Ok(Expr::number(ty, *value)),
            Operand::Float(own, bits) if ty.is_float() => {
                Ok(Expr::literal(*own, *bits).convert(ty))
            }
            Operand::Float(own, bits) => retype(Expr::literal(*own, *bits), ty),
            Operand::Not(inner) if ty == Scalar::Bool => Ok(self.read(inner, ty)?.negated()),
            _ => retype(self.register(operand)?, ty),
        }
    }

    /// The destination, and the `N` sources in the given types.
    pub fn sources<const N: usize>(
        &self,
        instruction: &Instruction,
        types: [Scalar; N],
    ) -> Result<(Operand, [Expr; N])> {
        let miscount = || format!("it has {} operands, not {}", instruction.operands.len(), N + 1);
        let split = instruction.operands.split_first().filter(|(_, rest)| rest.len() == N);
        let (target, rest) = split.ok_or_else(miscount)?;
        let values = rest.iter().zip(types).map(|(operand, ty)| self.read(operand, ty));
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok((target.clone(), values.try_into().map_err(|_| miscount())?))
    }

    /// Stores to a register. A wider one is extended as the value's type says.
    pub fn write(&mut self, target: &Operand, value: Expr) -> Result {
        if matches!(target, Operand::Name(name) if name == "_") {
            return Ok(());
        }
        let place = self.register(target)?;
        if place.as_local().is_none() {
            return Err("it writes to a constant".into());
        }
        let value = match place.ty {
            Type::Scalar(ty) => retype(value, ty)?,
            _ if value.ty.as_pointer().is_some() => value.bitcast(place.ty.clone()),
            _ => retype(value, Scalar::U64)?.bitcast(place.ty.clone()),
        };
        self.push(Stmt::Assign(place, value));
        Ok(())
    }

    /// In a native module the instruction as it is written, and else the portable value.
    pub fn native_or(
        &mut self,
        instruction: &Instruction,
        sources: &[Expr],
        portable: Expr,
    ) -> Expr {
        if !self.is_native {
            return portable;
        }
        let mut text = format!("{} %0", instruction.opcode);
        let mut inputs = Vec::new();
        for (at, source) in sources.iter().enumerate() {
            let is_table = instruction.name == "lop3" && at == 3;
            if let Some(value) = source.as_integer().filter(|_| is_table) {
                text += &format!(", {value}");
            } else {
                inputs.push(source.clone());
                text += &format!(", %{}", inputs.len());
            }
        }
        ptx(text + ";", portable.ty, inputs, false)
    }

    /// Runs PTX that has an effect, in a native module.
    pub fn native_effect(&mut self, text: &str, result: Type, inputs: Vec<Expr>) -> Expr {
        let effect = ptx(text.to_owned(), result, inputs, true);
        if effect.ty != Type::Void {
            return self.bind(effect);
        }
        self.push(Stmt::Eval(effect.clone()));
        effect
    }
}

fn ptx(text: String, result: Type, inputs: Vec<Expr>, has_effects: bool) -> Expr {
    let constraint = |scalar: Scalar| match (scalar, scalar.size()) {
        (Scalar::F32, _) => "f",
        (Scalar::F64, _) => "d",
        (_, 8) => "l",
        (_, 2) => "h",
        _ => "r",
    };
    let output = result.as_scalar().map(|scalar| format!("={}", constraint(scalar)));
    let constraints = inputs.iter().map(|input| constraint(input.scalar()).to_owned());
    let constraints = output.into_iter().chain(constraints).collect();
    let ptx = Ptx { text, constraints, has_effects, orders_memory: result == Type::Void };
    Expr::new(ExprKind::Ptx(Arc::new(ptx), inputs), result)
}

/// A register's bits in another type. Integers are cut or extended.
pub fn retype(value: Expr, ty: Scalar) -> Result<Expr> {
    let value = match value.ty {
        Type::Scalar(_) => value,
        Type::Pointer(_) => value.bitcast(Scalar::U64),
        _ => return Err("an operand is neither a number nor a pointer".into()),
    };
    let own = value.scalar();
    match (own.is_float() || ty.is_float(), &value.kind) {
        _ if own == ty => Ok(value),
        (false, _) if ty == Scalar::Bool => Err("an operand is not a predicate".into()),
        (false, _) => Ok(value.convert(ty)),
        _ if own.size() != ty.size() => Err("an operand is not of the instruction's size".into()),
        (true, ExprKind::Literal(bits, _)) => Ok(Expr::literal(ty, *bits)),
        (true, _) => Ok(value.bitcast(ty)),
    }
}
