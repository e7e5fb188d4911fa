//! `cuport check` and `cuport diff`, which run a program and read what its runtime tells them.

pub mod check;
pub mod diff;

use std::io::{self, BufRead, BufReader};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

/// Exit statuses, as those of `diff` and `grep`.
const FOUND: u8 = 1;
const TROUBLE: u8 = 2;

/// Gives a failure of the command itself a status of its own.
pub fn status(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        crate::finding::show_error(&error);
        ExitCode::from(TROUBLE)
    })
}

/// A command's arguments, from which it takes its own. The rest are nvcc's.
struct Flags(Vec<String>);

impl Flags {
    fn switch(&mut self, name: &str) -> bool {
        self.0.extract_if(.., |flag| flag == name).count() > 0
    }

    /// The value of `--name VALUE` or `--name=VALUE`.
    fn value(&mut self, name: &str) -> Result<Option<String>> {
        let is_own = |flag: &String| flag.split('=').next() == Some(name);
        let Some(at) = self.0.iter().position(is_own) else { return Ok(None) };
        let value = match self.0.remove(at).split_once('=') {
            Some((_, value)) => value.to_owned(),
            None if at < self.0.len() => self.0.remove(at),
            None => bail!("`{name}` needs a value"),
        };
        ensure!(!self.0.iter().any(is_own), "`{name}` is given twice");
        Ok(Some(value))
    }
}

/// One run of a program.
struct Journal {
    status: ExitStatus,
    /// Objects with one key, which is their topic.
    entries: Vec<Value>,
}

impl Journal {
    fn of(command: &mut Command) -> Result<Self> {
        let file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        let status = command
            .env("CUPORT_JOURNAL", file.path())
            .status()
            .context("cannot run the program")?;
        let lines = BufReader::new(file.as_file()).lines().collect::<io::Result<Vec<_>>>()?;
        let entries = lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let journal = Self { status, entries };
        ensure!(
            journal.first("started").is_some(),
            "the program holds no CUDA code that `cuport cc` has built, or it did not start"
        );
        if let Some(cause) = journal.first("failure").and_then(Value::as_str) {
            bail!("{cause}");
        }
        Ok(journal)
    }

    fn all<'a>(&'a self, topic: &'a str) -> impl Iterator<Item = &'a Value> {
        self.entries.iter().filter_map(move |entry| entry.get(topic))
    }

    fn first<'a>(&'a self, topic: &'a str) -> Option<&'a Value> {
        self.all(topic).next()
    }
}

/// A count with its noun.
fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
