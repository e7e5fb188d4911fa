//! Gives each function a form for each way in which its callers pass memory.
//!
//! A pointer to one thing is a reference, and a pointer into an array is a slice. Rust cannot lend
//! one array twice, and a slice cannot look before its start. So in those cases the callee takes
//! the whole array once, and a position for each pointer.

use std::collections::HashMap;

use cuport_compiler::MAX_PARAMETER_BYTES;

use super::shape::sum;
use super::usage::{self, Usage};
use crate::tree::{Expr, Function, Kind, Module, Op, Stmt, VarId, Variable};
use crate::types::{Type, USIZE};
use crate::{Lockstep, Step, refuse, visit};

/// The limits of a Rust kernel on parameters, and of this pass on its work.
const MAX_PARAMS: usize = 32;
const MAX_INSTANCES: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Passing {
    /// The position of the parameter that takes the whole array.
    within: Option<usize>,
    is_atomic: bool,
    is_lockstep: bool,
    /// It is a reference to a number that cannot change during the call.
    is_value: bool,
}

/// A function, how it is given each argument, and whether one thread gathers what its warp stores.
type Key = (usize, Vec<Passing>, bool);

pub struct Instances<'a> {
    module: &'a Module,
    usages: Vec<Step<Usage>>,
    made: HashMap<Key, Step<usize>>,
    /// What the kernel that is being made counts on.
    lockstep: Lockstep,
    /// A callee comes before its callers.
    pub functions: Vec<Function>,
}

impl<'a> Instances<'a> {
    pub fn new(module: &'a Module, usages: Vec<Step<Usage>>) -> Self {
        Self {
            module,
            usages,
            made: HashMap::new(),
            lockstep: Lockstep::default(),
            functions: Vec::new(),
        }
    }

    /// The form of a function whose arguments are all apart.
    pub fn entry(&mut self, id: usize, lockstep: Lockstep) -> Step<usize> {
        let params = self.module.functions[id].params.len();
        let key = (id, vec![Passing::default(); params], lockstep.gathers);
        self.lockstep = lockstep;
        self.instance(key)
    }

    /// Whether a function has a form.
    pub fn has(&self, id: usize) -> bool {
        self.made.keys().any(|key| key.0 == id)
    }

    fn instance(&mut self, key: Key) -> Step<usize> {
        if let Some(known) = self.made.get(&key) {
            return known.clone();
        }
        let outcome = self.make(&key).map(|function| {
            self.functions.push(function);
            self.functions.len() - 1
        });
        self.made.insert(key, outcome.clone());
        outcome
    }

    fn make(&mut self, (id, passings, gathers): &Key) -> Step<Function> {
        let (usage, mut function) = (self.usages[*id].clone()?, self.module.functions[*id].clone());
        if self.made.len() > MAX_INSTANCES {
            return refuse(function.at, format!("the functions have over {MAX_INSTANCES} forms"));
        }
        let is_kernel = function.is_kernel;
        for (id, variable) in function.variables.iter_mut().enumerate() {
            let is_memory =
                variable.kind == Kind::Shared || is_kernel && function.params.contains(&id);
            variable.is_lockstep = is_memory && self.lockstep.arrays.contains(&variable.name);
        }
        let params = std::mem::take(&mut function.params);
        for (position, (&param, passing)) in params.iter().zip(passings).enumerate() {
            function.variables[param].is_atomic |= passing.is_atomic;
            function.variables[param].is_lockstep |= passing.is_lockstep;
            let is_single = !is_kernel && !usage.indexed.contains(&param);
            match (passing.within, function.variables[param].ty.clone()) {
                (Some(array), _) => {
                    let is_lent_twice =
                        passings.iter().filter(|it| it.within == Some(array)).count() > 1;
                    take_position(
                        &mut function,
                        param,
                        params[array],
                        array == position && is_lent_twice,
                    );
                    continue;
                }
                (None, Type::Slice(element)) if is_single => {
                    take_single(&mut function, param, element, passing.is_value)
                }
                _ => {}
            }
            function.params.push(param);
        }
        if !is_kernel && function.params.len() > MAX_PARAMS {
            return refuse(
                function.at,
                format!("a Rust device function has at most {MAX_PARAMS} parameters"),
            );
        }
        let bytes = |&id: &VarId| match &function.variables[id].ty {
            Type::Slice(_) => 16,
            ty => ty.layout(&self.module.structs).0,
        };
        if is_kernel && function.params.iter().map(bytes).sum::<u64>() > MAX_PARAMETER_BYTES {
            let limit =
                format!("a Rust kernel's parameters take at most {MAX_PARAMETER_BYTES} bytes");
            return refuse(function.at, limit + "; pass the large ones by pointer");
        }
        usage::spread(&mut function);
        let (mut body, mut outcome) = (std::mem::take(&mut function.body), Ok(()));
        visit::rewrite(&mut body, &mut |expr| {
            if let (Op::Call(callee), Ok(())) = (&expr.op, &outcome) {
                outcome = self.call(&mut function, *callee, expr, *gathers);
            }
        });
        outcome?;
        if *gathers {
            visit::each_block(&mut body, &mut wait_before_gathering);
        }
        function.body = body;
        super::finish(&mut function, self.module, &self.functions)?;
        Ok(function)
    }

    fn call(
        &mut self,
        caller: &mut Function,
        id: usize,
        call: &mut Expr,
        gathers: bool,
    ) -> Step<()> {
        let (callee, usage, at) = (&self.module.functions[id], self.usages[id].clone()?, call.at);
        let place = |position: usize| {
            Some(&call.args[position]).filter(|it| it.op == Op::Address).map(|it| &it.args[0])
        };
        let writes = |position: usize| callee.variables[callee.params[position]].is_written;
        let mut passings = vec![Passing::default(); call.args.len()];
        let is_quiet = !(0..passings.len()).any(|it| place(it).is_some() && writes(it))
            && !visit::any(&callee.body, &|it| it.meets() || matches!(it.op, Op::Call(_)))
            && call.args.iter().all(Expr::is_pure);
        for (position, own) in
            (0..passings.len()).filter_map(|position| Some((position, place(position)?)))
        {
            let roots = own.roots();
            let is_atomic = roots.iter().any(|&root| caller.variables[root].is_atomic);
            passings[position].is_atomic = is_atomic;
            passings[position].is_lockstep =
                roots.iter().any(|&root| caller.variables[root].is_lockstep);
            let param = callee.params[position];
            passings[position].is_value = is_quiet
                && !is_atomic
                && own.ty.scalar().is_some()
                && callee.variables[param].kind == Kind::Reference
                && !usage.indexed.contains(&param);
            let is_inside = own.op == Op::Index && own.args[1].literal() != Some(0);
            if is_inside && usage.looked_behind.contains(&callee.params[position]) {
                passings[position].within = Some(position);
            }
            let others = (0..passings.len())
                .filter(|&other| place(other).is_some_and(|it| overlap(own, it)));
            let others: Vec<_> = others.collect();
            if others.len() > 1 && !is_atomic && others.iter().any(|&other| writes(other)) {
                let is_alike = |it: &Expr| {
                    it.op == Op::Index && own.op == Op::Index && it.args[0] == own.args[0]
                };
                let is_method = callee.variables[callee.params[others[0]]].kind == Kind::Receiver;
                if is_method
                    || !others.iter().flat_map(|&other| place(other)).all(is_alike)
                    || !own.args[0].is_pure()
                {
                    let message =
                        "this call lends one variable twice, which Rust forbids; pass a copy";
                    return refuse(at, message);
                }
                passings[position].within = Some(others[0]);
            }
        }
        let instance = self.instance((id, passings.clone(), gathers))?;

        let (made, mut args) = (&self.functions[instance], Vec::new());
        for (position, mut arg) in std::mem::take(&mut call.args).into_iter().enumerate() {
            let param = &made.variables[made.params[args.len()]];
            let borrow = Op::Borrow(param.is_written && !param.is_atomic);
            let mut place = if arg.op == Op::Address {
                arg.args.remove(0)
            } else {
                args.push(arg);
                continue;
            };
            let is_element = place.op == Op::Index && !place.args[0].any(&|it| it.op == Op::Flat);
            match (passings[position].within, &param.ty) {
                (None, Type::Scalar(_)) => args.push(place),
                (None, Type::Reference(_)) if place.op != Op::View && place.op != Op::Vector => {
                    args.push(place.under(borrow, param.ty.clone()));
                }
                (None, Type::Reference(_)) if !param.is_written => {
                    args.push(place.under(borrow, param.ty.clone()))
                }
                _ if !is_element => {
                    let message =
                        "takes a slice or a reference, and this is not an array of its type";
                    return refuse(place.at, format!("`{}` {message}", made.name));
                }
                (None, _) => args.push(Expr::new(borrow, place.args, param.ty.clone(), at)),
                (Some(array), _) => {
                    let start = std::mem::replace(&mut place.args[1], Expr::number(0, USIZE, at));
                    args.extend(
                        (array == position)
                            .then(|| Expr::new(borrow, place.args, param.ty.clone(), at)),
                    );
                    args.push(start);
                }
            }
        }
        *call =
            read_before_lending(caller, Expr::new(Op::Call(instance), args, call.ty.clone(), at));
        Ok(())
    }
}

/// Whether rustc may take two places for the same.
fn overlap(a: &Expr, b: &Expr) -> bool {
    fn fields(place: &Expr) -> (Vec<usize>, bool) {
        let (mut path, is_open) =
            if place.is_part() { fields(&place.args[0]) } else { (Vec::new(), true) };
        match place.op {
            Op::Field(field) if is_open => path.push(field),
            Op::Index | Op::Vector => return (path, false),
            _ => {}
        }
        (path, is_open)
    }
    let is_apart = fields(a).0.iter().zip(fields(b).0).any(|(a, b)| *a != b);
    !is_apart && a.roots().iter().any(|root| b.roots().contains(root))
}

/// Makes a reference or a value of a slice that has one element.
fn take_single(function: &mut Function, param: VarId, element: Box<Type>, is_value: bool) {
    function.variables[param].ty = if is_value { *element } else { Type::Reference(element) };
    let var = function.var(param, function.at);
    let place = if is_value { var } else { var.deref() };
    visit::rewrite(&mut function.body, &mut |expr| {
        if expr.op == Op::Index && expr.args[0].op == Op::Var(param) {
            *expr = Expr { at: expr.at, ..place.clone() };
        }
    });
}

/// Makes a pointer a position in the slice `array`, which may be the same parameter.
fn take_position(function: &mut Function, param: VarId, array: VarId, is_for_several: bool) {
    let Variable { name, at, is_written, is_atomic, .. } = function.variables[param].clone();
    let position = function.add(Variable::new(&format!("{name}_at"), USIZE, Kind::Temporary, at));
    if param == array {
        function.params.push(param);
    }
    if is_for_several {
        (function.variables[array].name, function.variables[array].kind) =
            ("memory".into(), Kind::Temporary);
    }
    function.params.push(position);
    function.variables[array].is_written |= is_written;
    function.variables[array].is_atomic |= is_atomic;
    let (start, whole) = (function.var(position, at), function.var(array, at));
    visit::rewrite(&mut function.body, &mut |expr| match (&expr.op, &mut expr.args[..]) {
        (Op::Index | Op::Vector, [slice, own, ..])
            if slice.roots() == [param] && matches!(slice.ty, Type::Slice(_)) =>
        {
            let size = match (&slice.op, whole.ty.element()) {
                (Op::Flat, Some(element)) => {
                    elements(element) / slice.ty.element().map_or(1, elements)
                }
                _ => 1,
            };
            *own = sum(super::shape::times(start.clone(), size), own.take(), false);
            slice.rewrite(&mut |it| {
                if it.op == Op::Var(param) {
                    *it = whole.clone();
                }
            });
        }
        (Op::Index | Op::Vector, [Expr { op: Op::Choose, args, .. }, own, ..]) => {
            let choice = args[0].clone();
            for (number, root) in
                args[1..].iter_mut().enumerate().filter(|(_, it)| it.op == Op::Var(param))
            {
                let test = choice.clone().with(crate::tree::Binary::Eq, number as i128);
                let shift = Expr::new(
                    Op::Select,
                    [test, start.clone(), Expr::number(0, USIZE, at)],
                    USIZE,
                    at,
                );
                (*own, *root) = (sum(shift, own.take(), false), whole.clone());
            }
        }
        (Op::Method("is_empty"), [slice]) if slice.op == Op::Var(param) => *slice = whole.clone(),
        _ => {}
    });
}

fn elements(ty: &Type) -> u64 {
    match ty {
        Type::Array(element, len) => len * elements(element),
        _ => 1,
    }
}

/// An argument cannot read what another has lent to be changed, so all are evaluated before the call.
fn read_before_lending(function: &mut Function, mut call: Expr) -> Expr {
    let lent: Vec<_> = call
        .args
        .iter()
        .flat_map(|arg| if arg.op == Op::Borrow(true) { arg.written() } else { Vec::new() })
        .collect();
    let mut values = Vec::new();
    for arg in &mut call.args {
        if matches!(arg.op, Op::Borrow(_)) {
            let (place, start) = arg.args.split_at_mut(1);
            super::access::numbers_in(&mut place[0], &mut values);
            values.extend(start);
        } else {
            values.push(arg);
        }
    }
    let mut steps = Vec::new();
    let reads = |value: &Expr| lent.iter().any(|&root| value.mentions(root));
    if values.iter().any(|value| reads(value)) {
        let is_ordered = values.iter().any(|value| !value.is_pure());
        for value in
            values.into_iter().filter(|it| reads(it) || is_ordered && it.literal().is_none())
        {
            let (keep, kept) = function.temporary("argument", value.take());
            steps.push(keep);
            *value = kept;
        }
    }
    call.after(steps)
}

/// Makes the warp wait before each `if (t == 0)`, in which one thread may read what others stored.
fn wait_before_gathering(block: &mut Vec<Stmt>) {
    for stmt in std::mem::take(block) {
        if let Stmt::If(test @ Expr { op: Op::Binary(crate::tree::Binary::Eq), .. }, ..) = &stmt
            && !test.args[1].any(&|it| it.as_var().is_some())
        {
            block.push(Stmt::Do(Expr::library("sync_warp", [], Type::Void, test.at)));
        }
        block.push(stmt);
    }
}
