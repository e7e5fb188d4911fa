//! The memory that a launch can reach, and reading and writing all of it.

use std::sync::Arc;

use cuport_compiler::ir::{Scalar, Type};
use cuport_port::Binding;

use super::Launch;
use crate::launch::{Source, pointer_in};
use crate::memory::{self, Direction, Kind, Region, Transfer};
use crate::status::Result;

/// An allocation of one launch.
pub struct Reached {
    pub region: Arc<Region>,
    pub writes: bool,
    /// The pointers into it, by their offsets.
    pub views: Vec<View>,
}

/// A pointer of the kernel's.
pub struct View {
    pub name: String,
    /// Which of the kernel's arguments holds it, from 1. A variable has none.
    pub argument: Option<usize>,
    pub offset: usize,
    pub element: Option<Type>,
}

/// What an array's rows are made of. `void *` and `char *` may point to anything.
fn element(mut ty: &Type) -> Option<Type> {
    while let Type::Array(inner, _) = ty {
        ty = inner;
    }
    (*ty != Scalar::I8.into()).then(|| ty.clone())
}

impl Launch<'_> {
    /// In an order that is the same on every device.
    pub fn reached(&self) -> Result<Vec<Reached>> {
        let (kernel, mut all) = (&self.translated.kernel, Vec::<Reached>::new());
        let mut add = |region: &Arc<Region>, writes: bool, view: Option<View>| {
            let known = all.iter().position(|it| it.region.identity() == region.identity());
            let at = known.unwrap_or_else(|| {
                all.push(Reached { region: region.clone(), writes, views: Vec::new() });
                all.len() - 1
            });
            all[at].writes |= writes;
            all[at].views.extend(view);
        };
        let (function, sources) = (kernel.module.kernel(), self.translated.sources(self.context)?);
        let mut variables = Vec::new();
        for (at, (source, binding)) in sources.iter().zip(&kernel.bindings).enumerate() {
            let param = &function.locals[function.params[at].0];
            let inner = kernel.inner_pointees.iter().find(|it| it.0 == at).map(|it| &it.1);
            let element = inner.or(param.ty.element()).and_then(element);
            match (source, binding) {
                (&Source::Pointer { argument, offset, writes }, _) => {
                    let address = pointer_in(&self.arguments[argument], offset);
                    if let Some(region) = memory::map().near(address) {
                        let offset = address.saturating_sub(region.start).min(region.bytes);
                        let (name, argument) = (param.name.clone(), Some(argument + 1));
                        add(region, writes, Some(View { name, argument, offset, element }));
                    }
                }
                (
                    Source::Variable { region, reference: None, writes },
                    Binding::Variable(symbol),
                ) => {
                    let view =
                        View { name: symbol.users_name(), argument: None, offset: 0, element };
                    variables.push((symbol, region, *writes, view));
                }
                _ => {}
            }
        }
        variables.sort_by_key(|(symbol, ..)| *symbol);
        variables.into_iter().for_each(|(_, region, writes, view)| add(region, writes, Some(view)));
        if kernel.uses_arenas {
            let mut rest = memory::map().all();
            rest.retain(|region| {
                region.kind != Kind::Variable && region.ordinal == self.context.ordinal
            });
            rest.sort_by_key(|region| region.serial);
            rest.iter().for_each(|region| add(region, true, None));
        }
        all.iter_mut().for_each(|reached| reached.views.sort_by_key(|view| view.offset));
        Ok(all)
    }

    /// Puts this run's own pointers into recorded arguments.
    pub fn keep_pointers(&self, recorded: &mut [Vec<u8>]) {
        for binding in &self.translated.kernel.bindings {
            if let Binding::Pointer { argument, offset } = *binding {
                recorded[argument][offset..][..8]
                    .copy_from_slice(&self.arguments[argument][offset..][..8]);
            }
        }
    }

    pub fn read(&self, region: &Region) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; region.bytes];
        self.copy(bytes.as_mut_ptr() as usize, region.start, region.bytes).map(|()| bytes)
    }

    /// Gives a region other bytes than those that it `has`. What is the same is left alone.
    pub fn write(&self, region: &Region, has: &[u8], bytes: &[u8]) -> Result {
        let differs = |(a, b): (&u8, &u8)| a != b;
        if has == bytes {
            return Ok(());
        }
        let start = has.iter().zip(bytes).position(differs).unwrap_or(0);
        let end = has.iter().zip(bytes).rposition(differs).map_or(start, |last| last + 1);
        self.copy(region.start + start, bytes[start..].as_ptr() as usize, end - start)
    }

    fn copy(&self, to: usize, from: usize, bytes: usize) -> Result {
        Transfer::linear(to, from, bytes, Direction::INFERRED).run(
            self.context,
            self.stream,
            false,
        )?;
        self.stream.settle(self.context)
    }
}

/// Takes over into recorded bytes the addresses among this run's own, which are bound to differ.
pub fn keep_addresses(recorded: &mut [u8], own: &[u8]) {
    /// Where Linux puts programs, their heaps, their mappings and their stacks.
    const LIKELY: std::ops::Range<u64> = 0x5000_0000_0000..1 << 48;
    let is_mapped = |address: u64| {
        // SAFETY: it only asks about the page, and writes one byte.
        unsafe { libc::mincore((address & !0xfff) as _, 1, &mut 0) == 0 }
    };
    for (theirs, ours) in recorded.as_chunks_mut::<8>().0.iter_mut().zip(own.as_chunks().0) {
        let [a, b] = [*theirs, *ours].map(u64::from_le_bytes);
        if a != b && LIKELY.contains(&a) && LIKELY.contains(&b) && is_mapped(b) {
            *theirs = *ours;
        }
    }
}
