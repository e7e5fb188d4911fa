//! Comparing a run with a recording. Each launch starts from the recorded inputs, and leaves the
//! recorded outputs, so that one difference brings about no others.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use cuport::__raw::{Difference, Elements, Order, Verdict};
use cuport::Tolerance;
use cuport_compiler::ir::Type;
use serde_json::json;

use super::format::{self, Device, Head, Reader, apply};
use super::reach::{Reached, View, keep_addresses};
use super::{Launch, Queue, give_up, own_device};
use crate::launch::{Dim3, Shape};
use crate::status::Result;
use crate::{journal, process};

pub struct Player {
    path: PathBuf,
    reader: Reader,
    pub device: Device,
    tolerance: Tolerance,
    /// How many launches have begun.
    launches: u64,
    /// How many elements have differed within the tolerance.
    close: u64,
    /// The recorded bytes of each allocation.
    twins: HashMap<u64, Vec<u8>>,
    /// The name and the elements that each has had as an argument.
    known: HashMap<u64, (String, Option<Type>)>,
}

/// Each view with the bytes up to the next. The first has the whole elements before it too.
fn parts(
    views: &[View],
    bytes: usize,
) -> impl Iterator<Item = (&View, Elements, std::ops::Range<usize>)> {
    views.iter().enumerate().map(move |(at, view)| {
        let elements = Elements::of(view.element.as_ref());
        let start = if at == 0 { view.offset % elements.size() } else { view.offset };
        (view, elements, start..views.get(at + 1).map_or(bytes, |next| next.offset))
    })
}

impl Player {
    pub fn new(path: PathBuf, tolerance: Tolerance) -> Self {
        let file = File::open(&path).map_err(|error| error.to_string());
        let (reader, device) =
            file.and_then(|file| Reader::open(BufReader::new(file))).unwrap_or_else(|cause| {
                give_up(format_args!("cannot read {}: {cause}", path.display()))
            });
        journal::write("recorded_device", &device.name);
        let (twins, known) = Default::default();
        Self { path, reader, device, tolerance, launches: 0, close: 0, twins, known }
    }

    fn next(&mut self) -> Option<(format::Launch, Vec<u8>)> {
        match self.reader.frame() {
            Ok((Head::Launch(launch), data)) => Some((launch, data)),
            Ok(_) => None,
            Err(cause) => give_up(format_args!("cannot read {}: {cause}", self.path.display())),
        }
    }

    /// Ends a run that has taken another way than the recorded one.
    fn part(&self, kernel: &str, cause: String) -> ! {
        journal::write(
            "parting",
            json!({ "launch": self.launches, "kernel": kernel, "cause": cause }),
        );
        process::end(1)
    }

    /// The recorded launch, which is of the same kernel on memory of the same sizes.
    fn expect(&mut self, launch: &Launch<'_>, reached: &[Reached]) -> (format::Launch, Vec<u8>) {
        let name = launch.translated.name();
        let Some((recorded, data)) = self.next() else {
            self.part(name, "the first run has ended by then".into())
        };
        let theirs: Vec<_> = recorded.memory.iter().map(|memory| memory.bytes).collect();
        let ours: Vec<_> = reached.iter().map(|reached| reached.region.bytes).collect();
        let lengths = |all: &[Vec<u8>]| Vec::from_iter(all.iter().map(Vec::len));
        let is_resized =
            |it: &format::Memory| self.twins.get(&it.id).is_some_and(|twin| twin.len() != it.bytes);
        if recorded.kernel != name {
            self.part(name, format!("the first run launches `{}` there", recorded.kernel));
        } else if lengths(&recorded.arguments) != lengths(&launch.arguments) {
            self.part(name, "it has other parameters in the first run".into());
        } else if theirs != ours || recorded.memory.iter().any(is_resized) {
            self.part(name, format!("its allocations have {theirs:?} bytes in the first run, and {ours:?} in the second"));
        }
        (recorded, data)
    }

    /// Reads an allocation, and brings its twin up to date.
    fn look(
        &mut self,
        launch: &Launch<'_>,
        reached: &Reached,
        id: u64,
        patch: impl FnOnce(&mut [u8]),
    ) -> Result<Vec<u8>> {
        let (own, bytes) = (launch.read(&reached.region)?, reached.region.bytes);
        let twin = self.twins.entry(id).or_default();
        twin.resize(bytes, 0);
        patch(twin);
        keep_addresses(twin, &own);
        Ok(own)
    }

    pub fn launch(&mut self, launch: Launch<'_>, queue: Queue<'_>) -> Result {
        launch.context.synchronize()?;
        if self.launches == 0 {
            journal::write("device", own_device().name);
        }
        self.launches += 1;
        let mut reached = launch.reached()?;
        let (mut recorded, data) = self.expect(&launch, &reached);
        let data = &mut &data[..];
        recorded.freed.iter().for_each(|id| _ = (self.twins.remove(id), self.known.remove(id)));
        let shape = Shape {
            grid: Dim3(recorded.grid),
            block: Dim3(recorded.block),
            shared_bytes: recorded.shared_bytes,
        };
        let mut order = Order::of(&launch.translated.kernel.module);
        order.terms = recorded
            .grid
            .iter()
            .chain(&recorded.block)
            .fold(1, |all, &it| all.saturating_mul(it.into()));

        for (reached, memory) in reached.iter_mut().zip(&recorded.memory) {
            let own =
                self.look(&launch, reached, memory.id, |twin| apply(twin, &memory.before, data))?;
            self.name(reached, memory.id);
            let twin = &self.twins[&memory.id];
            launch.write(&reached.region, &own, twin)?;
            for (_, elements, range) in parts(&reached.views, twin.len()).filter(|_| order.sums) {
                order.terms = order.terms.max((range.len() / elements.size()) as u64);
                order.scale = order.scale.max(if reached.writes {
                    0.0
                } else {
                    elements.largest(&twin[range])
                });
            }
        }
        recorded
            .arguments
            .iter_mut()
            .zip(&launch.arguments)
            .for_each(|(theirs, ours)| keep_addresses(theirs, ours));
        launch.keep_pointers(&mut recorded.arguments);
        let outcome = queue(&shape, &recorded.arguments);
        let failed = outcome.and_then(|()| launch.context.synchronize()).is_err();
        if failed != recorded.failed {
            let which = if failed { "second" } else { "first" };
            self.part(&recorded.kernel, format!("it fails only in the {which} run"));
        }

        for (reached, memory) in reached.iter().zip(&recorded.memory) {
            if failed || !reached.writes && memory.after.is_empty() {
                continue;
            }
            let own =
                self.look(&launch, reached, memory.id, |twin| apply(twin, &memory.after, data))?;
            let twin = &self.twins[&memory.id];
            if *twin != own {
                self.close += self.compare(&launch, &reached.views, [twin, &own], &order);
                launch.write(&reached.region, &own, twin)?;
            }
        }
        outcome
    }

    /// Gives an allocation that is reached through stored pointers what is known of it.
    fn name(&mut self, Reached { views, region, .. }: &mut Reached, id: u64) {
        if let Some(view) = views.first().filter(|view| view.element.is_some()) {
            self.known.insert(id, (view.name.clone(), view.element.clone()));
        }
        if views.is_empty() {
            let unknown = || (format!("(an allocation of {} bytes)", region.bytes), None);
            let (name, element) = self.known.get(&id).cloned().unwrap_or_else(unknown);
            views.push(View { name, argument: None, offset: 0, element });
        }
    }

    /// Tells of what differs, and returns how many elements are only close.
    fn compare(
        &self,
        launch: &Launch<'_>,
        views: &[View],
        sides: [&[u8]; 2],
        order: &Order,
    ) -> u64 {
        let (kernel, mut all_close) = (launch.translated.kernel.module.kernel(), 0);
        for (view, elements, range) in parts(views, sides[0].len()) {
            let (total, before) = (
                range.len().div_ceil(elements.size()),
                (view.offset - range.start) / elements.size(),
            );
            let Verdict { first, count, excused, close } =
                elements.compare(sides.map(|it| &it[range.clone()]), &self.tolerance, order);
            let mut entry = json!({
                "launch": self.launches,
                "kernel": kernel.name,
                "file": *kernel.span.file,
                "line": kernel.span.line,
                "name": view.name,
                "argument": view.argument,
                "count": if first.is_some() { count } else { excused },
                "total": total,
            });
            if let Some(Difference { element, field, values, ulps }) = first {
                entry["index"] = json!(element as i64 - before as i64);
                (entry["field"], entry["values"], entry["ulps"]) =
                    (json!(field), json!(values), json!(ulps));
                journal::write("difference", entry);
            } else if excused > 0 {
                journal::write("reordering", entry);
            }
            all_close += close;
        }
        all_close
    }

    pub fn finish(mut self) {
        if let Some((launch, _)) = self.next() {
            self.launches += 1;
            self.part(&launch.kernel, "the second run has ended by then".into());
        }
        journal::write("close", self.close);
        journal::write("launches", self.launches);
    }
}
