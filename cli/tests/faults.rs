//! Runs `cuport check` on each case of `tests/faults`, and compares its findings with their marks.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::{Arc, LazyLock};

use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::Value;

/// A line, and the kind of its finding or its part in the life of the memory.
type Marks = BTreeSet<(u64, String)>;

fn cuport() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuport"));
    command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

fn build(source: &Path) -> PathBuf {
    let name = source.with_extension("faults");
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.file_name().unwrap());
    assert!(cuport().arg("cc").arg(source).arg("-o").arg(&program).status().unwrap().success());
    program
}

fn marks(text: &str, case: &str) -> Marks {
    let comments =
        text.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once("// ")?.1, line)));
    let all =
        comments.flat_map(|(comment, line)| comment.split(", ").map(move |mark| (mark, line)));
    all.filter_map(|(mark, line)| {
        Some((line, mark.strip_prefix(case)?.strip_prefix(": ")?.to_owned()))
    })
    .collect()
}

fn check(program: &Path, text: &str, case: &str) -> Result<(), Failed> {
    let output = cuport().arg("check").arg(program).args(["--json", "--", case]).output()?;
    let (log, expected) = (String::from_utf8_lossy(&output.stderr), marks(text, case));
    let report: Value = serde_json::from_slice(&output.stdout).map_err(|_| &log)?;
    let mut found = Marks::new();
    for finding in report["findings"].as_array().unwrap() {
        for site in finding["sites"].as_array().unwrap() {
            let (line, kind) = (site["line"].as_u64().unwrap(), finding["kind"].as_str().unwrap());
            let mark = match site["role"].as_str().unwrap() {
                role if role == "fault" || kind == "leak" => kind,
                "free" => "freed",
                _ if expected.iter().any(|(_, mark)| mark == "made") => "made",
                _ => continue,
            };
            let source = text.lines().nth((line as usize).wrapping_sub(1)).map(str::trim);
            assert_eq!(site["source"].as_str(), source, "{log}");
            found.insert((line, mark.to_owned()));
        }
    }
    let status = i32::from(report["errors"] != 0);
    match (found == expected, output.status.code() == Some(status)) {
        (true, true) => Ok(()),
        _ => {
            Err(format!("expected {expected:?}, and found {found:?}; {}\n{log}", output.status)
                .into())
        }
    }
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for name in ["host", "meetings", "memory", "races"] {
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(format!("tests/faults/{name}.cu"));
        let text = Arc::<str>::from(fs::read_to_string(&source).unwrap());
        let program = Arc::new(LazyLock::new(move || build(&source)));
        for (case, _) in text.split("CASE(").skip(1).filter_map(|rest| rest.split_once(')')) {
            let (program, text, case) = (program.clone(), text.clone(), case.to_owned());
            trials.push(Trial::test(format!("{name}::{case}"), move || {
                check(&program, &text, &case)
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
