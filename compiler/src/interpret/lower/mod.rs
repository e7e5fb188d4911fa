//! From the IR to [`Code`].

mod expr;
mod integers;
mod stmt;

use std::collections::HashMap;

use super::code::{BUILTINS, Code, Counter, Exit, Home, Node, Op, Plan, Register, Slot};
use super::memory;
use crate::SHARED_ALIGN;
use crate::ir::{Effects, Function, Module, Type, Usage};

pub fn module(module: &Module, checked: bool) -> Code {
    let mut lowerer = Lowerer {
        module,
        checked,
        effects: Effects::of_module(module),
        code: Code { registers: vec![0; BUILTINS], ..Code::default() },
        constants: HashMap::new(),
        callees: Vec::new(),
        last_exit: module.functions.len() as Exit,
        frame: Frame::default(),
        run_start: 0,
    };
    module.functions.iter().for_each(|function| lowerer.function(function));
    lowerer.code.params = lowerer.callees.pop().map(|kernel| kernel.params).unwrap_or_default();
    lowerer.code
}

struct Lowerer<'a> {
    module: &'a Module,
    checked: bool,
    effects: Vec<Effects>,
    code: Code,
    constants: HashMap<u64, Register>,
    callees: Vec<Callee>,
    last_exit: Exit,
    frame: Frame,
    /// The first operation that no [`Node::Run`] has yet.
    run_start: Counter,
}

/// How to call a function.
#[derive(Clone)]
struct Callee {
    start: Counter,
    params: Vec<Home>,
    result: Home,
}

/// The function that is being lowered.
#[derive(Default)]
struct Frame {
    homes: Vec<Home>,
    result: Option<Home>,
    /// Where `return` leads, if the function has a plan.
    exit: Option<Exit>,
    labels: HashMap<usize, stmt::Target>,
    /// The registers for values within a statement, and how many are in use.
    temporaries: Vec<Register>,
    used: usize,
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Void | Type::Scalar(_) | Type::Pointer(_))
}

impl Lowerer<'_> {
    fn function(&mut self, function: &Function) {
        let number = self.callees.len();
        let has_plan = self.effects[number].is_collective() || number + 1 == self.effects.len();
        let locals = function.locals.iter().zip(Usage::of(function));
        let homes: Vec<_> =
            locals.map(|(it, usage)| self.home(&it.name, &it.ty, usage.address_taken)).collect();
        let (start, result) = (self.here(), self.home("result", &function.result, false));
        let params = function.params.iter().map(|id| homes[id.0]).collect();
        let exit = has_plan.then_some(number as Exit + 1);
        self.frame = Frame { homes, result: Some(result), exit, ..Frame::default() };
        self.run_start = start;
        let plan = if has_plan {
            self.plan(|this, plan| this.together(&function.body, plan))
        } else {
            self.alone(&function.body);
            self.emit(Op::Return);
            Plan::new()
        };
        self.code.plans.push(plan);
        self.callees.push(Callee { start, params, result });
    }

    fn home(&mut self, name: &str, ty: &Type, is_pointed_to: bool) -> Home {
        match is_scalar(ty) && !is_pointed_to {
            true => Home::Register(self.register(0)),
            false => Home::Slot(self.slot(name, ty)),
        }
    }

    fn register(&mut self, value: u64) -> Register {
        self.code.registers.push(value);
        self.code.registers.len() as Register - 1
    }

    fn slot(&mut self, name: &str, ty: &Type) -> usize {
        let start = self.code.stack_bytes.next_multiple_of(SHARED_ALIGN as usize);
        self.code.stack_bytes = start + ty.size() as usize;
        self.code.slots.push(Slot { name: name.to_owned(), range: start..self.code.stack_bytes });
        self.code.slots.len() - 1
    }

    fn constant(&mut self, bits: u64) -> Register {
        let known = self.constants.get(&bits).copied();
        let register = known.unwrap_or_else(|| self.register(bits));
        self.constants.insert(bits, register);
        register
    }

    fn slot_address(&mut self, slot: usize) -> Register {
        self.constant(memory::address(self.module.globals.len() + slot, 0))
    }

    /// A register that lasts until the next statement.
    fn temporary(&mut self) -> Register {
        if self.frame.used == self.frame.temporaries.len() {
            let register = self.register(0);
            self.frame.temporaries.push(register);
        }
        self.frame.used += 1;
        self.frame.temporaries[self.frame.used - 1]
    }

    fn here(&self) -> Counter {
        self.code.ops.len() as Counter
    }

    fn emit(&mut self, op: Op) -> Counter {
        self.code.ops.push(op);
        self.here() - 1
    }

    /// Makes an earlier jump lead to the next operation.
    fn land(&mut self, jump: Counter) {
        let here = self.here();
        if let Op::Jump(to) | Op::JumpWhen { to, .. } | Op::JumpWhenLess { to, .. } =
            &mut self.code.ops[jump as usize]
        {
            *to = here;
        }
    }

    /// Adds the operations so far to a plan.
    fn end_run(&mut self, plan: &mut Plan) {
        if self.run_start < self.here() {
            self.emit(Op::Leave(0));
            plan.push(Node::Run(self.run_start));
        }
        self.run_start = self.here();
    }

    /// The plan that `fill` makes. Earlier operations must be in a plan already.
    fn plan(&mut self, fill: impl FnOnce(&mut Self, &mut Plan)) -> Plan {
        let mut plan = Plan::new();
        fill(self, &mut plan);
        self.end_run(&mut plan);
        plan
    }
}
