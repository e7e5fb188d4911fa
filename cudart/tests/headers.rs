//! The headers against the library: each declares what the other defines, with the same numbers.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(folder(name)).unwrap()
}

fn header(name: &str) -> String {
    read(&format!("../port/include/{name}"))
}

/// The name before the first parenthesis of a text, and the number of parameters after it.
fn signature(text: &str) -> (String, usize) {
    let (before, after) = text.split_once('(').unwrap();
    let name = before.rsplit([' ', '*']).next().unwrap().trim_end_matches(',');
    let mut depth = 1;
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    };
    let parameters = after[..after.find(closes).unwrap()].split(',');
    (name.to_owned(), parameters.filter(|it| !matches!(it.trim(), "" | "void")).count())
}

/// Each `name = number` among some text.
fn numbers(text: &str) -> BTreeMap<String, i32> {
    let words: Vec<_> = text.split([' ', '\n', ',']).collect();
    let pair = |three: &[&str]| Some((three[0].to_owned(), three[2].parse().ok()?));
    words.windows(3).filter(|three| three[1] == "=").filter_map(pair).collect()
}

#[test]
fn the_declared_functions_are_the_defined_ones() {
    let headers = ["cuda_runtime_api.h", "cuda_profiler_api.h", "cuda.h"].map(header).concat();
    let runtime = headers.split("\n__CUPORT_API ").skip(1).map(signature);
    let driver = headers.split("\n__CUPORT_DRIVER(").skip(1);
    let declared: BTreeMap<_, _> =
        runtime.chain(driver.map(|it| signature(&it.replacen(", (", "(", 1)))).collect();

    let files = fs::read_dir(folder("src/api")).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|path| !path.ends_with("register.rs"));
    let source: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    let functions = source.split("fn ").filter(|it| it.starts_with("cu") || it.starts_with("__cu"));
    let defined: BTreeMap<_, _> = functions.map(signature).collect();

    assert!(declared.len() > 150);
    assert_eq!(declared, defined);
}

#[test]
fn errors_have_the_same_numbers() {
    let mut declared = numbers(&header("driver_types.h"));
    declared.retain(|name, _| name.starts_with("cudaError"));
    let defined = numbers(read("src/status.rs").split_once("\nerrors! {").unwrap().1);
    let defined = defined.into_iter().map(|(name, code)| (format!("cudaError{name}"), code));
    assert_eq!(declared, defined.collect());
}

#[test]
fn plain_compilers_take_the_headers() {
    let names = "cuda cuda_runtime cuda_runtime_api cuda_profiler_api driver_types texture_types \
                 channel_descriptor vector_types nvToolsExt cublas cublas_v2 curand nvml";
    for (language, standard) in [("c", "c99"), ("c++", "c++98"), ("c++", "c++20")] {
        for name in names.split(' ') {
            let mut compiler = Command::new("gcc");
            compiler.args(["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-x", language]);
            compiler.arg(format!("-std={standard}")).arg("-I").arg(folder("../port/include"));
            let mut child = compiler.arg("-").stdin(Stdio::piped()).spawn().unwrap();
            writeln!(child.stdin.take().unwrap(), "#include <{name}.h>").unwrap();
            assert!(child.wait().unwrap().success(), "{name}.h as {standard}");
        }
    }
}
