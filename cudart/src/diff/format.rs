//! The file that a run is recorded in.
//!
//! It starts with [`MAGIC`] and a version, and then holds frames: a start, one for each launch, and
//! an end. A frame is the sizes of its head and its data, the head as JSON, the data, and a CRC-32 of
//! all that. The version and the CRC have 32 bits and the sizes 64, with the low byte first.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};

const MAGIC: &[u8] = b"cuport recording\n";
const VERSION: u32 = 1;
/// Changes are found in pieces of this size.
const PIECE: usize = 512;

#[derive(Clone, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    /// Its multiprocessors.
    pub units: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Head {
    Start(Device),
    Launch(Launch),
    End { launches: u64 },
}

/// Its data is the bytes of each `before` in order, and then those of each `after`.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
    pub arguments: Vec<Vec<u8>>,
    /// The allocations that no later launch reaches.
    pub freed: Vec<u64>,
    pub memory: Vec<Memory>,
    /// If so, it has no results.
    pub failed: bool,
}

/// An allocation that a launch reaches. It starts as zeros.
#[derive(Serialize, Deserialize)]
pub struct Memory {
    /// It is the same in each launch.
    pub id: u64,
    pub bytes: usize,
    /// What has changed since the last launch that reached it, and what this one changes.
    pub before: Vec<Range<usize>>,
    pub after: Vec<Range<usize>>,
}

/// Adds the parts of `new` that differ from `old` to `data`, and returns where they are.
pub fn changes(old: &[u8], new: &[u8], data: &mut Vec<u8>) -> Vec<Range<usize>> {
    let mut ranges = Vec::<Range<usize>>::new();
    let pieces = old.chunks(PIECE).zip(new.chunks(PIECE)).zip((0..).step_by(PIECE));
    for ((_, piece), start) in pieces.filter(|((old, new), _)| old != new) {
        data.extend_from_slice(piece);
        match ranges.last_mut() {
            Some(last) if last.end == start => last.end += piece.len(),
            _ => ranges.push(start..start + piece.len()),
        }
    }
    ranges
}

/// The reverse, for a launch that [`Reader`] has given.
pub fn apply(bytes: &mut [u8], ranges: &[Range<usize>], data: &mut &[u8]) {
    for range in ranges {
        let (own, rest) = data.split_at(range.len());
        bytes[range.clone()].copy_from_slice(own);
        *data = rest;
    }
}

pub fn write_start(out: &mut impl Write, device: Device) -> io::Result<()> {
    out.write_all(&[MAGIC, &VERSION.to_le_bytes()].concat())?;
    write(out, &Head::Start(device), &[])
}

pub fn write(out: &mut impl Write, head: &Head, data: &[u8]) -> io::Result<()> {
    let (head, mut crc) = (serde_json::to_vec(head)?, crc32fast::Hasher::new());
    for part in
        [&(head.len() as u64).to_le_bytes()[..], &(data.len() as u64).to_le_bytes(), &head, data]
    {
        crc.update(part);
        out.write_all(part)?;
    }
    out.write_all(&crc.finalize().to_le_bytes())
}

pub struct Reader<R = BufReader<File>> {
    input: R,
    /// The bytes that have not been read.
    left: u64,
}

impl Launch {
    fn fits(&self, data: &[u8]) -> bool {
        let ranges = self
            .memory
            .iter()
            .flat_map(|it| it.before.iter().chain(&it.after).map(|range| (range, it.bytes)));
        let mut lengths = ranges.map(|(range, bytes)| {
            range.end.checked_sub(range.start).filter(|_| range.end <= bytes)
        });
        lengths.try_fold(0usize, |sum, len| sum.checked_add(len?)) == Some(data.len())
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Looks all of a recording over, so that a damaged one is refused before the program runs.
    pub fn open(mut input: R) -> Result<(Self, Device), String> {
        let text = |error: io::Error| error.to_string();
        let size = input.seek(SeekFrom::End(0)).map_err(text)?;
        input.rewind().map_err(text)?;
        let mut reader = Self { input, left: size };
        if !reader.take(MAGIC.len() as u64).is_ok_and(|magic| magic == MAGIC) {
            return Err("it is no recording of `cuport diff --record`".into());
        }
        let version = reader.take(4)?.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte));
        if version != VERSION {
            return Err(format!(
                "it has format {version}, and this release reads {VERSION}; upgrade cuport"
            ));
        }
        let Head::Start(device) = reader.frame()?.0 else { return Err("it has no start".into()) };
        let (left, mut count) = (reader.left, 0);
        let stated = loop {
            match reader.frame()?.0 {
                Head::Launch(_) => count += 1,
                Head::End { launches } => break Some(launches),
                Head::Start(_) => break None,
            }
        };
        if stated != Some(count) || reader.left > 0 {
            return Err("its parts are out of order".into());
        }
        reader.input.seek(SeekFrom::Start(size - left)).map_err(text)?;
        Ok((Self { left, ..reader }, device))
    }

    fn take(&mut self, len: u64) -> Result<Vec<u8>, String> {
        self.left = self.left.checked_sub(len).ok_or("it is cut short, or damaged")?;
        let mut bytes = vec![0; len as usize];
        self.input.read_exact(&mut bytes).map(|()| bytes).map_err(|error| error.to_string())
    }

    /// The next head and its data.
    pub fn frame(&mut self) -> Result<(Head, Vec<u8>), String> {
        let (sizes, mut crc) = (self.take(16)?, crc32fast::Hasher::new());
        let size = |at: usize| u64::from_le_bytes(sizes.as_chunks().0[at]);
        let (head, data) = (self.take(size(0))?, self.take(size(1))?);
        [&sizes, &head, &data].into_iter().for_each(|part| crc.update(part));
        let is_sound = self.take(4)? == crc.finalize().to_le_bytes();
        match serde_json::from_slice(&head) {
            Ok(Head::Launch(launch)) if !launch.fits(&data) => Err("it is damaged".into()),
            Ok(head) if is_sound => Ok((head, data)),
            _ => Err("it is damaged".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn recording(alter: impl Fn(&mut Memory)) -> (Vec<u8>, Vec<u8>) {
        let mut random = fastrand::Rng::with_seed(1);
        let new: Vec<u8> =
            (0..1700).map(|at| if at / 512 == 1 { 0 } else { random.u8(..) }).collect();
        let (mut file, mut data) = (Vec::new(), Vec::new());
        let before = changes(&[0; 1700], &new, &mut data);
        assert_eq!(before, [0..512, 1024..1700]);
        let mut memory = Memory { id: 0, bytes: new.len(), before, after: Vec::new() };
        alter(&mut memory);
        let launch = Launch {
            kernel: "k".into(),
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            arguments: vec![vec![1, 2]],
            freed: Vec::new(),
            memory: vec![memory],
            failed: false,
        };
        write_start(&mut file, Device { name: "d".into(), units: 3 }).unwrap();
        write(&mut file, &Head::Launch(launch), &data).unwrap();
        write(&mut file, &Head::End { launches: 1 }, &[]).unwrap();
        (file, new)
    }

    fn refusal(file: &[u8]) -> Option<String> {
        Reader::open(Cursor::new(file)).err()
    }

    #[test]
    fn a_recording_gives_its_bytes_back() {
        let (file, expected) = recording(|_| {});
        let (mut reader, device) = Reader::open(Cursor::new(file)).unwrap();
        let (Head::Launch(launch), data) = reader.frame().unwrap() else { panic!() };
        let mut bytes = vec![0; launch.memory[0].bytes];
        apply(&mut bytes, &launch.memory[0].before, &mut &data[..]);
        assert_eq!((device.units, bytes), (3, expected));
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_refused() {
        let ((file, _), mut random) = (recording(|_| {}), fastrand::Rng::with_seed(2));
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= random.u8(1..);
            assert!(refusal(&file[..at]).is_some() && refusal(&changed).is_some(), "{at}");
        }
        assert!(refusal(&[&file[..], &[0]].concat()).is_some());
    }

    #[test]
    fn ranges_must_fit_and_a_later_format_is_named() {
        assert!(refusal(&recording(|memory| memory.bytes -= 1).0).is_some());
        assert!(refusal(&recording(|memory| memory.after.push(0..1)).0).is_some());
        let (mut file, _) = recording(|_| {});
        file[MAGIC.len()] = 2;
        assert!(refusal(&file).unwrap().contains("format 2"));
    }
}
