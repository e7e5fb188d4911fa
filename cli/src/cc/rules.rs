//! Rules for make, which list the files that a source includes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Build, Language, object_name};
use crate::os;

impl Build<'_> {
    /// The flags that make a compiler write a rule as well.
    pub(super) fn rule_flags(self, rule: &Path) -> [&OsStr; 5] {
        let kind = if self.options.rules.omit_system { "-MMD" } else { "-MD" };
        [kind.as_ref(), "-MT".as_ref(), "_".as_ref(), "-MF".as_ref(), rule.as_os_str()]
    }

    /// The files in a compiler's rule, without cuport's own: the cache that holds them may go.
    pub(super) fn read_rule(self, rule: &Path) -> Result<Vec<PathBuf>> {
        let text = fs::read(rule).context("the compiler did not list the included files")?;
        let mut files = prerequisites(&String::from_utf8_lossy(&text));
        files.retain(|file| !self.session.bundle.holds(file));
        Ok(files)
    }

    /// For `-MD`.
    pub(super) fn write_rule(self, target: &Path, files: &[PathBuf]) -> Result<()> {
        let rules = &self.options.rules;
        if !rules.wanted || files.is_empty() {
            return Ok(());
        }
        let path = rules.file.clone().unwrap_or_else(|| target.with_extension("d"));
        os::write_whole(&path, self.rule(target, files).as_bytes(), os::READABLE)
    }

    /// For `-M`.
    pub(super) fn rule_alone(self, source: &Path, language: Language) -> Result<Vec<u8>> {
        let mut commands = vec![self.reader(language)?];
        if language == Language::Cuda {
            commands.push(self.host_pass()?);
        }
        let (rule, mut files) = (self.session.temporary("d"), Vec::new());
        for mut command in commands {
            self.execute(command.args(["-E", "-w"]).args(self.rule_flags(&rule)).arg(source))?;
            files.extend(self.read_rule(&rule)?);
        }
        Ok(self.rule(&self.options.output_folder.join(object_name(source)), &files).into())
    }

    fn rule(self, target: &Path, files: &[PathBuf]) -> String {
        let escape = |path: &Path| {
            path.to_string_lossy().replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
        };
        let mut seen = HashSet::new();
        let files: Vec<_> =
            files.iter().filter(|&file| seen.insert(file)).map(|file| escape(file)).collect();
        let target = self.options.rules.target.clone().unwrap_or_else(|| escape(target));
        let mut rule = format!("{target} : {}\n", files.join(" \\\n    "));
        if self.options.rules.phony {
            rule.extend(files.iter().skip(1).map(|file| format!("\n{file}:\n")));
        }
        rule
    }
}

fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let (_, list) = rule.split_once(':').unwrap_or_default();
    // No path holds a zero byte, so one can stand for an escaped space.
    let list =
        list.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    list.split_ascii_whitespace().map(|word| word.replace('\0', " ").into()).collect()
}
