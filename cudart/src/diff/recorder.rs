//! Writing a recording.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use super::format::{self, Head, Memory, changes};
use super::reach::Reached;
use super::{Launch, Queue, give_up, own_device};
use crate::journal;
use crate::memory::Region;
use crate::status::Result;

pub struct Recorder {
    path: PathBuf,
    /// It is made at the first launch, when the device is known.
    file: Option<BufWriter<File>>,
    launches: u64,
    /// What the recording says of each allocation, by its number.
    twins: BTreeMap<u64, (Weak<Region>, Vec<u8>)>,
}

impl Recorder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, launches: 0, twins: BTreeMap::new() }
    }

    fn write(&mut self, head: &Head, data: &[u8]) {
        let mut write = || -> io::Result<()> {
            let file = match &mut self.file {
                Some(file) => file,
                none => {
                    let mut file = BufWriter::new(File::create(&self.path)?);
                    format::write_start(&mut file, own_device())?;
                    none.insert(file)
                }
            };
            format::write(file, head, data).and_then(|()| file.flush())
        };
        write()
            .unwrap_or_else(|error| give_up(format_args!("cannot write the recording: {error}")));
    }

    /// Reads an allocation, and gives what has changed since it was last read.
    fn look(
        &mut self,
        launch: &Launch<'_>,
        region: &Arc<Region>,
        data: &mut Vec<u8>,
    ) -> Result<Vec<std::ops::Range<usize>>> {
        let now = launch.read(region)?;
        let blank = || (Arc::downgrade(region), vec![0; region.bytes]);
        let (_, twin) = self.twins.entry(region.serial).or_insert_with(blank);
        Ok(changes(&std::mem::replace(twin, now), twin, data))
    }

    pub fn launch(&mut self, launch: Launch<'_>, queue: Queue<'_>) -> Result {
        launch.context.synchronize()?;
        let (reached, mut data, mut memory) = (launch.reached()?, Vec::new(), Vec::new());
        let is_freed = |(_, (region, _)): &(&u64, &(Weak<Region>, _))| region.strong_count() == 0;
        let freed: Vec<u64> = self.twins.iter().filter(is_freed).map(|(id, _)| *id).collect();
        freed.iter().for_each(|id| _ = self.twins.remove(id));
        for Reached { region, .. } in &reached {
            let before = self.look(&launch, region, &mut data)?;
            memory.push(Memory {
                id: region.serial,
                bytes: region.bytes,
                before,
                after: Vec::new(),
            });
        }
        let outcome = queue(&launch.shape, &launch.arguments);
        // An error of the kernel's sticks to the device, and so still reaches the program.
        let failed = outcome.and_then(|()| launch.context.synchronize()).is_err();
        for (reached, memory) in reached.iter().zip(&mut memory).filter(|it| it.0.writes && !failed)
        {
            memory.after = self.look(&launch, &reached.region, &mut data)?;
        }
        let Launch { translated, shape, arguments, .. } = launch;
        let recorded = format::Launch {
            kernel: translated.name().to_owned(),
            grid: shape.grid.0,
            block: shape.block.0,
            shared_bytes: shape.shared_bytes,
            arguments,
            freed,
            memory,
            failed,
        };
        self.write(&Head::Launch(recorded), &data);
        self.launches += 1;
        outcome
    }

    pub fn finish(mut self) {
        let launches = self.launches;
        self.write(&Head::End { launches }, &[]);
        journal::write("device", own_device().name);
        journal::write("launches", launches);
    }
}
