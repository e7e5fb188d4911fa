//! Our parsers, given text that is nearly right. Each may take it or refuse it, and may not panic.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use cuport::__raw::Manifest;
use cuport_fuzz::mutations;
use cuport_port::{Flavor, Program, Unit, UnitOptions};

/// Tries each text, and requires that some are taken and some refused.
#[track_caller]
fn survives(texts: impl Iterator<Item = String>, parse: impl Fn(&str) -> bool) {
    let mut outcomes = [0; 2];
    for text in texts {
        let Ok(is_taken) = catch_unwind(AssertUnwindSafe(|| parse(&text))) else {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("unparsed");
            std::fs::write(&path, text).unwrap();
            panic!("the text is in {}", path.display());
        };
        outcomes[usize::from(is_taken)] += 1;
    }
    assert!(!outcomes.contains(&0), "refused and taken: {outcomes:?}");
}

/// What clang writes for one of the test programs.
fn device_code(name: &str) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests/programs").join(name);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (object, mut cc) =
        (folder.join(name).with_extension("o"), Command::new(env!("CARGO_BIN_EXE_cuport")));
    cc.env("XDG_CACHE_HOME", folder.join("cache"))
        .args(["cc", "-c", "-o"])
        .args([&object, &source]);
    assert!(cc.status().unwrap().success());
    let unit = Unit::find_all(&std::fs::read(object).unwrap()).unwrap().remove(0);
    String::from_utf8(unit.encode().split_off(Unit::HEADER_BYTES)).unwrap()
}

fn unit(text: &str) -> Option<Unit> {
    Unit::new(text.to_owned(), UnitOptions { architecture: 70, fast_math: false }).ok()
}

#[test]
fn types_and_instructions() {
    let text = device_code("aggregates.cu");
    let has_types = |line: &str| !line.starts_with('!') && line.contains(['{', '[', '%']);
    survives(mutations(&text, has_types, 300), |text| unit(text).is_some());
}

#[test]
fn inline_ptx_and_formats() {
    for (name, mark) in [("inline_ptx.cu", " asm "), ("printing.cu", " c\"")] {
        let text = device_code(name);
        // Users write these strings, and clang the rest.
        let strings =
            text.lines().filter(|it| it.contains(mark)).filter_map(|it| it.split('"').nth(1));
        let strings = Vec::from_iter(strings).join("\n");
        let changed = mutations(&strings, |_| true, 60).filter_map(|changed| {
            let (old, new) = strings.lines().zip(changed.lines()).find(|(old, new)| old != new)?;
            (!new.contains('"')).then(|| text.replace(&format!("\"{old}\""), &format!("\"{new}\"")))
        });
        survives(changed.chain([String::from("define")]), |text| {
            let Some(unit) = unit(text) else { return false };
            let (kernels, mut program) = (unit.kernels(), Program::default());
            let unit = program.add(unit);
            let symbols = kernels.iter().filter_map(|kernel| program.resolve(unit, &kernel.symbol));
            let flavors = [Flavor::Portable, Flavor::Nvidia { architecture: 90 }];
            let lowered =
                symbols.flat_map(|symbol| flavors.map(|it| program.kernel(&symbol, it).is_ok()));
            lowered.reduce(|all, one| all & one) == Some(true)
        });
    }
}

#[test]
fn manifests_of_bundles() {
    let text = include_str!("bundles/1/bundled/manifest.toml");
    let whole = Manifest::parse(text).unwrap();
    survives(mutations(text, |_| true, 2000), |text| {
        let parsed = Manifest::parse(text);
        parsed
            .inspect(|it| {
                assert_eq!(
                    format!("{:?}", it.kernels).replace(' ', ""),
                    format!("{:?}", whole.kernels).replace(' ', "")
                )
            })
            .is_ok()
    });
}

#[test]
fn device_specs() {
    let specs = mutations("reference\nreference:checked\nopencl:0\ncuda:1", |_| true, 500);
    survives(specs.flat_map(|all| Vec::from_iter(all.lines().map(String::from))), |spec| {
        cuport::__raw::devices(spec).is_ok()
    });
}
