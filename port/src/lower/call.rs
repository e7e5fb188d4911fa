//! Calls of the program's own functions, directly and through pointers.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuport_compiler::ir::{Case, Expr, ExprKind, Scalar, Stmt, Type};

use super::arithmetic::recast;
use super::function::Builder;
use super::globals::function_number;
use super::value::Value;
use super::{Step, names, refuse};
use crate::llvm::{self, Instruction, Op, Operand, Ty};
use crate::{Code, Symbol};

impl Builder<'_, '_> {
    pub fn call(&mut self, call: &Instruction, aligns: &[u64]) -> Step<Option<Value>> {
        let Some((callee, args)) = call.args.split_last() else {
            return refuse(Code::Internal, "a call has no callee");
        };
        let Some(name) = call.callee() else { return self.call_through(call, callee, args) };
        if self.llvm.function(name).is_none()
            && let Some(outcome) = self.intrinsic(name, call, args, aligns)
        {
            return outcome;
        }
        let Some(symbol) = self.lowerer.program.resolve(self.unit, name) else {
            return self.undefined(name);
        };
        let (symbol, values) = (self.complete_constructor(symbol), self.operands(args)?);
        if let Some(vector) = self.made_vector(&symbol, &values) {
            return Ok(Some(vector));
        }
        let (value, is_pure) = self.invoke(&symbol, args, values)?;
        let is_used = call.result.is_some_and(|result| self.registers[result].is_used());
        Ok(if is_pure && is_used { Some(value) } else { self.standalone(call, value) })
    }

    pub fn operands(&mut self, args: &[Operand]) -> Step<Vec<Value>> {
        args.iter().map(|arg| self.operand(arg)).collect()
    }

    /// clang writes each constructor and destructor twice, and one only calls the other.
    fn complete_constructor(&self, symbol: Symbol) -> Symbol {
        let module = self.lowerer.program.llvm(symbol.unit);
        let twin = || {
            let source = module.function(&symbol.name)?;
            let mut calls = source.body.instructions().filter(|own| matches!(own.op, Op::Call(_)));
            let (twin, None) = (module.function(calls.next()?.callee()?)?, calls.next()) else {
                return None;
            };
            let mut differences =
                source.name.bytes().zip(twin.name.bytes()).filter(|(a, b)| a != b);
            let declaration = |own: &llvm::Function| {
                Some(module.metadata.get(own.description?)?.node("declaration")?.id)
            };
            let forwards = (differences.next(), differences.next()) == (Some((b'1', b'2')), None)
                && declaration(source)? == declaration(twin)?
                && source.parameters == twin.parameters;
            forwards.then(|| twin.name.to_string())
        };
        Symbol { name: twin().unwrap_or_else(|| symbol.name.clone()), ..symbol }
    }

    /// The literal for a call of the headers' `make_float4` and the like.
    fn made_vector(&mut self, symbol: &Symbol, values: &[Value]) -> Option<Value> {
        let module = self.lowerer.program.llvm(symbol.unit);
        let source =
            module.function(&symbol.name).filter(|source| source.name.contains("make_"))?;
        let (info, ty) =
            (names::kernel_info(module, source), self.lowerer.interface(symbol.unit, source).0?);
        let stored = self.lowerer.types.stored(ty).clone();
        let lanes: Vec<Scalar> =
            stored.members().map(|(lane, _)| lane.as_scalar()).collect::<Option<_>>()?;
        let is_plain = matches!(&source.result, Ty::Struct(record) if Some(&record.name[..]) == Some(&info.name.replace("make_", "struct.")))
            && !info.name.contains("half")
            && !info.name.contains("bfloat")
            && lanes.len() == values.len()
            && values.iter().zip(&lanes).all(|(value, lane)| {
                value.expr.ty.size() == lane.size()
                    && value
                        .expr
                        .ty
                        .as_scalar()
                        .is_some_and(|own| own.is_float() == lane.is_float())
            })
            && info.span.file.ends_with("vector_functions.h");
        let lanes = values.iter().zip(lanes).map(|(value, lane)| recast(value.expr.clone(), lane));
        is_plain
            .then(|| Value { expr: Expr::new(ExprKind::Construct(lanes.collect()), stored), ty })
    }

    /// A call, and whether it is free of effects.
    fn invoke(
        &mut self,
        symbol: &Symbol,
        args: &[Operand],
        values: Vec<Value>,
    ) -> Step<(Value, bool)> {
        let source = self.lowerer.program.llvm(symbol.unit).function(&symbol.name);
        let Some(source) = source.filter(|source| takes(source, args)) else {
            let name = names::demangled(&symbol.name);
            return refuse(Code::Undefined, format!("`{name}` is defined with other parameters"));
        };
        if source.is_kernel {
            return refuse(Code::DynamicParallelism, "a kernel is launched on the device");
        }
        self.lowerer.callers.push(self.place.clone());
        let signature = self.lowerer.function(symbol);
        self.lowerer.callers.pop();
        let signature = signature?;

        let mut passed = Vec::new();
        for ((value, &ty), parameter) in
            values.into_iter().zip(&signature.parameters).zip(&source.parameters)
        {
            passed.push(match parameter.by_value {
                Some(_) => self.repoint(value, ty, false).expr.pointee(),
                None => self.coerce(value, ty),
            });
        }
        for (what, name, ty) in &signature.hidden {
            let own = self.hidden(what.clone(), name, *ty);
            passed.push(self.repoint(own, *ty, false).expr);
        }
        let result = self.lowerer.module.functions[signature.id.0].result.clone();
        let ty = signature.result.unwrap_or_else(|| self.lowerer.types.byte());
        let value = self.value_of(Expr::new(ExprKind::Call(signature.id, passed), result), ty);
        Ok((value, self.lowerer.effects[signature.id.0].is_pure()))
    }

    /// Chooses among the functions of the unit whose address is taken and whose type fits.
    fn call_through(
        &mut self,
        call: &Instruction,
        callee: &Operand,
        args: &[Operand],
    ) -> Step<Option<Value>> {
        let (number, mut values) = (self.number(callee)?, Vec::new());
        for value in self.operands(args)? {
            values.push(self.settled("argument", value));
        }
        self.flush(None);
        let (program, mut result, mut cases) = (self.lowerer.program, None::<Value>, Vec::new());
        let unit = self.unit;
        for symbol in addressed(self.llvm).iter().filter_map(|name| program.resolve(unit, name)) {
            let source = program.llvm(symbol.unit).function(&symbol.name);
            // A destructor that also frees is no use where nothing can be allocated.
            let frees = symbol.name.starts_with("_ZN") && symbol.name.ends_with("D0Ev");
            if frees
                || !source.is_some_and(|source| {
                    !source.is_kernel && source.result == call.ty && takes(source, args)
                })
            {
                continue;
            }
            let start = self.out.len();
            let (value, _) = self.invoke(&symbol, args, values.clone())?;
            if value.expr.ty == Type::Void {
                self.out.push(Stmt::Eval(value.expr));
            } else {
                let own = self.spill("result", value);
                let shared = result.take().unwrap_or_else(|| Value {
                    expr: self.temporary("result", own.expr.ty.clone()),
                    ty: own.ty,
                });
                let own = self.like(own, &shared);
                self.out.push(Stmt::Assign(result.insert(shared).expr.clone(), own));
            }
            cases.push(Case {
                values: Vec::from_iter(function_number(program, &symbol)),
                body: self.out.split_off(start),
            });
        }
        if cases.is_empty() {
            return refuse(
                Code::IndirectCall,
                "no device function of this type has its address taken",
            );
        }
        let otherwise = vec![
            self.trap("a function pointer points to no device function of its type", Vec::new()),
        ];
        self.out.push(Stmt::Switch(number, cases, otherwise));
        Ok(result)
    }
}

fn takes(function: &llvm::Function, args: &[Operand]) -> bool {
    function.parameters.iter().map(|parameter| &parameter.ty).eq(args.iter().map(|arg| &arg.ty))
}

/// The symbols that a module uses as values.
fn addressed(module: &llvm::Module) -> BTreeSet<Arc<str>> {
    let mut rest: Vec<&Operand> =
        module.globals.values().filter_map(|global| global.initial.as_ref()).collect();
    for instruction in module.functions.iter().flat_map(|function| function.body.instructions()) {
        rest.extend(instruction.args.iter().rev().skip(instruction.callee().iter().len()));
    }
    let mut names = BTreeSet::new();
    while let Some(operand) = rest.pop() {
        match &operand.value {
            llvm::Value::Symbol(name, _) => drop(names.insert(name.clone())),
            llvm::Value::Aggregate(parts) => rest.extend(parts),
            _ => {}
        }
    }
    names
}
