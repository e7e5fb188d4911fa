//! Which form and which build of a kernel one launch can run, given where its pointers lead.

use std::sync::Arc;

use cuport::__raw as raw;
use smallvec::SmallVec;

use crate::context::Context;
use crate::direct::Supplies;
use crate::kernel::{Translated, Variant};
use crate::launch::{Source, needs_room, pointer_in};
use crate::memory::{self, Region};
use crate::status::Result;
use crate::texture::View;

/// The bytes from the pointers of a launch to the ends of their allocations, each counted once.
pub fn passed_bytes(targets: &[Target]) -> u64 {
    let mut rests = std::collections::BTreeMap::<usize, usize>::new();
    for (region, address) in targets.iter().filter_map(|it| Some((it.region.as_ref()?, it.address)))
    {
        let rest = rests.entry(region.start).or_default();
        *rest = (region.start + region.bytes).saturating_sub(address).clamp(*rest, region.bytes);
    }
    rests.values().sum::<usize>() as u64
}

/// A pointer of one launch.
pub struct Target {
    pub region: Option<Arc<Region>>,
    pub address: usize,
    pub writes: bool,
}

/// Whether memory that is written may also be reached through another pointer.
#[inline]
fn is_aliased(targets: &[Target]) -> bool {
    let shares = |a: &Target, b: &Target| match (&a.region, &b.region) {
        (Some(first), Some(second)) => first.identity() == second.identity(),
        _ => false,
    };
    // In an arena, a pointer outside every allocation may be meant for any of them.
    let is_stray = |it: &Target| it.region.as_ref().is_some_and(|at| at.is_stray(it.address));
    let conflicts = |a: &Target, b: &Target| (a.writes || b.writes) && shares(a, b);
    let mut each = targets.iter().enumerate();
    each.any(|(at, a)| is_stray(a) || targets[..at].iter().any(|b| conflicts(a, b)))
}

/// The form and the build of a kernel that one launch runs, and what it is passed.
pub struct Choice<'a> {
    pub translated: &'a Translated,
    pub kernel: raw::Kernel,
    pub targets: SmallVec<[Target; 16]>,
    pub supplies: Supplies,
}

/// The pointers of a launch, with those of its textures last, and the variant that they allow.
#[inline]
fn targets<'a>(
    translated: &Translated,
    sources: &[Source],
    views: &[View],
    argument: &impl Fn(usize) -> &'a [u8],
) -> (SmallVec<[Target; 16]>, Variant) {
    let (mut targets, mut is_fixed) = (SmallVec::<[Target; 16]>::new(), true);
    let map = memory::map();
    for source in sources {
        match *source {
            Source::Pointer { argument: at, offset, writes } => {
                let address = pointer_in(argument(at), offset);
                targets.push(Target { region: map.near(address).cloned(), address, writes });
            }
            Source::Variable { ref region, writes, .. } => {
                targets.push(Target {
                    region: Some(region.clone()),
                    address: region.start,
                    writes,
                });
            }
            Source::Spilled { ref block, .. } => is_fixed &= block.has_fixed_offset(),
            _ => {}
        }
    }
    drop(map);
    for view in views {
        if let &View::Linear { ref region, address, .. } = view {
            targets.push(Target { region: Some(region.clone()), address, writes: false });
        }
    }
    let starts = |it: &Target| it.region.as_ref().is_some_and(|at| at.has_fixed_offset(it.address));
    let variant = if translated.may_alias && is_aliased(&targets) {
        Variant::Aliased
    } else if is_fixed && targets.iter().all(starts) {
        Variant::Fixed
    } else {
        Variant::Separate
    };
    (targets, variant)
}

impl<'t> Choice<'t> {
    #[inline]
    pub fn general<'a>(
        context: &Context,
        translated: &'t Translated,
        argument: &impl Fn(usize) -> &'a [u8],
    ) -> Result<Self> {
        let sources =
            translated.sources(context).map_err(|status| needs_room(translated, status))?;
        let (targets, variant) = targets(translated, sources, &[], argument);
        let kernel = translated.variant(context, variant)?;
        Ok(Self { translated, kernel, targets, supplies: Supplies::default() })
    }

    pub fn direct<'a>(
        context: &Context,
        translated: &'t Translated,
        threads: u64,
        argument: &impl Fn(usize) -> &'a [u8],
    ) -> Option<Self> {
        let supplies = Supplies::gather(context, translated, threads, argument)?;
        let sources = translated.sources(context).ok()?;
        let (targets, variant) = targets(translated, sources, &supplies.views, argument);
        Some(Self {
            translated,
            kernel: translated.direct_variant(context, variant)?,
            targets,
            supplies,
        })
    }
}
