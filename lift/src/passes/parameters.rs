//! Makes a slice of each pointer parameter, and of each global that a function or its callees use.

use crate::source::At;
use crate::tree::{Binary, Expr, Function, Kind, Module, Op, Stmt, VarId, Variable};
use crate::types::Type;
use crate::{Step, refuse, visit};

pub fn make_slices(function: &mut Function, module: &Module) -> Step<()> {
    let mut body = std::mem::take(&mut function.body);
    for id in function.params.clone() {
        let Type::Pointer(element) = function.variables[id].ty.clone() else { continue };
        if function.is_kernel && function.variables[id].kind == Kind::Reference {
            return refuse(function.variables[id].at, "a kernel takes values and pointers");
        }
        let (original, at) = (function.variables[id].clone(), function.variables[id].at);
        function.variables[id].ty = Type::Slice(element);
        let start = function.var(id, at).first().address();
        let replace = |block: &mut [Stmt], pointer: &Expr| {
            visit::rewrite(block, &mut |expr| {
                if expr.op == Op::Var(id) {
                    *expr = Expr { at: expr.at, ..pointer.clone() };
                }
            })
        };
        // From the statement that first moves it, a variable takes its place.
        let moves = |expr: &Expr| {
            matches!(expr.op, Op::Assign(_) | Op::Step(..)) && expr.args[0].op == Op::Var(id)
        };
        let Some(moved) = body.iter().position(|stmt| stmt.any(&moves)) else {
            replace(&mut body, &start);
            continue;
        };
        let own = function.add(Variable::new(
            &format!("{}_at", original.name),
            original.ty,
            Kind::Temporary,
            at,
        ));
        let value = match &body[moved] {
            Stmt::Do(expr @ Expr { op: Op::Assign(op), args, ty, .. })
                if moves(expr) && !args[1].any(&moves) =>
            {
                Some(op.map_or(args[1].clone(), |(op, _)| {
                    Expr::new(Op::Offset(op == Binary::Sub), args.clone(), ty.clone(), at)
                }))
            }
            _ => None,
        };
        let (end, value) =
            (moved + usize::from(value.is_some()), value.unwrap_or(function.var(id, at)));
        body.splice(moved..end, [Stmt::Do(value.under(Op::Let(own), Type::Void))]);
        replace(&mut body[moved + 1..], &function.var(own, at));
        replace(&mut body[..=moved], &start);
    }
    let mut first = Vec::new();
    visit::rewrite(&mut body, &mut |expr| match expr.op {
        Op::Global(global) => *expr = memory_of(function, module, global, &mut first, expr.at),
        Op::Call(callee) => {
            let (callee, at) = (&module.functions[callee], expr.at);
            for (position, &param) in callee.params.iter().enumerate() {
                let param = &callee.variables[param];
                if let Some(global) = param.global {
                    expr.args.push(
                        memory_of(function, module, global, &mut first, at).first().address(),
                    );
                }
                if let (Type::Slice(element), Some(arg)) = (&param.ty, expr.args.get_mut(position))
                {
                    *arg = arg.take().cast(Type::Pointer(element.clone()));
                }
            }
        }
        _ => {}
    });
    body.splice(0..0, first);
    function.body = body;
    function.params.clone().into_iter().try_for_each(|id| settle_element(function, id))
}

/// The array that stands for a global. A kernel declares its shared arrays, in `first`.
fn memory_of(
    function: &mut Function,
    module: &Module,
    global: usize,
    first: &mut Vec<Stmt>,
    at: At,
) -> Expr {
    let is_dynamic = |id: usize| {
        let variable = &module.globals[id].variable;
        variable.kind == Kind::Shared && matches!(variable.ty, Type::Array(_, 0))
    };
    let is_same = |own: usize| own == global || is_dynamic(own) && is_dynamic(global);
    let declared = &module.globals[global].variable;
    let known = function.variables.iter().position(|it| it.global.is_some_and(is_same));
    let id = known.unwrap_or_else(|| {
        let mut variable = Variable { global: Some(global), ..declared.clone() };
        let is_param = !function.is_kernel || declared.kind != Kind::Shared || is_dynamic(global);
        if let Some(element) = declared.ty.element().filter(|_| is_param) {
            variable.ty = Type::Slice(Box::new(element.clone()));
            variable.spelling.lengths.drain(..variable.spelling.lengths.len().min(1));
        }
        let id = function.add(variable);
        match is_param {
            true => function.params.push(id),
            false => first.push(Stmt::Do(Expr::new(Op::Let(id), [], Type::Void, at))),
        }
        id
    });
    match function.var(id, at) {
        var if var.ty.element() == declared.ty.element() => var,
        other => other.first().address().cast(declared.ty.clone().pointer()).deref(),
    }
}

/// Raw bytes, dynamic shared memory, and structs that a kernel reads as numbers take the type that
/// they are cast to, if nothing else uses them.
fn settle_element(function: &mut Function, id: VarId) -> Step<()> {
    let variable = &function.variables[id];
    let Type::Slice(element) = &variable.ty else { return Ok(()) };
    let is_raw = **element == Type::Void || element.integer().is_some_and(|ty| ty.bits() == 8);
    let is_start = |expr: &Expr| {
        expr.op == Op::Address
            && expr.args[0].op == Op::Index
            && expr.args[0].args[0].op == Op::Var(id)
    };
    let (mut uses, mut casts) = (0, Vec::new());
    visit::walk(&function.body, &mut |expr| {
        uses += usize::from(expr.op == Op::Var(id));
        if expr.op == Op::Cast && is_start(&expr.args[0]) {
            casts.extend(expr.ty.element().filter(|it| **it != Type::Void));
        }
    });
    let is_vector = function.is_kernel
        && variable.global.is_none()
        && matches!(**element, Type::Struct(_))
        && casts.iter().all(|it| it.scalar().is_some() && *it == casts[0]);
    let may_change = is_raw || is_vector || variable.kind == Kind::Shared;
    let found = casts.first().filter(|_| casts.len() == uses && may_change);
    let element = match found.copied() {
        Some(Type::Array(element, 0)) => (**element).clone(),
        Some(element) => element.clone(),
        None if **element != Type::Void => return Ok(()),
        None if uses == 0 => crate::types::Scalar::U8.into(),
        None => {
            return refuse(
                variable.at,
                format!("give `{}` the type that it points to", variable.name),
            );
        }
    };
    function.variables[id].ty = Type::Slice(Box::new(element));
    let start = function.var(id, function.at).first().address();
    visit::rewrite(&mut function.body, &mut |expr| {
        if is_start(expr) {
            *expr = Expr { at: expr.at, ..start.clone() };
        }
    });
    Ok(())
}
