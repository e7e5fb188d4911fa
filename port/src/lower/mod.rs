//! From LLVM's instructions to the IR, for one kernel and all that it reaches.
//!
//! A pointer in a variable of its own has a pointer type. One in memory is a `U64`. Address spaces
//! are left to [`crate::pointers`].

mod arithmetic;
mod asm;
mod barriers;
mod bit_fields;
mod call;
mod copy;
mod described;
mod entry;
mod function;
mod globals;
mod intrinsic;
mod meetings;
mod memory;
mod names;
mod printf;
mod texture;
mod types;
mod value;

use std::collections::HashMap;
use std::sync::Arc;

use cuport_compiler::ir::{self, Effects, FunctionId, GlobalId, Line, Span};

pub use arithmetic::resize;
pub use globals::variable;
pub use names::{demangled, is_in_ours, kernel_info, span_of};

use crate::llvm::Node;
use crate::{Code, Diagnostic, Direct, Flavor, Kernel, Program, Symbol};
use types::{TypeId, Types};

/// The deepest chain of calls.
const MAX_CALL_DEPTH: usize = 256;

pub fn kernel(
    program: &Program,
    symbol: &Symbol,
    flavor: Flavor,
    direct: Direct,
) -> Result<Kernel, Vec<Diagnostic>> {
    let lower = |checks_masks: bool| {
        let mut lowerer = Lowerer {
            program,
            flavor,
            direct,
            checks_masks,
            missed_lanes: None,
            meets_host: false,
            has_bare_addresses: false,
            reinterprets: false,
            loads_pointers: false,
            references: Vec::new(),
            types: Types::new(program),
            module: ir::Module::default(),
            effects: Vec::new(),
            lowered: HashMap::new(),
            globals: HashMap::new(),
            callers: Vec::new(),
            libraries: HashMap::new(),
            diagnostics: Vec::new(),
        };
        (lowerer.function(symbol), lowerer)
    };
    let (mut outcome, mut lowerer) = lower(false);
    if flavor != Flavor::Checked && meetings::are_possible(&lowerer.module, &lowerer.effects) {
        (outcome, lowerer) = lower(true);
    }
    match outcome {
        Ok(signature) if lowerer.diagnostics.is_empty() => {
            entry::finish(lowerer, symbol, &signature).map_err(|error| vec![error])
        }
        Ok(_) => Err(lowerer.diagnostics),
        Err(Refusal(code, message)) => {
            Err(vec![Diagnostic::new(code, &span_of(program.llvm(symbol.unit), None), message)])
        }
    }
}

/// Why an instruction cannot be translated.
struct Refusal(Code, String);

type Step<T> = Result<T, Refusal>;

fn refuse<T>(code: Code, message: impl Into<String>) -> Step<T> {
    Err(Refusal(code, message.into()))
}

/// What a function needs from the kernel besides its own arguments.
#[derive(Clone, PartialEq)]
enum Hidden {
    Variable(Symbol),
    DynamicShared,
}

/// How to call a function that has been lowered.
struct Signature {
    id: FunctionId,
    parameters: Vec<TypeId>,
    result: Option<TypeId>,
    /// What the further parameters stand for, their names, and what they point to.
    hidden: Vec<(Hidden, String, TypeId)>,
}

struct Lowerer<'a> {
    program: &'a Program,
    flavor: Flavor,
    direct: Direct,
    /// Whether warp functions look out for [`meetings`], and the array that they do so with.
    checks_masks: bool,
    missed_lanes: Option<GlobalId>,
    meets_host: bool,
    /// Whether PTX that is not translated reads global memory.
    has_bare_addresses: bool,
    /// Whether floats are accessed as integers or the reverse, and whether pointers are read from
    /// memory. Such a pointer's type may be that of another member of a union, or only a guess.
    reinterprets: bool,
    loads_pointers: bool,
    /// The variables that are texture or surface references.
    references: Vec<Symbol>,
    types: Types<'a>,
    module: ir::Module,
    effects: Vec<Effects>,
    /// A function that is being lowered has no signature yet.
    lowered: HashMap<Symbol, Option<Arc<Signature>>>,
    globals: HashMap<Symbol, Option<GlobalId>>,
    /// Where each function that is being lowered is called.
    callers: Vec<Option<Node<'a>>>,
    /// Whether each file is a library's.
    libraries: HashMap<String, bool>,
    diagnostics: Vec<Diagnostic>,
}

/// A place, and those that it is inlined at.
fn outward(place: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(place, |place| place.node("inlinedAt")).take(MAX_CALL_DEPTH)
}

impl<'a> Lowerer<'a> {
    /// The answer to a call by which the headers ask what is being lowered.
    fn answer(&self, function: &str, argument: u64) -> Option<bool> {
        Some(match (function, self.flavor) {
            ("__cuport_nvidia", Flavor::Nvidia { architecture }) => argument <= architecture.into(),
            ("__cuport_nvidia", _) => false,
            ("__cuport_is_checked", flavor) => flavor == Flavor::Checked,
            ("__cuport_takes_texture", _) if argument == 0 => self.direct.linear_textures,
            ("__cuport_takes_texture", _) => self.direct.images,
            ("__cuport_checks_masks", _) => self.checks_masks,
            _ => return None,
        })
    }

    fn function(&mut self, symbol: &Symbol) -> Step<Arc<Signature>> {
        let llvm = self.program.llvm(symbol.unit);
        let Some(source) = llvm.function(&symbol.name) else {
            return refuse(Code::Undefined, format!("`{}` is no function", symbol.name));
        };
        match self.lowered.get(symbol) {
            Some(Some(signature)) => return Ok(signature.clone()),
            Some(None) => {
                let name = kernel_info(llvm, source).name;
                return refuse(Code::Recursion, format!("this call of `{name}` is recursive"));
            }
            None if self.callers.len() > MAX_CALL_DEPTH => {
                return refuse(Code::Limit, format!("calls nest more than {MAX_CALL_DEPTH} deep"));
            }
            None => self.lowered.insert(symbol.clone(), None),
        };
        let signature = Arc::new(function::lower(self, symbol.unit, source));
        self.lowered.insert(symbol.clone(), Some(signature.clone()));
        Ok(signature)
    }

    /// The user's line for a place. A library's function has none, as it has many callers.
    fn line(&mut self, unit: usize, place: Option<Node<'a>>) -> Line {
        let libraries = &mut self.libraries;
        let own = outward(place).find(|place| {
            let is_library =
                |file| *libraries.entry(file).or_insert_with_key(|it| names::is_library(it));
            place.number("line").is_some_and(|line| line > 0)
                && place.file().map(is_library) == Some(false)
        });
        own.map_or(Line::NONE, |own| self.module.line(span_of(self.program.llvm(unit), Some(&own))))
    }

    /// The innermost of a place and its callers that is in the user's own code.
    fn users_place(&self, unit: usize, place: Option<Node<'a>>) -> (Span, u32) {
        let callers = self.callers.iter().rev().cloned().flat_map(outward);
        let mut places = outward(place.clone()).chain(callers);
        let own = places.find(|place| {
            place.number("line").is_some_and(|line| line > 0)
                && place.file().is_some_and(|file| !names::is_library(&file))
        });
        let place = own.or(place);
        let column = place.as_ref().and_then(|place| place.number("column")).unwrap_or(0);
        (span_of(self.program.llvm(unit), place.as_ref()), column as u32)
    }
}
