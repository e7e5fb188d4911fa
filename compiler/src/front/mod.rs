//! Lowers Rust functions, as the macros describe them, to IR.
//!
//! rustc has already checked the code, so lowering only works types out from the leaves up. It
//! makes temporaries freely to keep Rust's order of evaluation; a later pass removes the needless.

mod access;
mod builder;
mod call;
mod channel;
mod control;
mod counted;
mod expression;
mod intrinsic;
mod message;
mod numeric;
mod pattern;
pub mod syntax;
mod value;
mod vector;

use std::any::TypeId;
use std::collections::HashMap;

use crate::error::{CompileError, Result};
use crate::ir::{FunctionId, Hardware, Module, Span};
use builder::Builder;
use syntax::{Instance, RustType};

/// The deepest chain of calls that a kernel may make.
const MAX_CALL_DEPTH: usize = 32;

/// Builds the IR of a kernel and of every function that it calls.
pub fn lower(kernel: &Instance, hardware: Hardware) -> Result<Module> {
    let mut context = Context::default();
    context.module.fast_math = kernel.syntax.fast_math;
    context.module.hardware = hardware;
    let function = Builder::function(&mut context, kernel, None, true)?;
    context.module.functions.push(function);
    crate::valid::validate(&context.module)?;
    crate::fpga::check_form(&context.module)?;
    Ok(context.module)
}

/// What the functions of one module share while they are lowered.
#[derive(Default)]
struct Context {
    module: Module,
    lowered: HashMap<TypeId, Callee>,
    in_progress: Vec<TypeId>,
}

/// A lowered `#[device]` function.
#[derive(Clone)]
struct Callee {
    id: FunctionId,
    params: Vec<RustType>,
    result: RustType,
}

impl Context {
    fn callee(&mut self, key: TypeId, describe: fn() -> Instance, call: &Span) -> Result<Callee> {
        if let Some(callee) = self.lowered.get(&key) {
            return Ok(callee.clone());
        }
        let instance = describe();
        if self.in_progress.contains(&key) {
            let name = instance.syntax.name;
            let message = format!("`{name}` is recursive, which OpenCL forbids; write a loop");
            return Err(CompileError::new(call, message));
        }
        if self.in_progress.len() == MAX_CALL_DEPTH {
            let message = format!("calls nest more than {MAX_CALL_DEPTH} deep; flatten some");
            return Err(CompileError::new(call, message));
        }
        let caller = instance.syntax.track_caller.then(|| call.clone());
        self.in_progress.push(key);
        let function = Builder::function(self, &instance, caller, false)?;
        self.in_progress.pop();

        let id = FunctionId(self.module.functions.len());
        self.module.functions.push(function);
        let callee = Callee { id, params: instance.params, result: instance.result };
        if !instance.syntax.track_caller {
            self.lowered.insert(key, callee.clone());
        }
        Ok(callee)
    }
}
