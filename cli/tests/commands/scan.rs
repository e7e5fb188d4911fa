//! `cuport scan`.

use serde_json::{Value, json};

use crate::project::{Project, holds, succeeds};

fn project() -> Project {
    Project::new(&[
        ("app/Makefile", ""),
        (
            "app/main.cu",
            "#include \"util/add.h\"\n#include \"part.cu\"\n__global__ void k(int *p) { *p = add(1); }",
        ),
        ("app/part.cu", "__global__ void part(int *p) { *p = ONE; }"),
        ("app/add.cu", "__device__ int add(int x) { return x + 1; }"),
        ("app/plain.c", "not CUDA, and not read"),
        ("common/util/add.h", "#define ONE 1\n__device__ int add(int);"),
        ("conv/host.cpp", "\n#include <cufft.h>\ncufftHandle plan;"),
        (
            "conv/sort.cu",
            "#include <cufft.h>\n#include <thrust/mr/new.h>\nvoid f() { cudaMadeUp(); }",
        ),
        (
            "deep.cu",
            "__device__ int f(int n) {\n return n < 2 ? n : f(n - 1) + f(n - 2); }\n__global__ void k(int *p) { *p = f(*p); }",
        ),
    ])
}

#[test]
fn it_lists_each_file_and_ranks_the_blockers() {
    let (text, progress) = succeeds(&mut project().command("cuport scan ."));
    holds(&progress, &["[1/5] "]);
    insta::assert_snapshot!("scan", text);
}

#[test]
fn json_has_the_same() {
    let document: Value = serde_json::from_str(&project().ok("cuport scan --json conv")).unwrap();
    let (file, first) = (&document["files"][0], &document["blockers"][0]);
    assert_eq!(
        [&file["path"], &file["ports"], &file["blockers"][0]["line"]],
        [&json!("host.cpp"), &json!(false), &json!(2)]
    );
    assert_eq!(
        [&first["code"], &first["title"], &first["files"]],
        [&json!("C001"), &json!("cuFFT"), &json!(2)]
    );
}

#[test]
fn it_takes_one_file_and_flags() {
    let project = project();
    holds(&project.ok("cuport scan app/part.cu"), &["blocked  part.cu", "part.cu:1: ", "'ONE'"]);
    holds(&project.ok("cuport scan app/part.cu -- -DONE=1"), &["ports    part.cu, 1 kernel"]);
    holds(&project.fails("cuport scan common"), &["no CUDA source in common"]);
    holds(&project.fails("cuport scan nowhere"), &["cannot read nowhere"]);
}

/// Its files port only with the flags of its build.
fn built() -> Project {
    let project = Project::new(&[
        ("src/main.cu", "#include <term.h>\n__global__ void k(int *p) { *p = term(SIZE); }"),
        ("lib/term.cpp", "#include <term.h>\n__device__ int term(int n) { return n; }"),
        ("lib/Makefile", ""),
        ("src/host.cpp", "#include <term.h>\nstatic_assert(sizeof(NAME) == 4);"),
        ("src/plain.c", "not CUDA, and not read"),
        ("src/spare.cu", "__global__ void spare() {}"),
        ("src/term.h", "#error the nearest is not the build's"),
        ("far away/term.h", "#include <cuda_runtime.h>\n__device__ int term(int);"),
        ("build/flags.rsp", "-I\"../far away\"\r\n"),
        ("build/CMakeFiles/Id.cu", "#error not the project's"),
        ("build/evil", "#!/bin/sh\ntouch \"$0.ran\""),
    ]);
    project.ok("chmod +x build/evil");
    let evil = project.path("build/evil");
    let entries = json!([
        {"directory": project.path("build"), "file": "../src/main.cu",
         "command": "nvcc --options-file flags.rsp -ccbin ./evil -DSIZE=1 -dc ../src/main.cu"},
        {"directory": ".", "file": "../src/main.cu", "output": "other.o",
         "command": "nvcc --options-file flags.rsp -DSIZE=none -dc ../src/main.cu"},
        {"directory": ".", "file": "../lib/term.cpp",
         "arguments": ["clang++", "-x", "cuda", "-fgpu-rdc", "@flags.rsp", "-fplugin=./evil"]},
        {"directory": "..", "file": "src/host.cpp",
         "arguments": [evil, "-I", "far away", "-DNAME=\"a,b\"", "-wrapper", evil]},
        {"directory": "..", "file": "src/plain.c", "command": "$(build/evil) -c src/plain.c"},
        {"directory": "..", "file": "generated.cu", "command": "nvcc -c generated.cu"},
    ]);
    project.write("build/compile_commands.json", format!("\u{feff}{entries}"));
    project
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let project = built();
    let (text, notes) = succeeds(&mut project.command("cuport scan ."));
    holds(&notes, &["missing: 1", "generated.cu", "build/compile_commands.json"]);
    let lines = [
        "ports    lib/term.cpp\n",
        "ports    src/host.cpp\n",
        "ports    src/main.cu, 1 kernel, with -DSIZE=1\n",
        "blocked  src/main.cu, with -DSIZE=none\n",
        "ports    src/spare.cu",
        "4 of 5 files",
    ];
    holds(&text, &lines);

    // Named, it is the whole list.
    let text = project.ok("cuport scan build/compile_commands.json --json -- -Dnone=0");
    let files = &serde_json::from_str::<Value>(&text).unwrap()["files"];
    assert_eq!(files.as_array().unwrap().len(), 4);
    assert_eq!(files[3]["flags"], json!(["-Ifar away", "-DSIZE=none", "-rdc=true"]));
    assert_eq!(files[3]["ports"], true);
    assert!(!project.path("build/evil.ran").exists());
}

#[test]
fn a_damaged_database_is_refused_with_its_place() {
    let project = Project::new(&[("a.cu", ""), ("loop.rsp", "@loop.rsp")]);
    let entry = |rest: &str| format!(r#"[{{"directory": ".", "file": "a.cu"{rest}}}]"#);
    let cases = [
        (String::new(), "EOF while parsing"),
        ("[{\"directory\": \".\",\n\"file\": 3}]".into(), "line 2"),
        ("[".repeat(1 << 20), "line 1"),
        (entry(&format!(", \"other\": {}", "[".repeat(1 << 20))), "line 1"),
        (entry(""), "entry 1, for"),
        (entry(r#", "arguments": []"#), "is empty"),
        (entry(r#", "command": "nvcc \"a.cu""#), "a quote is not closed"),
        (entry(r#", "command": "g++ @loop.rsp""#), "name itself"),
        (entry(r#", "command": "g++ @/dev/zero""#), "not a plain file"),
        (entry(r#", "command": "nvcc -optf gone.rsp""#), "gone.rsp"),
    ];
    for (text, cause) in cases {
        project.write("compile_commands.json", text);
        holds(&project.fails("cuport scan . --html out.html"), &["compile_commands.json", cause]);
    }
    project.ok("truncate -s 300M compile_commands.json");
    holds(&project.fails("cuport scan compile_commands.json"), &["limit of 256 MiB"]);
    assert!(!project.path("out.html").exists());
}

#[test]
fn the_page_sets_each_kernel_beside_its_opencl_and_keeps_text_as_text() {
    let main = "__device__ int add(int);\n// </pre><script>alert(1)</script> & \u{202e}\n\
        template <int N>\n__global__ void good(int *p) { *p = add(N); }\nauto *kept = good<7>;\n\
        int not_shown;";
    let deep = "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n\
        __global__ void bad(int *p) { *p = f(*p); }\n__global__ void fine(int *p) { *p = 1; }";
    let cut = "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }";
    let project = Project::new(&[
        ("<img src=x>/\"main'.cu", main),
        ("add.cu", "__device__ int add(int x) { return x + 1; }"),
        ("deep.cu", deep),
        ("launch.cu", cut),
    ]);
    holds(&project.ok("cuport scan . --html report.html"), &["Ports: 2 of 4 files."]);
    let page = project.read("report.html");
    let parts = [
        "<b>2</b> of 4 files port",
        "Recursion",
        "Rewrite it as a loop",
        "deep.cu:1",
        "<mark>__device__ int f(int n) { return n &lt; 2",
        "&lt;img src=x&gt;/&quot;main&#39;.cu",
        "good&lt;7&gt;",
        "&lt;/pre&gt;&lt;script&gt;alert(1)&lt;/script&gt; &amp; \u{fffd}\ntemplate &lt;int N&gt;\n",
        "__device__ int add(int x)",
        "kernel void good",
        "<code>bad</code><small>not translated",
        "kernel void fine",
        "<code>parent</code><small>not translated",
    ];
    holds(&page, &parts);
    for absent in ["<img", "<script>alert", "not_shown", "://", "url(", "<link"] {
        assert!(!page.contains(absent), "{absent}");
    }

    holds(&project.fails("cuport scan --html add.cu deep.cu"), &["add.cu exists and is not a web"]);
    holds(&project.fails("cuport scan . --html no/report.html"), &["cannot write no/report.html"]);
    project.fails("cuport scan nowhere --html report.html");
    assert_eq!(project.read("report.html"), page);
}
