//! From C's meanings to Rust's.
//!
//! [`lower`] takes the pointers out of each function. [`Instances`] then makes a form of a function
//! for each way in which it is given memory, and [`finish`] makes that form explicit and tidy.

mod access;
mod casts;
mod counted;
mod declare;
mod effects;
mod flow;
mod instances;
mod overflow;
mod parameters;
mod pointers;
mod ranges;
mod shape;
mod typing;
mod usage;

pub use flow::{has_dead_store, is_read};
pub use instances::Instances;

use crate::Step;
use crate::tree::{Function, Module};

/// Lowers every function. One that calls a refused function is refused too.
pub fn lower(module: &mut Module) -> Vec<Step<usage::Usage>> {
    let mut usages: Vec<Step<usage::Usage>> = Vec::new();
    for id in 0..module.functions.len() {
        let mut function = std::mem::take(&mut module.functions[id]);
        let mut outcome = Ok(());
        crate::visit::walk(&function.body, &mut |expr| {
            if let crate::tree::Op::Call(callee) = expr.op {
                outcome =
                    outcome.clone().and(usages[callee].as_ref().map(drop).map_err(Clone::clone));
            }
        });
        usages.push(outcome.and_then(|()| {
            effects::separate(&mut function);
            parameters::make_slices(&mut function, module)?;
            declare::narrow(&mut function, |variable| variable.ty.is_pointer());
            pointers::remove(&mut function, module)?;
            Ok(usage::of(&mut function, module, &usages))
        }));
        module.functions[id] = function;
    }
    usages
}

/// `callees` has the finished functions that it calls.
fn finish(function: &mut Function, module: &Module, callees: &[Function]) -> Step<()> {
    access::spell_out(function, module)?;
    effects::separate(function);
    effects::merge_waits(function);
    declare::narrow(function, |_| true);
    typing::settle(function, module, callees);
    counted::find(function, module, callees);
    overflow::wrap(function, module);
    flow::initialize(function);
    Ok(())
}

/// Makes the conversions in the module's constants explicit.
pub fn settle_constants(module: &mut Module) {
    for id in 0..module.constants.len() {
        let mut value = module.constants[id].value.clone();
        typing::settle_constant(&mut value, module);
        overflow::wrap_constant(&mut value, module);
        module.constants[id].value = value;
    }
}
