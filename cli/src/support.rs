//! Writes the manual's support table from the tables and headers that the code uses.

use std::fmt::{Result, Write};

use cuport_port::Code;

use crate::bundle::FILES;
use crate::cc::flags::{self, Effect};
use crate::finding::Cause;
use crate::libraries::LIBRARIES;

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
    for section in [diagnostics, libraries, headers, functions, compiler_flags] {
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
