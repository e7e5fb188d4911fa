//! The variants of one kernel on one device, which differ in the checks that they leave out.

use cuport_compiler::proof::{Input, Proven, Prover};
use cuport_compiler::{Options, ir};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::cache::Built;
use crate::backend::Arg;
use crate::{Device, Error, Result};

/// With this many variants built, a launch makes do with one of them or with all of the checks.
const MAX_VARIANTS: usize = 3;

type Words = SmallVec<[u64; 24]>;

pub struct Family {
    module: ir::Module,
    options: Options,
    prover: Prover,
    /// Held while building, so that other threads wait for this kernel and for no other.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    variants: Vec<(Proven, Built)>,
    /// What the prover was last given, and the variant that came of it.
    last: Option<(Words, Built)>,
}

impl Family {
    #[cold]
    pub fn new(device: &Device, module: ir::Module, options: Options) -> Result<Self> {
        let (bytes, limit) = (module.static_shared_bytes(), device.info().shared_memory_bytes);
        if bytes > limit {
            return Err(Error::SharedMemoryTooLarge {
                kernel: module.kernel().name.clone(),
                bytes,
                limit,
            });
        }
        // The reference device makes every check, so that it owes nothing to the prover.
        let may_waive = options.checked && device.context().dialect().is_some();
        let prover = if may_waive { Prover::of(&module) } else { Prover::default() };
        Ok(Self { module, options, prover, state: Mutex::default() })
    }

    pub fn name(&self) -> &str {
        &self.module.kernel().name
    }

    /// A variant that has every check which could fail in this launch. A failure to build is not
    /// kept, as its cause may pass.
    #[inline]
    pub fn variant(
        &self,
        device: &Device,
        [blocks, threads]: [[u64; 3]; 2],
        args: &[Arg<'_>],
    ) -> Result<Built> {
        let word = |input: &Input| match *input {
            Input::Blocks(axis) => blocks[axis],
            Input::Threads(axis) => threads[axis],
            Input::Argument { param, offset, size } => {
                let Arg::Value(bytes) = args[param] else { unreachable!("inputs are integers") };
                match bytes[offset..][..size] {
                    [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
                    ref short => {
                        short.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
                    }
                }
            }
        };
        let words: Words = self.prover.inputs().iter().map(word).collect();
        let state = &mut *self.state.lock();
        match &state.last {
            Some((same, built)) if *same == words => Ok(*built),
            _ => {
                let built = self.choose(device, &mut state.variants, self.prover.prove(&words))?;
                state.last = Some((words, built));
                Ok(built)
            }
        }
    }

    fn choose(
        &self,
        device: &Device,
        variants: &mut Vec<(Proven, Built)>,
        proven: Proven,
    ) -> Result<Built> {
        let is_full = variants.len() >= MAX_VARIANTS;
        let usable = variants.iter().filter(|(waived, _)| proven.includes(*waived));
        match usable.max_by_key(|(waived, _)| waived.count()) {
            Some(&(waived, built)) if waived == proven || is_full => Ok(built),
            _ => {
                let waived = if is_full { Proven::default() } else { proven };
                let module = self.prover.waive(&self.module, waived);
                let kernel = device.context().build(&module, self.options)?;
                crate::testing::cross_check(&module, self.options)?;
                let built = device.kernels().keep(kernel);
                variants.push((waived, built));
                Ok(built)
            }
        }
    }
}
