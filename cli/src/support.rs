//! Writes the manual's support table from the tables and headers that the code uses.

use std::collections::BTreeSet;
use std::fmt::{Result, Write};
use std::process::Command;

use cuport_port::Code;

use crate::bundle::FILES;
use crate::cc::flags::{self, Effect};
use crate::finding::Cause;
use crate::libraries::{LIBRARIES, owns_name};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/support.md");

const OPENING: &str = "\
# Support table

What of CUDA a ported program may use. This page is generated from the code, by
`INSTA_UPDATE=always cargo test -p cuport-cli support`. Other pages list the
[device functions](device-functions.md) and the forms of [inline PTX](device-code.md).
";

#[test]
fn the_page_is_current() {
    let mut page = OPENING.to_owned();
    for section in [diagnostics, libraries, headers, functions, library_functions, compiler_flags] {
        section(&mut page).unwrap();
    }
    if std::env::var_os("INSTA_UPDATE").is_some_and(|value| value == "always") {
        std::fs::write(PAGE, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).is_ok_and(|old| old == page);
    assert!(is_current, "docs/support.md is stale; run this test with INSTA_UPDATE=always");
}

fn diagnostics(page: &mut String) -> Result {
    writeln!(page, "\n## Diagnostics\n\n| Code | Cause | The way forward |\n| --- | --- | --- |")?;
    for code in Code::ALL {
        writeln!(page, "| {code} | {} | {} |", code.title(), code.advice())?;
    }
    let [library, lacking] = [Cause::Library(&LIBRARIES[0]), Cause::Lacking(String::new())];
    let code = |cause: &Cause| cause.code().unwrap_or_default();
    writeln!(page, "| {} | One of NVIDIA's libraries | see the next table |", code(&library))?;
    writeln!(
        page,
        "| {} | A name of CUDA that cuport lacks | {} |",
        code(&lacking),
        lacking.advice()
    )?;
    let rust = Cause::NotRust;
    writeln!(page, "| {} | {} | {} |", code(&rust), rust.title(), rust.advice())
}

fn libraries(page: &mut String) -> Result {
    writeln!(
        page,
        "\n## Libraries that are missing, in whole or in part\n\n| Library | The way forward |\n| --- | --- |"
    )?;
    LIBRARIES
        .iter()
        .try_for_each(|library| writeln!(page, "| {} | {} |", library.name, library.advice))
}

fn headers(page: &mut String) -> Result {
    let names = FILES.iter().filter_map(|(name, _)| name.strip_prefix("include/"));
    let (templates, own): (Vec<_>, Vec<_>) = names
        .filter(|name| !name.starts_with("cuport/"))
        .partition(|name| ["cub/", "cuda/", "thrust/"].iter().any(|start| name.starts_with(start)));
    writeln!(page, "\n## Headers\n\n{}", list(own))?;
    writeln!(page, "\nOf [CUB, Thrust and libcu++](cub-thrust.md):\n\n{}", list(templates))
}

fn functions(page: &mut String) -> Result {
    writeln!(
        page,
        "\n## Host functions\n\n[The CUDA runtime](cuda-runtime.md) says how they behave.\n"
    )?;
    writeln!(page, "| Group | Functions |\n| --- | --- |")?;
    for header in ["cuda_runtime_api.h", "cuda_profiler_api.h", "cuda.h"] {
        let (_, text) =
            FILES.iter().find(|(name, _)| *name == format!("include/{header}")).unwrap();
        let mut groups = vec![(format!("`{header}`"), Vec::new())];
        for line in std::str::from_utf8(text).unwrap().lines() {
            if let Some(title) =
                line.strip_prefix("/* == ").and_then(|rest| rest.strip_suffix(" == */"))
            {
                groups.push((title.into(), Vec::new()));
            }
            groups.last_mut().unwrap().1.extend(declared(line));
        }
        groups.retain(|(_, names)| !names.is_empty());
        assert!(!groups.is_empty(), "{header} declares no function");
        for (title, names) in groups {
            writeln!(page, "| {title} | {} |", list(names))?;
        }
    }
    Ok(())
}

fn library_functions(page: &mut String) -> Result {
    writeln!(page, "\n## Functions of the libraries\n")?;
    writeln!(page, "[cuBLAS, cuRAND and NVML](cublas-curand.md) says how they behave.\n")?;
    writeln!(page, "| Header | Functions |\n| --- | --- |")?;
    // Macros declare most of them.
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../port/include");
    let mut listed = BTreeSet::new();
    for header in ["cublas_v2.h", "curand.h", "curand_kernel.h", "nvml.h", "cublas.h"] {
        let mut gcc = Command::new("gcc");
        let text = gcc.args(["-E", "-P", "-x", "c++", header]).current_dir(folder).output();
        let text = String::from_utf8(text.unwrap().stdout).unwrap();
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let names =
            text.split('(').filter_map(|it| it.trim_end().rsplit(|it| !is_in_name(it)).next());
        let names = names.filter(|name| owns_name(name) || name.starts_with("skipahead"));
        let names = BTreeSet::from_iter(names.map(|name| name.trim_end_matches("_v2").to_owned()));
        assert!(names.len() > 10, "{header} declares few functions");
        let more = if header == "cublas.h" {
            "Older forms of most of those of `cublas_v2.h`, and "
        } else {
            ""
        };
        writeln!(page, "| `{header}` | {more}{} |", list(names.difference(&listed)))?;
        listed.extend(names);
    }
    Ok(())
}

/// The function that a line of a header declares, if it is for users.
fn declared(line: &str) -> Option<&str> {
    let name = match line.strip_prefix("__CUPORT_DRIVER(") {
        Some(rest) => rest.split([',', ')']).next()?,
        None => line.strip_prefix("__CUPORT_API ")?.split('(').next()?.rsplit([' ', '*']).next()?,
    };
    (!name.starts_with("__")).then_some(name)
}

fn compiler_flags(page: &mut String) -> Result {
    writeln!(
        page,
        "\n## Flags of `cuport cc`\n\nEach is also taken by its long name, which `cuport cc --help` lists.\n"
    )?;
    writeln!(page, "| Treatment | Flags |\n| --- | --- |")?;
    for (treatment, flags) in flags::by_treatment() {
        for group in
            flags.chunk_by(|a, b| a.effect == b.effect || !matches!(a.effect, Effect::Refused(_)))
        {
            let why = if let Effect::Refused(why) = group[0].effect {
                format!(": {why}")
            } else {
                String::new()
            };
            writeln!(
                page,
                "| {treatment}{why} | {} |",
                list(group.iter().map(|flag| format!("-{}", flag.short)))
            )?;
        }
    }
    Ok(())
}

fn list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("`{name}`"))).join(" ")
}
