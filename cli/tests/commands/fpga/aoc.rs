//! The command lines of aoc, against a stand-in that records them.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// It writes its arguments to a log, and its source to the output, and then fails if it is told to.
const AOC: &str = r#"#!/bin/sh
printf '%s|' "$@" >> ../log; echo >> ../log
for last; do :; done
case "$last" in *.aocx) cp "$1" "$last";; esac
test -z "$AOC_FAILS"
"#;

fn with_aoc() -> Project {
    let project = Project::new(&[("app.cu", MIRROR), ("bin/aoc", AOC), ("log", "")]);
    fs::set_permissions(project.path("bin/aoc"), fs::Permissions::from_mode(0o755)).unwrap();
    project.ok("cuport cc app.cu -o app");
    project
}

fn bundling(project: &Project, line: &str) -> Command {
    let mut command = project.command(&format!("cuport fpga {line}"));
    command.env("PATH", format!("bin:{}", std::env::var("PATH").unwrap()));
    command
}

#[test]
fn each_step_has_its_command_line() {
    let project = with_aoc();
    let steps = [
        ("", "app.cl|-march=emulator|-o|app.emulator.aocx|"),
        ("--report --board a10gx", "app.cl|-rtl|-report|-board=a10gx|"),
        ("--board a10gx", "app.cl|-board=a10gx|-o|app.aocx|"),
        (
            "--board 'a b; $c' --banks --aoc-flag -seed=2",
            "app.cl|-board=a b; $c|-no-interleaving=default|-seed=2|-o|app.aocx|",
        ),
        ("--names altera --report --board de5", "app.cl|-c|--report|--board|de5|"),
        (
            "--names altera --board de5 --banks",
            "app.cl|--board|de5|--no-interleaving|default|-o|app.aocx|",
        ),
    ];
    for (flags, expected) in steps {
        succeeds(&mut bundling(&project, &format!("app {flags}")));
        assert_eq!(project.read("log").lines().last(), Some(expected));
    }
}

#[test]
fn the_printed_command_is_the_one_that_would_run() {
    let project = with_aoc();
    let out = project.ok("cuport fpga app -o 'my bundle' --board 'a b; $c'");
    project
        .write("printed.sh", out.split_once("aoc is not on PATH. Where it is, run:\n").unwrap().1);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    succeeds(project.command("sh -e printed.sh").env("PATH", path));
    assert_eq!(project.read("log"), "app.cl|-board=a b; $c|-o|app.aocx|\n");
}

#[test]
fn a_boards_binary_is_neither_compiled_twice_nor_lost() {
    let project = with_aoc();
    succeeds(&mut bundling(&project, "app.cu --board b"));
    let first = project.read("app.fpga/app.aocx");

    let edited = MIRROR.replace("tile", "kept").replace("{0, 1, 2, 3}", "{7}");
    project.write("app.cu", format!("// A remark.\n\n{edited}"));
    holds(&succeeds(&mut bundling(&project, "app.cu --board b")).0, &["app.aocx is up to date"]);
    assert_eq!(project.read("log").lines().count(), 1);

    project.write("app.cu", MIRROR.replace("2 * x", "3 * x"));
    holds(
        &fails(bundling(&project, "app.cu --board b").env("AOC_FAILS", "1")),
        &["previous-1", "aoc failed"],
    );
    assert!(!project.path("app.fpga/app.aocx").exists());
    assert_eq!(project.read("app.fpga/previous-1/app.aocx"), first);
    assert_eq!(project.read("app.fpga/previous-1/app.cl"), first);
}

#[test]
fn no_file_is_called_kernel_cl_and_none_of_the_users_is_replaced() {
    let project = Project::new(&[("kernel.cu", MIRROR), ("out/fpga_kernel.cl", "mine")]);
    holds(
        &project.fails("cuport fpga kernel.cu --report -o out"),
        &["fpga_kernel.cl is not cuport's"],
    );
    assert_eq!(project.read("out/fpga_kernel.cl"), "mine");
    holds(&project.ok("cuport fpga kernel.cu --report"), &["aoc fpga_kernel.cl -rtl -report"]);
}
