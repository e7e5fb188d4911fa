//! What a program tells the `cuport` command that runs it: one JSON object on each line of a file.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use serde::Serialize;

static FILE: LazyLock<Option<File>> =
    LazyLock::new(|| File::options().append(true).open(std::env::var_os("CUPORT_JOURNAL")?).ok());

/// Whether the command is listening.
pub fn is_open() -> bool {
    FILE.is_some()
}

/// Adds an object whose only key is `topic`.
pub fn write(topic: &str, value: impl Serialize) {
    if let Some(mut file) = FILE.as_ref()
        && let Ok(value) = serde_json::to_string(&value)
        && let Err(error) = file.write_all(format!("{{\"{topic}\":{value}}}\n").as_bytes())
    {
        crate::process::stop(format_args!("cannot write the journal of this run: {error}"));
    }
}
