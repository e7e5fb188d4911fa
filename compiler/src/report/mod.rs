//! The buffer through which kernels tell the host of failed checks and printed text.
//!
//! It is a row of `u64` words, of which the host clears the header:
//!
//! | Word | Content |
//! | --- | --- |
//! | 0 | Two `u32`: the failed site's number (from 1, or 0 for none), and the kernel's tag |
//! | 1 to 8 | The values that the failed site shows |
//! | 9 | Two `u32`: the log words handed out, and 1 if an entry did not fit |
//! | 10 on | The log. An entry is a word of `tag << 32 \| count << 24 \| site`, then `count` values |
//!
//! The first failure stays until the host clears the header. An entry that does not fit writes a
//! zero word in its place, which ends the log.

mod format;
mod printf;

pub use format::{Align, Notation, Piece, Spec};
pub use printf::{Conversion, Count};

/// The most values that one failed check carries.
pub const MAX_VALUES: usize = 8;
/// The most values that one print carries.
pub const MAX_PRINTED_VALUES: usize = 127;
/// The size of the header in bytes.
pub const HEADER_BYTES: usize = 8 * (MAX_VALUES + 2);
/// The capacity of the log in words.
pub const LOG_WORDS: usize = 1 << 17;
/// The size of the whole buffer in bytes.
pub const BYTES: usize = HEADER_BYTES + 8 * LOG_WORDS;

const LOG_USED: usize = HEADER_BYTES - 8;
const LOG_FULL: usize = HEADER_BYTES - 4;

/// One failed check or one print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The tag that the kernel was launched with.
    pub tag: u32,
    /// The position of the site in that kernel's sites.
    pub site: usize,
    /// The bits of the values to show.
    pub values: Vec<u64>,
}

/// The header of a report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The first failed check.
    pub failure: Option<Entry>,
    /// How many bytes after the header to pass to [`parse_log`].
    pub log_bytes: usize,
    /// Whether some prints were lost.
    pub log_overflowed: bool,
}

impl Header {
    /// Reads the start of a report.
    pub fn parse(bytes: &[u8; HEADER_BYTES]) -> Self {
        let failure = half_word(bytes, 0).checked_sub(1).map(|site| Entry {
            tag: half_word(bytes, 4),
            site: site as usize,
            values: words(&bytes[8..LOG_USED]).collect(),
        });
        Self {
            failure,
            log_bytes: 8 * LOG_WORDS.min(half_word(bytes, LOG_USED) as usize),
            log_overflowed: half_word(bytes, LOG_FULL) != 0,
        }
    }
}

/// Reads the prints in the used part of the log.
pub fn parse_log(bytes: &[u8]) -> Vec<Entry> {
    let mut words = words(bytes);
    let mut entries = Vec::new();
    while let Some(head) = words.next() {
        let Some(site) = (head as usize & 0xff_ffff).checked_sub(1) else { break };
        let values = words.by_ref().take((head >> 24) as usize & 0xff).collect();
        entries.push(Entry { tag: (head >> 32) as u32, site, values });
    }
    entries
}

/// Writes a failure to a whole report, as emitted source does.
pub(crate) fn write_failure(report: &mut [u8], entry: &Entry) {
    if half_word(report, 0) == 0 {
        let head = u64::from(entry.tag) << 32 | (entry.site as u64 + 1);
        write_words(report, head, &entry.values);
    }
}

/// Writes a print to a whole report, as emitted source does.
pub(crate) fn write_print(report: &mut [u8], entry: &Entry) {
    let start = half_word(report, LOG_USED) as usize;
    let end = start + 1 + entry.values.len();
    if end > LOG_WORDS || half_word(report, LOG_FULL) != 0 {
        report[LOG_FULL] = 1;
        return;
    }
    report[LOG_USED..LOG_FULL].copy_from_slice(&(end as u32).to_le_bytes());
    let count = entry.values.len() as u64;
    let head = u64::from(entry.tag) << 32 | count << 24 | (entry.site as u64 + 1);
    write_words(&mut report[HEADER_BYTES + 8 * start..], head, &entry.values);
}

fn write_words(bytes: &mut [u8], head: u64, values: &[u64]) {
    for (slot, word) in bytes.chunks_exact_mut(8).zip([&head].into_iter().chain(values)) {
        slot.copy_from_slice(&word.to_le_bytes());
    }
}

fn half_word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|i| bytes[at + i]))
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.chunks_exact(8).map(|word| u64::from_le_bytes(std::array::from_fn(|i| word[i])))
}
