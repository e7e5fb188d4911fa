//! The device pass, for its syntax tree.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use cuport_lift::Dump;
use cuport_port::Unit;

use super::repair::Copies;
use super::{Build, Language, conclude};
use crate::finding;

/// What marks the headers of the system, of gcc and of clang, wherever the last two are installed.
const SYSTEM: [&str; 4] = ["/usr/include/", "/lib/gcc/", "/lib/clang/", "/include/c++/"];

/// A source, as clang has read it.
pub struct Syntax {
    pub dump: Dump,
    /// The text of each of the user's files.
    pub texts: HashMap<String, Vec<u8>>,
    pub unit: Unit,
}

impl Build<'_> {
    /// Reads a CUDA source, or reports what stops clang.
    pub fn syntax(self, source: &Path) -> Result<Syntax> {
        let mut copies = Copies::new(self.session, source)?;
        let code = self.device_code_through(&mut copies, source, Language::Cuda)?;
        finding::report(code.findings)?;
        let unit = code.unit.context("clang gave no device code")?;

        let mut command = self.device_pass()?;
        copies.add_to(&mut command);
        command.args(["-fsyntax-only", "-Xclang", "-ast-dump=json"]).arg(source);
        let mut child = self.start(&mut command)?;
        let json = child.stdout.take().context("clang gave no syntax tree")?;
        let is_users = |name: &str| {
            let is_system = SYSTEM.iter().any(|mark| name.contains(mark));
            Path::new(name) == source || !is_system && !self.session.bundle.holds(name.as_ref())
        };
        let dump = Dump::read(BufReader::with_capacity(1 << 16, json), is_users);
        if dump.is_err() {
            let _ = child.kill();
        }
        let output = child.wait_with_output()?;
        let dump = dump.map_err(|why| anyhow!("cannot translate {}: {why}", source.display()))?;
        conclude(&command, &output)?;

        let files = dump.files().filter(|name| is_users(name));
        let texts = files.filter_map(|name| Some((name.to_owned(), copies.text(name.as_ref())?)));
        Ok(Syntax { texts: texts.collect(), dump, unit })
    }
}
