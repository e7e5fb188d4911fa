//! CUDA programs that run from bundles, and what each says of a bundle that is not its own.

use super::*;

#[test]
fn a_board_runs_programs_from_their_bundles_as_pocl_runs_them() {
    if !has_emulator() {
        return;
    }
    for name in ["interior_pointers", "api_copies", "api_random"] {
        let source = repository_file(&format!("tests/programs/{name}.cu"));
        let project = Project::new(&[
            ("app.cu", &source),
            ("check.h", &repository_file("tests/programs/check.h")),
        ]);
        project.ok("cuport cc app.cu -o app");
        project.ok("cuport fpga app.cu");
        let (expected, _) = succeeds(project.command("./app").env("CUPORT_DEVICE", "opencl:pocl"));
        assert!(expected.ends_with("PASS\n"), "{expected}");
        assert_eq!(succeeds(&mut project.on_board("app.fpga", "./app")).0, expected);
    }
}

#[test]
fn a_board_never_builds_from_source() {
    if !has_emulator() {
        return;
    }
    let project = Project::new(&[("app.cu", MIRROR), ("none/file", "")]);
    let mut older = project.on_board("none", "cuport run app.cu");
    older.env("BOARD_PLATFORM", "Altera SDK for OpenCL").env_remove("CUPORT_BUNDLE");
    holds(&fails(&mut older), &["an FPGA board cannot build from source", "CUPORT_BUNDLE"]);
}

#[test]
fn only_a_change_of_device_code_makes_a_bundle_stale_and_it_is_named() {
    if !has_emulator() {
        return;
    }
    let project = Project::new(&[("app.cu", MIRROR)]);
    project.ok("cuport fpga app.cu --restrict");
    let edited = |from: &str, to: &str| {
        project.write("other.cu", format!("// Two more\n// lines.\n{}", MIRROR.replace(from, to)));
        project.bundled("app.fpga", "cuport run other.cu")
    };
    assert_eq!(succeeds(&mut edited("{0, 1, 2, 3}", "{1, 1, 2, 4}")).0, "[8, 4, 2, 2]\n");
    // Lines come from the program, and not from the bundle.
    holds(&succeeds(&mut edited("{0, 1, 2, 3}", "{-1}")).1, &["other.cu:8:", "Assertion"]);
    for (from, to, words) in [
        ("2 * x", "3 * x", "is stale for `mirror`: the code of `twice` has changed"),
        (
            "int *out)",
            "int *out, int = 0)",
            "its parameters were (i32_ptr, i32_ptr) and are now (i32_ptr, i32_ptr, i32)",
        ),
        (
            "<<<1, 4>>>",
            "<<<1, 8>>>",
            "its hardware is for blocks of [4, 1, 1] threads, and this launch has [8, 1, 1]",
        ),
        ("(in, out)", "(in, in)", "make the bundle without `--restrict`"),
    ] {
        holds(&fails(&mut edited(from, to)), &[words]);
    }
    project.write("other.cu", ANSWER);
    holds(
        &fails(&mut project.bundled("app.fpga", "cuport run other.cu")),
        &["has no kernel `answer`, only `mirror`"],
    );
}

#[test]
fn a_damaged_or_stale_file_is_named() {
    if !has_emulator() {
        return;
    }
    let project = Project::new(&[("app.cu", MIRROR), ("other/app.cu", ANSWER)]);
    project.ok("cuport cc app.cu -o app");
    project.ok("cuport fpga app");
    project.ok("cuport fpga other/app.cu -o other.fpga");
    let (binary, listing) = ("app.fpga/app.emulator.aocx", "app.fpga/manifest.toml");
    let (bytes, text) = (fs::read(project.path(binary)).unwrap(), project.read(listing));
    let with = |file: &str, content: &[u8], words: &str| {
        let kept = fs::read(project.path(file)).unwrap();
        project.write(file, content);
        holds(&fails(&mut project.bundled("app.fpga", "./app")), &[file, words]);
        project.write(file, kept);
    };
    with(binary, &bytes[..bytes.len() / 2], "is truncated: it has");
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    with(binary, &flipped, "differs from what was compiled");
    with(listing, &text.as_bytes()[..text.len() / 2], "is damaged");
    with(listing, text.replace("offset = 1", "offset = 9").as_bytes(), "its checksum is wrong");
    with(listing, text.replace("version = 1", "version = 2").as_bytes(), "has format 2");

    // A binary that the user has compiled has no seal.
    fs::remove_file(project.path("app.fpga/app.emulator.seal")).unwrap();
    with(binary, &bytes[..bytes.len() - 1], "is truncated or is no binary");
    with(binary, b"", "is truncated or is no binary");
    let other = fs::read(project.path("other.fpga/app.emulator.aocx")).unwrap();
    with(binary, &other, "was not compiled from the present app.cl, and lacks `mirror`");
    project.write(listing, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(succeeds(&mut project.bundled("app.fpga", "./app")).0, MIRRORED);
    holds(
        &fails(&mut project.bundled("nowhere", "./app")),
        &["nowhere/manifest.toml cannot be read"],
    );
}

#[test]
fn a_launch_has_at_most_the_threads_that_the_kernel_was_bundled_for() {
    if !has_emulator() {
        return;
    }
    let two = MIRROR.replace("mirror<<<", "mirror<<<1, dim3(1, 2)>>>(in, out); mirror<<<");
    let project =
        Project::new(&[("app.cu", &two), ("other.cu", &MIRROR.replace("1, 4>", "1, 5>"))]);
    for flags in ["", "--serial"] {
        holds(&project.ok(&format!("cuport fpga app.cu {flags}")), &["in blocks of up to 4"]);
        assert_eq!(succeeds(&mut project.bundled("app.fpga", "cuport run app.cu")).0, MIRRORED);
        let error = fails(&mut project.bundled("app.fpga", "cuport run other.cu"));
        holds(&error, &["blocks of at most 4 threads, and this launch has 5"]);
    }
}
