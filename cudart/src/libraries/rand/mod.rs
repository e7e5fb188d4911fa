//! cuRAND's host interface. It gives the same values as NVIDIA's in the same order, call after call.

mod draw;
mod jump;
mod seed;

use std::sync::Arc;

use cuport::{Grid, View};
use cuport_kernels::__cudart::is_wide;
use cuport_kernels::Scalar;
use parking_lot::Mutex;

use super::{Span, Turn, enqueue, is_devices, version_part};
use crate::abi::{Handles, Out};
use crate::{context, process, status};
use draw::{LOG_NORMAL, MRG, NORMAL, PHILOX, Plan, Sample, State, THREADS, UNIFORM, XORWOW};

/// A `curandStatus_t` other than success.
#[derive(Clone, Copy)]
enum Fault {
    NotInitialized = 101,
    TypeError = 103,
    OutOfRange = 104,
    LengthNotMultiple = 105,
    LaunchFailure = 201,
    InitializationFailed = 203,
    Internal = 999,
}

type Result<T = ()> = std::result::Result<T, Fault>;

// `curandOrdering_t`.
const BEST: i32 = 100;
const SEEDED: i32 = 102;
const LEGACY: i32 = 103;
const DYNAMIC: i32 = 104;

#[derive(Default)]
struct Generator {
    engine: u32,
    is_hosts: bool,
    is_legacy: bool,
    seed: u64,
    stream: usize,
    /// Where a new seed starts: the offset that was set, plus the whole items that were given since.
    offset: u64,
    /// There are none until a call needs them.
    lanes: Option<Lanes>,
}

struct Lanes {
    /// A device's generator moves them to `on_device` at its first call.
    states: Vec<State>,
    on_device: Option<Span>,
    count: usize,
    /// The lane of the next item, and its values that have been taken.
    next: (usize, usize),
}

static GENERATORS: Handles<Arc<Mutex<Generator>>> = Handles::new();

impl Generator {
    fn lanes(&mut self) -> &mut Lanes {
        let Self { engine, seed, offset, is_legacy, .. } = *self;
        self.lanes.get_or_insert_with(|| {
            let count = match engine {
                PHILOX => 65536,
                MRG if !is_legacy => 81920,
                _ => 4096,
            };
            let width = draw::width(engine, UNIFORM) as u64;
            let next = ((offset / width % count as u64) as usize, (offset % width) as usize);
            Lanes {
                states: seed::states(engine, seed, count, offset / width),
                on_device: None,
                count,
                next,
            }
        })
    }

    /// Has `fill` write `len` values with so many lanes, and moves on past those.
    fn advance<T>(
        &mut self,
        (shape, mean, deviation): (u32, T, T),
        len: usize,
        fill: impl FnOnce(Plan<T>, usize, &mut Lanes) -> status::Result,
    ) -> status::Result {
        let width = draw::width(self.engine, shape);
        let lanes = self.lanes();
        let (first, taken) = lanes.next;
        let (end, count) = (taken + len, lanes.count);
        fill(Plan { mean, deviation, first, taken }, end.div_ceil(width).min(count), lanes)?;
        lanes.next = ((first + end / width) % count, end % width);
        self.offset = self.offset.wrapping_add((end / width) as u64);
        Ok(())
    }

    fn on_device<T: Sample + Scalar>(
        &mut self,
        turn: &Turn<'_>,
        law: (u32, T, T),
        out: &Span,
    ) -> status::Result {
        let (engine, out) = (self.engine, out.view::<T>()?);
        self.advance(law, out.len(), |plan, busy, lanes| {
            let states = match &mut lanes.on_device {
                Some(states) => states,
                none => {
                    let words = std::mem::take(&mut lanes.states).into_iter().flatten();
                    let bytes: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
                    let states = turn.scratch(bytes.len())?;
                    turn.write(&states, &bytes)?;
                    none.insert(states)
                }
            };
            let wide = engine == PHILOX && plan.taken == 0 && is_wide(View::from(&out), 0);
            let (grid, states) = (Grid::new(busy.div_ceil(THREADS), THREADS), states.view()?);
            // SAFETY: the lanes are whole blocks, so each thread has its own, and it keeps to the output.
            Ok(unsafe {
                draw::generate::launch_unchecked(
                    turn.queue, grid, plan, engine, law.0, wide, states, out,
                )
            }?)
        })
    }
}

fn find(handle: usize) -> Result<Arc<Mutex<Generator>>> {
    GENERATORS.get(handle).or(Err(Fault::NotInitialized))
}

fn change(handle: usize, change: impl FnOnce(&mut Generator) -> Result) -> Result {
    change(&mut find(handle)?.lock())
}

fn create(out: &Out<usize>, engine: u32, is_hosts: bool) -> Result {
    let engine = match engine {
        100 => XORWOW,
        XORWOW | MRG | PHILOX => engine,
        // The test generator, the two twisters, and Sobol's sequences.
        0 | 141 | 142 | 200..=204 => {
            process::unsupported(format_args!("cuRAND's generator of type {engine}"));
            return Err(Fault::TypeError);
        }
        _ => return Err(Fault::TypeError),
    };
    if !is_hosts {
        context::current().or(Err(Fault::InitializationFailed))?;
    }
    let generator = Generator { engine, is_hosts, ..Generator::default() };
    out.set(GENERATORS.add(Arc::new(Mutex::new(generator)))).or(Err(Fault::NotInitialized))
}

fn generate<T: Sample + Scalar>(
    function: &'static str,
    handle: usize,
    out: usize,
    len: usize,
    law: (u32, T, T),
) -> Result {
    let shared = find(handle).inspect_err(|_| {
        process::warn(format_args!(
            "in {function}, the generator is not one from curandCreateGenerator"
        ));
    })?;
    let mut generator = shared.lock();
    let Generator { engine, is_hosts, stream, .. } = *generator;
    if engine != PHILOX && !len.is_multiple_of(draw::width(engine, law.0)) {
        process::warn(format_args!("in {function}, the count is {len}, and has to be even"));
        return Err(Fault::LengthNotMultiple);
    }
    let outcome = if len == 0 {
        Ok(())
    } else if !is_hosts {
        drop(generator);
        enqueue(function, stream, move |turn| {
            let out = turn.reach("outputPtr", out, len.saturating_mul(size_of::<T>()), true)?;
            shared.lock().on_device(turn, law, &out)
        })
    } else if out == 0 || is_devices(out) || !out.is_multiple_of(align_of::<T>()) {
        let cause = format_args!("in {function}, the host's generator cannot write to `outputPtr`");
        Err(process::fail(status::Status::InvalidValue, cause))
    } else {
        // SAFETY: cuRAND's rules for the call.
        let out = unsafe { std::slice::from_raw_parts_mut(out as *mut T, len) };
        generator.advance(law, len, |plan, busy, Lanes { states, .. }| {
            (0..busy).for_each(|index| {
                draw::fill_lane(plan, (engine, law.0, false), index, states, out)
            });
            Ok(())
        })
    };
    outcome.or(Err(Fault::LaunchFailure))
}

exports! {
    fn curandCreateGenerator(out: Out<usize>, engine: u32) { create(&out, engine, false) }
    fn curandCreateGeneratorHost(out: Out<usize>, engine: u32) { create(&out, engine, true) }
    fn curandDestroyGenerator(handle: usize) {
        let generator = GENERATORS.remove(handle).or(Err(Fault::NotInitialized))?;
        // This late in exit, the driver takes nothing back.
        if process::is_unloaded() {
            std::mem::forget(generator);
        }
        Ok(())
    }
    fn curandGetVersion(version: Out<i32>) { version.set(10301).or(Err(Fault::OutOfRange)) }
    fn curandGetProperty(part: i32, value: Out<i32>) {
        version_part(part, [10, 3, 1]).and_then(|part| value.set(part).ok()).ok_or(Fault::OutOfRange)
    }

    fn curandSetStream(handle: usize, stream: usize) {
        find(handle).map(|generator| generator.lock().stream = stream)
    }
    fn curandSetPseudoRandomGeneratorSeed(handle: usize, seed: u64) {
        change(handle, |it| {
            if std::mem::replace(&mut it.seed, seed) != seed {
                it.lanes = None;
            }
            Ok(())
        })
    }
    fn curandSetGeneratorOffset(handle: usize, offset: u64) {
        change(handle, |it| {
            (it.offset, it.lanes) = (offset, None);
            Ok(())
        })
    }
    fn curandSetGeneratorOrdering(handle: usize, order: i32) {
        change(handle, |it| match order {
            // cuRAND may give the dynamic order as any other.
            BEST..=DYNAMIC if order != SEEDED && !(order == DYNAMIC && it.is_hosts) => {
                let is_legacy = order == LEGACY && it.engine == MRG;
                if std::mem::replace(&mut it.is_legacy, is_legacy) != is_legacy {
                    it.lanes = None;
                }
                Ok(())
            }
            SEEDED if it.engine == XORWOW => {
                process::unsupported("CURAND_ORDERING_PSEUDO_SEEDED");
                Err(Fault::OutOfRange)
            }
            _ => Err(Fault::OutOfRange),
        })
    }
    fn curandGenerateSeeds(handle: usize) {
        change(handle, |it| {
            it.lanes = None;
            it.lanes();
            Ok(())
        })
    }
}

/// Each has its values' type and distribution, and the latter's parameters if it has any.
macro_rules! distributions {
    ($($name:ident: $ty:ident, $shape:ident $(, $mean:ident, $deviation:ident)?;)*) => {exports! {$(
        fn $name(handle: usize, out: usize, len: usize $(, $mean: $ty, $deviation: $ty)?) {
            let law = ($shape, 0 as $ty $(+ $mean)?, 0 as $ty $(+ $deviation)?);
            generate(stringify!($name), handle, out, len, law)
        }
    )*}};
}

distributions! {
    curandGenerate: u32, UNIFORM;
    curandGenerateUniform: f32, UNIFORM;
    curandGenerateUniformDouble: f64, UNIFORM;
    curandGenerateNormal: f32, NORMAL, mean, deviation;
    curandGenerateNormalDouble: f64, NORMAL, mean, deviation;
    curandGenerateLogNormal: f32, LOG_NORMAL, mean, deviation;
    curandGenerateLogNormalDouble: f64, LOG_NORMAL, mean, deviation;
}
