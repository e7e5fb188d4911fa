//! Watches a launch for what a GPU hides: bad accesses, races, and threads that fail to meet.
//!
//! A race is found from what orders two accesses, and not from the order in which they ran here.

mod clocks;
mod finding;
mod meetings;
mod races;
mod shadow;

use std::collections::BTreeSet;

pub use finding::{Finding, Kind, Place, Witness};
pub(super) use meetings::Arrival;
pub(super) use races::Touch;
pub use shadow::Shadow;

use super::code::Access;
use super::memory::{self, Memory, Region};
use super::{Interpreter, Trap, position};
use crate::ir::{Line, Space};
use clocks::Clocks;
use races::{History, Record};
use shadow::Written;

/// A thread that reads zeros in place of what it is looking for may never stop.
pub const MAX_STRAYS: u64 = 1 << 22;

/// What the checker needs besides a launch.
pub struct Watch<'a, 'b> {
    /// One for each buffer of the launch.
    pub shadows: &'a mut [&'b mut Shadow],
    /// Gets one finding for each kind of fault on each line, or pair of lines.
    pub findings: &'a mut Vec<Finding>,
}

/// A thread of the running block, at a line.
#[derive(Clone, Copy)]
pub(super) struct Actor {
    pub rank: usize,
    pub line: Line,
}

/// What is kept for a region.
enum Watched<'a> {
    /// A thread's variable, or a constant.
    Unshared,
    Shared(Written, History),
    /// It has a history only if the kernel may write to it.
    Global(&'a mut Shadow, Option<History>),
}

pub(super) struct Checker<'a> {
    program: &'a Interpreter,
    findings: &'a mut Vec<Finding>,
    sizes: [[u64; 3]; 2],
    regions: Vec<Watched<'a>>,
    region_sizes: Vec<usize>,
    first_buffer: usize,
    /// The region of each parameter that is a pointer, and its name.
    params: Vec<(usize, &'a str)>,
    clocks: Clocks,
    /// For each thread.
    absences: Vec<Option<meetings::Absence>>,
    has_absences: bool,
    /// For each thread, the mask that it has stated for its next warp operation.
    masks: Vec<u32>,
    /// The bytes that histories may still take.
    room: usize,
    seen: BTreeSet<(Kind, [u32; 2])>,
    strays: u64,
}

impl<'a> Checker<'a> {
    pub fn new<'b: 'a>(
        program: &'a Interpreter,
        Watch { shadows, findings }: Watch<'a, 'b>,
        (memory, first_buffer): (&Memory<'_>, usize),
        values: &[Vec<u8>],
        sizes: [[u64; 3]; 2],
    ) -> Self {
        let mut shadows = shadows.iter_mut();
        let watched = |region: &Region<'_>| match region {
            Region::Shared(bytes) => Watched::Shared(Written::new(bytes.len()), History::default()),
            Region::Global(_) => {
                shadows.next().map_or(Watched::Unshared, |it| Watched::Global(it, None))
            }
            _ => Watched::Unshared,
        };
        let mut regions: Vec<_> = memory.regions.iter().map(watched).collect();
        let (kernel, mut params) = (program.module.kernel(), Vec::new());
        for (local, value) in kernel.params.iter().map(|id| &kernel.locals[id.0]).zip(values) {
            let Some(pointer) = local.ty.as_pointer() else { continue };
            let (region, _) = memory::split(memory::word(value));
            params.push((region, local.name.as_str()));
            if let Some(Watched::Global(_, history)) = regions.get_mut(region)
                && pointer.writable
            {
                *history = Some(History::default());
            }
        }
        let threads = sizes[1].iter().product::<u64>() as usize;
        Self {
            program,
            findings,
            sizes,
            regions,
            region_sizes: memory.regions.iter().map(Region::size).collect(),
            first_buffer,
            params,
            clocks: Clocks::new(threads),
            absences: vec![None; threads],
            has_absences: false,
            masks: vec![!0; threads],
            room: races::MAX_HISTORY_BYTES,
            seen: BTreeSet::new(),
            strays: 0,
        }
    }

    pub fn begin_block(&mut self, number: u64) {
        self.clocks.begin_block(number);
        if std::mem::take(&mut self.has_absences) {
            self.absences.fill(None);
        }
        for region in &mut self.regions {
            if let Watched::Shared(written, _) = region {
                written.clear();
            }
        }
    }

    pub fn fence(&mut self, rank: usize) {
        self.clocks.release(rank);
    }

    /// Looks at an access, and says whether it is to take place. `is_same` is whether it leaves the
    /// bytes as they are, unless they do not exist.
    #[inline(always)]
    pub fn access(
        &mut self,
        actor: Actor,
        address: u64,
        access: &Access,
        touch: Touch,
        is_same: Option<bool>,
    ) -> Result<bool, Trap> {
        let Some(is_same) = is_same else { return self.stray(actor, address, access, touch) };
        match (&self.regions[memory::split(address).0], touch) {
            (Watched::Unshared, _) => Ok(true),
            (_, Touch::Read) => self.watch_read(actor, address, access),
            _ => self.watch_any(actor, address, access, touch, is_same),
        }
    }

    /// Most accesses are plain reads, and a copy of the code for them alone is much shorter.
    #[inline(never)]
    fn watch_read(&mut self, actor: Actor, address: u64, access: &Access) -> Result<bool, Trap> {
        self.watch(actor, address, access, Touch::Read, false)
    }

    #[inline(never)]
    fn watch_any(
        &mut self,
        actor: Actor,
        address: u64,
        access: &Access,
        touch: Touch,
        is_same: bool,
    ) -> Result<bool, Trap> {
        self.watch(actor, address, access, touch, is_same)
    }

    #[inline(always)]
    fn watch(
        &mut self,
        actor: Actor,
        address: u64,
        access: &Access,
        touch: Touch,
        is_same: bool,
    ) -> Result<bool, Trap> {
        let (region, offset) = memory::split(address);
        let range = offset as usize..offset as usize + access.bytes;
        let (written, history, is_shared) = match &mut self.regions[region] {
            Watched::Unshared => return Ok(true),
            Watched::Shared(written, history) => (written, Some(history), true),
            Watched::Global(shadow, history) => {
                // An atomic on a part of a word takes all of the word.
                let end = if touch.is_plain() { range.end } else { range.start + 1 };
                if !shadow.is_live(range.start..end) {
                    return self.stray(actor, address, access, touch);
                }
                (&mut shadow.written, history.as_mut(), false)
            }
        };
        let is_unwritten = touch.reads() && !written.any(range.clone());
        if touch.writes() {
            written.set(range.clone());
        }
        if touch.acquires() {
            self.clocks.acquire(actor.rank);
        }
        let own = Record::new(&self.clocks, actor, touch);
        let conflict = history.and_then(|history| {
            history.add(range.clone(), own, (is_shared, is_same), &self.clocks, &mut self.room)
        });

        if range.start & (access.align - 1) != 0 {
            self.report_access(Kind::Misaligned, actor, address, access, touch);
        }
        if is_unwritten {
            self.report_access(Kind::Unwritten, actor, address, access, touch);
        }
        if let Some((kind, other)) = conflict {
            self.report_conflict(kind, [own, other], address, access);
        }
        Ok(true)
    }

    #[cold]
    fn stray(
        &mut self,
        actor: Actor,
        address: u64,
        access: &Access,
        touch: Touch,
    ) -> Result<bool, Trap> {
        self.report_access(Kind::OutOfRange, actor, address, access, touch);
        self.strays += 1;
        if self.strays < MAX_STRAYS { Ok(false) } else { Err(Trap::Astray) }
    }

    #[cold]
    pub fn divided_by_zero(&mut self, actor: Actor) {
        if self.is_new(Kind::DivisionByZero, [actor.line; 2]) {
            let witness = self.witness(actor, "divides by zero".into());
            self.findings.push(Finding::new(Kind::DivisionByZero, vec![witness]));
        }
    }

    /// Whether nothing of this kind has been found on these lines.
    fn is_new(&mut self, kind: Kind, lines: [Line; 2]) -> bool {
        let [a, b] = lines.map(Line::number);
        self.seen.insert((kind, [a.min(b), a.max(b)]))
    }

    #[cold]
    fn report_access(
        &mut self,
        kind: Kind,
        actor: Actor,
        address: u64,
        access: &Access,
        touch: Touch,
    ) {
        if self.is_new(kind, [actor.line; 2]) {
            let mut action = format!("{} {}", touch.verb(), finding::bytes(access.bytes));
            if kind == Kind::Misaligned {
                action += &format!(" at an address that is no multiple of {}", access.align);
            }
            let witnesses = vec![self.witness(actor, action)];
            self.findings.push(Finding {
                place: Some(self.place(address)),
                ..Finding::new(kind, witnesses)
            });
        }
    }

    #[cold]
    fn report_conflict(
        &mut self,
        kind: Kind,
        [own, other]: [Record; 2],
        address: u64,
        access: &Access,
    ) {
        let lines =
            if kind == Kind::Unwatched { [Line::NONE; 2] } else { [own.line(), other.line()] };
        if self.is_new(kind, lines) {
            let action = format!("{} {}", own.touch.verb(), finding::bytes(access.bytes));
            let mut witnesses = vec![self.recorded(own, action)];
            if kind != Kind::Unwatched {
                witnesses.push(self.recorded(other, format!("{} there", other.touch.verb())));
            }
            self.findings.push(Finding {
                place: Some(self.place(address)),
                ..Finding::new(kind, witnesses)
            });
        }
    }

    fn witness(&self, actor: Actor, action: String) -> Witness {
        self.witness_in(self.clocks.block(), actor, action)
    }

    fn recorded(&self, record: Record, action: String) -> Witness {
        let (block, rank) = self.clocks.locate(record.thread);
        self.witness_in(block, Actor { rank, line: record.line() }, action)
    }

    fn witness_in(&self, block: u64, Actor { rank, line }: Actor, action: String) -> Witness {
        let (module, [blocks, shape]) = (&self.program.module, self.sizes);
        let span = module.span_of(line).unwrap_or(&module.kernel().span).clone();
        Witness {
            span,
            block: position(block, blocks),
            thread: position(rank as u64, shape),
            action,
        }
    }

    fn place(&self, address: u64) -> Place {
        let (region, offset) = memory::split(address);
        let Some(&size) = self.region_sizes.get(region) else { return Place::Nowhere(address) };
        let Interpreter { module, code } = self.program;
        let param = self.params.iter().find(|it| it.0 == region).map(|it| it.1.to_owned());
        let description = match (&self.regions[region], module.globals.get(region)) {
            (Watched::Global(..), _) => {
                return Place::Buffer { buffer: region - self.first_buffer, offset, param };
            }
            (_, Some(global)) if global.space == Space::Shared => {
                format!("the shared variable `{}`", global.name)
            }
            (_, Some(global)) => format!("the constant `{}`", global.name),
            _ => match code.slots.get(region - module.globals.len()) {
                Some(slot) => format!("the thread's variable `{}`", slot.name),
                None => "dynamic shared memory".to_owned(),
            },
        };
        Place::Variable { description, size: size as u64, offset }
    }

    /// Drops the findings that only echo a race.
    pub fn finish(self) {
        let races = self.findings.iter().filter(|finding| finding.kind == Kind::Race);
        let racing: Vec<_> = races.flat_map(|it| &it.witnesses).map(|it| it.span.clone()).collect();
        let in_step = self.findings.iter().filter(|finding| finding.kind == Kind::Lockstep);
        let in_step: Vec<_> =
            in_step.flat_map(|it| &it.witnesses).map(|it| it.span.clone()).collect();
        let is_among = |finding: &Finding, spans: &[_]| {
            finding.witnesses.iter().all(|it| spans.contains(&it.span))
        };
        self.findings.retain(|finding| match finding.kind {
            Kind::Unwritten => !is_among(finding, &racing),
            Kind::SameValue | Kind::Unordered => {
                !is_among(finding, &racing) && !is_among(finding, &in_step)
            }
            Kind::Lockstep => !is_among(finding, &racing),
            _ => true,
        });
    }
}
