//! What lies outside functions: shared arrays, constant tables, variables and function addresses.

use cuport_compiler::ir::{self, Expr, ExprKind, GlobalId, Scalar, Space, Stmt, Type};

use super::function::Builder;
use super::types::{Kind, TypeId};
use super::value::Value;
use super::{Hidden, Step, names, refuse};
use crate::llvm::{self, Operand, Ty};
use crate::{Code, Program, Symbol, Variable};

/// The most bytes of constant tables in a kernel. Further ones become variables.
const MAX_TABLE_BYTES: u64 = 32 << 10;
/// The most bytes of initial values in one variable.
const MAX_IMAGE_BYTES: u64 = 1 << 30;
const SHARED: u32 = 3;

/// The number that stands for a function's address.
pub fn function_number(program: &Program, symbol: &Symbol) -> Option<u64> {
    let at = program.llvm(symbol.unit).function_named.get(symbol.name.as_str())?;
    Some((symbol.unit as u64 + 1) << 28 | (*at as u64) << 4)
}

pub fn variable(program: &Program, symbol: &Symbol) -> Option<Variable> {
    let global = program.llvm(symbol.unit).globals.get(symbol.name.as_str())?;
    image(program, symbol.unit, global.initial.as_ref().filter(|_| global.space != SHARED)?)
}

/// The bytes of a constant.
pub fn image(program: &Program, unit: usize, constant: &Operand) -> Option<Variable> {
    let mut image =
        Variable { size: constant.ty.size() as usize, bytes: Vec::new(), addresses: Vec::new() };
    write(program, unit, constant, 0, &mut image).map(|()| image)
}

fn write(
    program: &Program,
    unit: usize,
    constant: &Operand,
    start: u64,
    image: &mut Variable,
) -> Option<()> {
    let bytes = match &constant.value {
        llvm::Value::Bits(0) => return Some(()),
        llvm::Value::Bits(bits) => bits.to_le_bytes().get(..constant.ty.size() as usize)?.to_vec(),
        llvm::Value::Text(text) => text.clone(),
        llvm::Value::Aggregate(parts) => {
            return parts.iter().zip(0..).try_for_each(|(part, at)| {
                write(program, unit, part, start + constant.ty.member(at)?.1, image)
            });
        }
        llvm::Value::Symbol(name, offset) => {
            let declared = program.llvm(unit).globals.get(name);
            let dynamic = declared
                .filter(|own| own.space == SHARED)
                .map(|_| Symbol { unit, name: name.to_string() });
            // A table of virtual functions may name ones that only the host has.
            let Some(symbol) = program.resolve(unit, name).or(dynamic) else {
                return declared.is_none().then_some(());
            };
            let number = function_number(program, &symbol);
            image.addresses.extend(number.is_none().then_some((start as usize, symbol)));
            number.unwrap_or(*offset as u64).to_le_bytes().to_vec()
        }
        llvm::Value::Register(_) | llvm::Value::Computed(_) => return None,
    };
    image.bytes.resize(Some(start).filter(|&start| start < MAX_IMAGE_BYTES)? as usize, 0);
    image.bytes.extend(bytes);
    Some(())
}

/// Whether source can spell a value bit for bit.
pub fn is_literal(ty: &Type, bytes: &[u8]) -> bool {
    let is_nan = |part: &Expr| match (&part.kind, part.scalar()) {
        (&ExprKind::Literal(bits, _), Scalar::F32) => f32::from_bits(bits as u32).is_nan(),
        (&ExprKind::Literal(bits, _), Scalar::F64) => f64::from_bits(bits).is_nan(),
        _ => false,
    };
    let value = Expr::from_bytes(ty, bytes);
    !ty.any(&|part| matches!(part, Type::Struct(record) if record.is_union)) && !value.any(&is_nan)
}

impl Builder<'_, '_> {
    /// The bytes of a constant from where an operand points.
    pub fn constant_at(&self, operand: &Operand) -> Option<Vec<u8>> {
        let llvm::Value::Symbol(name, offset) = &operand.value else { return None };
        let global = self
            .llvm
            .globals
            .get(name)
            .filter(|global| global.is_constant && global.ty.size() <= MAX_TABLE_BYTES)?;
        let Variable { size, mut bytes, addresses } =
            image(self.lowerer.program, self.unit, global.initial.as_ref()?)?;
        bytes.resize(size, 0);
        Some(bytes.get(*offset as usize..).filter(|_| addresses.is_empty())?.to_vec())
    }

    /// The string literal that an operand points to.
    pub fn text_at(&self, operand: &Operand) -> Option<String> {
        let bytes = self.constant_at(operand)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    }

    /// The address of a variable or a function, moved by some bytes.
    pub fn symbol(&mut self, name: &str, offset: i64) -> Step<Value> {
        let program = self.lowerer.program;
        let symbol = program.resolve(self.unit, name);
        let declared = self.llvm.globals.get(name);
        let start = match (symbol, declared) {
            (None, Some(global)) if global.space == SHARED => {
                let ty = self.lowerer.types.guess(self.unit, &global.ty);
                let name = names::demangled(name);
                let name = names::identifier(name.rsplit("::").next().unwrap_or_default());
                self.hidden(Hidden::DynamicShared, &name, ty)
            }
            // An empty constant such as `threadIdx`, of which only the address is passed.
            (_, Some(global))
                if global.is_constant
                    && global.ty.size() == 1
                    && matches!(global.ty, Ty::Struct(_))
                    && global.initial.as_ref().is_some_and(|own| own.bits() == Some(0)) =>
            {
                let ty = self.lowerer.types.guess(self.unit, &global.ty);
                let zero = Value { expr: Expr::zero(self.lowerer.types.stored(ty)), ty };
                Value { expr: self.spill("empty", zero).expr.address(), ty }
            }
            (None, _) => return self.undefined(name),
            (Some(symbol), _) => match function_number(program, &symbol) {
                Some(number) => return Ok(self.scalar_value(Expr::literal(Scalar::U64, number))),
                None => self.defined(symbol)?,
            },
        };
        Ok(if offset == 0 { start } else { self.advance(start, offset, None) })
    }

    /// The address of a variable, or of its first element if it is an array.
    fn defined(&mut self, symbol: Symbol) -> Step<Value> {
        let module = self.lowerer.program.llvm(symbol.unit);
        let global = &module.globals[symbol.name.as_str()];
        let node = global.description.and_then(|id| module.metadata.get(id));
        let types = &mut self.lowerer.types;
        let described =
            types.described(symbol.unit, node.as_ref().and_then(|node| node.node("type")));
        let ty = described.filter(|&ty| types.size(ty) == global.ty.size());
        let ty = ty.unwrap_or_else(|| types.guess(symbol.unit, &global.ty));
        types.learn(symbol.unit, &global.ty, ty);
        let name = node.and_then(|node| node.string("name")).unwrap_or_else(|| {
            match symbol.name.rsplit_once('.') {
                Some((_, own)) if symbol.name.starts_with("__const.") => format!("initial_{own}"),
                Some(_) => "text".to_owned(),
                None => names::demangled(&symbol.name),
            }
        });
        let name = names::identifier(&name);
        let element = if let Kind::Array(element, _) = types.kind(ty) { element } else { ty };
        if let Some(initial) = &global.initial
            && self.is_automatic(&symbol, global, &name)?
        {
            let stored = self.lowerer.types.stored(ty).clone();
            let (id, place) = self.function.add_local(&name, stored);
            self.exposed.insert(id);
            self.out.push(Stmt::Let(id, None));
            let address = Value { expr: place.address(), ty };
            self.store_constant(address.clone(), initial)?;
            return Ok(address);
        }

        if !self.lowerer.globals.contains_key(&symbol) {
            let id = self.add_global(&symbol, global, &name, ty)?;
            self.lowerer.globals.insert(symbol.clone(), id);
        }
        let Some(id) = self.lowerer.globals[&symbol] else {
            return Ok(self.hidden(Hidden::Variable(symbol), &name, element));
        };
        let place = Expr::new(ExprKind::Global(id), self.lowerer.module.globals[id.0].ty.clone());
        let first =
            if place.ty.is_array() { place.index(Expr::number(Scalar::I32, 0)) } else { place };
        Ok(Value { expr: first.address(), ty: element })
    }

    /// Whether it is the first value of a variable that holds addresses. Those are the thread's to
    /// compute, as shared memory has no address on the host.
    fn is_automatic(&self, symbol: &Symbol, global: &llvm::Global, name: &str) -> Step<bool> {
        let program = self.lowerer.program;
        let addresses = variable(program, symbol).map(|own| own.addresses).unwrap_or_default();
        let is_shared = |(_, own): &(usize, Symbol)| {
            program.llvm(own.unit).globals[own.name.as_str()].space == SHARED
        };
        let has_shared = addresses.iter().any(is_shared);
        if has_shared && !global.is_constant {
            return refuse(
                Code::Intrinsic,
                format!("`{name}` starts with an address in shared memory"),
            );
        }
        Ok(has_shared || symbol.name.starts_with("__const.") && !addresses.is_empty())
    }

    fn store_constant(&mut self, to: Value, constant: &Operand) -> Step<()> {
        if let llvm::Value::Aggregate(parts) = &constant.value {
            for (part, at) in parts.iter().zip(0..) {
                let offset = constant.ty.member(at).map_or(0, |(_, offset)| offset);
                let address = self.advance(to.clone(), offset as i64, Some(&part.ty));
                self.store_constant(address, part)?;
            }
        } else if constant.ty.size() > 0 {
            let value = self.operand(constant)?;
            self.store(to, value, &constant.ty, false, 0, false);
        }
        Ok(())
    }

    /// Adds a shared array or a constant table. Anything else is memory that the host provides.
    fn add_global(
        &mut self,
        symbol: &Symbol,
        global: &llvm::Global,
        name: &str,
        ty: TypeId,
    ) -> Step<Option<GlobalId>> {
        let (ty, all) = (self.lowerer.types.stored(ty).clone(), &mut self.lowerer.module.globals);
        let (space, bytes) = if global.space == SHARED {
            (Space::Shared, Vec::new())
        } else {
            let Some(Variable { size, mut bytes, addresses }) =
                variable(self.lowerer.program, symbol)
            else {
                return refuse(
                    Code::Internal,
                    format!("the initial value of `{name}` cannot be computed"),
                );
            };
            let used: u64 = all.iter().map(|table| table.bytes.len() as u64).sum();
            // An object may take its table of virtual functions from one kernel to the next.
            if !global.is_constant
                || symbol.name.starts_with("_ZTV")
                || !addresses.is_empty()
                || global.align > cuport_compiler::SHARED_ALIGN
                || !(1..=MAX_TABLE_BYTES - used).contains(&(size as u64))
                || !is_literal(&ty, &bytes)
            {
                return Ok(None);
            }
            bytes.resize(size, 0);
            (Space::Constant, bytes)
        };
        all.push(ir::Global { name: name.to_owned(), ty, space, bytes, banks: None });
        Ok(Some(GlobalId(all.len() - 1)))
    }

    /// The parameter through which the function gets something from the kernel.
    pub fn hidden(&mut self, what: Hidden, name: &str, ty: TypeId) -> Value {
        if let Some(&(_, _, ty, id)) = self.hidden.iter().find(|(own, ..)| *own == what) {
            return Value { expr: self.function.local(id), ty };
        }
        let (id, expr) = self.function.add_local(name, self.lowerer.types.address_type(ty, false));
        self.fixed.insert(id);
        self.hidden.push((what, name.to_owned(), ty, id));
        Value { expr, ty }
    }

    pub fn undefined<T>(&self, symbol: &str) -> Step<T> {
        let name = names::demangled(symbol);
        let is_heap = ["malloc", "calloc", "realloc", "free"].contains(&symbol)
            || name.starts_with("operator new")
            || name.starts_with("operator delete");
        if is_heap {
            refuse(Code::DeviceHeap, format!("`{name}` needs a heap, which OpenCL devices lack"))
        } else if symbol.starts_with("cuda") || symbol.starts_with("__cuda") {
            refuse(Code::DynamicParallelism, format!("`{name}` is called on the device"))
        } else if symbol.starts_with("llvm.") || symbol.starts_with("__nv_") {
            refuse(Code::Intrinsic, format!("`{name}` is not translated"))
        } else {
            refuse(Code::Undefined, format!("`{name}` has no definition for the device"))
        }
    }
}
