//! nvcc's flags, and what each does here.

use super::options::Mode;

/// A flag, which is written `--long` or `-short`.
pub struct Flag {
    pub long: &'static str,
    pub short: &'static str,
    pub takes_value: bool,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Mode(Mode),
    /// `-dc`, `-dw`: compile, with or without `-rdc`.
    CompileDevice(bool),
    Relocatable,
    Output,
    OutputFolder,
    Language,
    Standard,
    Optimise,
    Architecture,
    GenerateCode,
    Include,
    SystemInclude,
    PreInclude,
    Define,
    Undefine,
    /// Defines this macro.
    Macro(&'static str),
    Library,
    LibraryPath,
    /// Passes this to the host compiler.
    Host(&'static str),
    HostOptions,
    HostCompiler,
    LinkerOptions,
    Shared,
    Runtime,
    FastMath,
    Fmad,
    DefaultStream,
    Machine,
    OptionsFile,
    /// `-M`, `-MM`, `-MD` and `-MMD`.
    Dependencies {
        only: bool,
        system: bool,
    },
    DependencyFile,
    DependencyTarget,
    PhonyTargets,
    Run,
    RunArguments,
    Forward,
    Verbose,
    /// It tunes NVIDIA's tools, and cannot change what a correct program means.
    Ignored,
    /// Why not, and what to do instead.
    Refused(&'static str),
}

const fn switch(long: &'static str, short: &'static str, effect: Effect) -> Flag {
    Flag { long, short, takes_value: false, effect }
}

const fn valued(long: &'static str, short: &'static str, effect: Effect) -> Flag {
    Flag { long, short, takes_value: true, effect }
}

const NVIDIA_CODE: Effect = Effect::Refused(
    "cuport writes no code for NVIDIA's loader; `cuport translate` writes the kernels as source",
);

#[rustfmt::skip]
pub const FLAGS: &[Flag] = {
    use Effect as E;
    &[
        switch("compile", "c", E::Mode(Mode::Compile)),
        switch("link", "link", E::Mode(Mode::Link)),
        switch("lib", "lib", E::Mode(Mode::Archive)),
        switch("device-link", "dlink", E::Mode(Mode::DeviceLink)),
        switch("preprocess", "E", E::Mode(Mode::Preprocess)),
        switch("help", "h", E::Mode(Mode::Help)),
        switch("version", "V", E::Mode(Mode::Version)),
        switch("list-gpu-arch", "arch-ls", E::Mode(Mode::List("compute"))),
        switch("list-gpu-code", "code-ls", E::Mode(Mode::List("sm"))),
        switch("device-c", "dc", E::CompileDevice(true)),
        switch("device-w", "dw", E::CompileDevice(false)),
        valued("relocatable-device-code", "rdc", E::Relocatable),
        valued("output-file", "o", E::Output),
        valued("output-directory", "odir", E::OutputFolder),
        valued("x", "x", E::Language),
        valued("std", "std", E::Standard),
        valued("optimize", "O", E::Optimise),
        valued("gpu-architecture", "arch", E::Architecture),
        valued("include-path", "I", E::Include),
        valued("system-include", "isystem", E::SystemInclude),
        valued("pre-include", "include", E::PreInclude),
        valued("define-macro", "D", E::Define),
        valued("undefine-macro", "U", E::Undefine),
        switch("expt-relaxed-constexpr", "expt-relaxed-constexpr", E::Macro("__CUDACC_RELAXED_CONSTEXPR__")),
        switch("extended-lambda", "extended-lambda", E::Macro("__CUDACC_EXTENDED_LAMBDA__")),
        switch("expt-extended-lambda", "expt-extended-lambda", E::Macro("__CUDACC_EXTENDED_LAMBDA__")),
        switch("device-debug", "G", E::Macro("__CUDACC_DEBUG__")),
        valued("library", "l", E::Library),
        valued("library-path", "L", E::LibraryPath),
        switch("debug", "g", E::Host("-g")),
        switch("profile", "pg", E::Host("-pg")),
        switch("disable-warnings", "w", E::Host("-w")),
        switch("no-exceptions", "noeh", E::Host("-fno-exceptions")),
        valued("compiler-options", "Xcompiler", E::HostOptions),
        valued("compiler-bindir", "ccbin", E::HostCompiler),
        valued("linker-options", "Xlinker", E::LinkerOptions),
        switch("shared", "shared", E::Shared),
        valued("cudart", "cudart", E::Runtime),
        switch("use_fast_math", "use_fast_math", E::FastMath),
        switch("use-fast-math", "use-fast-math", E::FastMath),
        valued("fmad", "fmad", E::Fmad),
        valued("default-stream", "default-stream", E::DefaultStream),
        valued("machine", "m", E::Machine),
        valued("options-file", "optf", E::OptionsFile),
        switch("generate-dependencies", "M", E::Dependencies { only: true, system: true }),
        switch("generate-nonsystem-dependencies", "MM", E::Dependencies { only: true, system: false }),
        switch("generate-dependencies-with-compile", "MD", E::Dependencies { only: false, system: true }),
        switch("generate-nonsystem-dependencies-with-compile", "MMD", E::Dependencies { only: false, system: false }),
        valued("dependency-output", "MF", E::DependencyFile),
        valued("dependency-target-name", "MT", E::DependencyTarget),
        switch("generate-dependency-targets", "MP", E::PhonyTargets),
        switch("run", "run", E::Run),
        valued("run-args", "run-args", E::RunArguments),
        switch("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", E::Forward),
        switch("forward-unknown-to-host-linker", "forward-unknown-to-host-linker", E::Forward),
        switch("forward-unknown-opts", "forward-unknown-opts", E::Forward),
        switch("verbose", "v", E::Verbose),

        valued("generate-code", "gencode", E::GenerateCode),
        valued("gpu-code", "code", E::Ignored),
        valued("ptxas-options", "Xptxas", E::Ignored),
        valued("nvlink-options", "Xnvlink", E::Ignored),
        valued("archive-options", "Xarchive", E::Ignored),
        valued("Xfatbin", "Xfatbin", E::Ignored),
        valued("Xcudafe", "Xcudafe", E::Ignored),
        valued("Xcicc", "Xcicc", E::Ignored),
        valued("opencc-options", "Xopencc", E::Ignored),
        valued("maxrregcount", "maxrregcount", E::Ignored),
        valued("ftz", "ftz", E::Ignored),
        valued("prec-div", "prec-div", E::Ignored),
        valued("prec-sqrt", "prec-sqrt", E::Ignored),
        valued("dopt", "dopt", E::Ignored),
        valued("threads", "t", E::Ignored),
        valued("split-compile", "split-compile", E::Ignored),
        valued("Werror", "Werror", E::Ignored),
        valued("diag-suppress", "diag-suppress", E::Ignored),
        valued("diag-warn", "diag-warn", E::Ignored),
        valued("diag-error", "diag-error", E::Ignored),
        valued("optimization-info", "opt-info", E::Ignored),
        valued("keep-dir", "keep-dir", E::Ignored),
        valued("cudadevrt", "cudadevrt", E::Ignored),
        valued("compress-mode", "compress-mode", E::Ignored),
        valued("host-compilation", "host-compilation", E::Ignored),
        valued("target-directory", "target-dir", E::Ignored),
        valued("libdevice-directory", "ldir", E::Ignored),
        valued("ftemplate-backtrace-limit", "ftemplate-backtrace-limit", E::Ignored),
        valued("static-global-template-stub", "static-global-template-stub", E::Ignored),
        valued("device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", E::Ignored),
        valued("time", "time", E::Ignored),
        switch("generate-line-info", "lineinfo", E::Ignored),
        switch("source-in-ptx", "src-in-ptx", E::Ignored),
        switch("resource-usage", "res-usage", E::Ignored),
        switch("restrict", "restrict", E::Ignored),
        switch("dlink-time-opt", "dlto", E::Ignored),
        switch("extra-device-vectorization", "extra-device-vectorization", E::Ignored),
        switch("extensible-whole-program", "ewp", E::Ignored),
        switch("no-device-link", "nodlink", E::Ignored),
        switch("no-compress", "no-compress", E::Ignored),
        switch("keep", "keep", E::Ignored),
        switch("save-temps", "save-temps", E::Ignored),
        switch("keep-device-functions", "keep-device-functions", E::Ignored),
        switch("objdir-as-tempdir", "objtemp", E::Ignored),
        switch("dont-use-profile", "noprof", E::Ignored),
        switch("use-local-env", "use-local-env", E::Ignored),
        switch("allow-unsupported-compiler", "allow-unsupported-compiler", E::Ignored),
        switch("display-error-number", "err-no", E::Ignored),
        switch("no-display-error-number", "no-err-no", E::Ignored),
        switch("no-host-device-initializer-list", "nohdinitlist", E::Ignored),
        switch("no-host-device-move-forward", "nohdmoveforward", E::Ignored),
        switch("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", E::Ignored),
        switch("Wno-deprecated-declarations", "Wno-deprecated-declarations", E::Host("-Wno-deprecated-declarations")),
        switch("Wreorder", "Wreorder", E::Host("-Wreorder")),
        switch("Wdefault-stream-launch", "Wdefault-stream-launch", E::Ignored),
        switch("Wmissing-launch-bounds", "Wmissing-launch-bounds", E::Ignored),
        switch("Wext-lambda-captures-this", "Wext-lambda-captures-this", E::Ignored),

        switch("ptx", "ptx", NVIDIA_CODE),
        switch("cubin", "cubin", NVIDIA_CODE),
        switch("fatbin", "fatbin", NVIDIA_CODE),
        switch("cuda", "cuda", NVIDIA_CODE),
        switch("ltoir", "ltoir", NVIDIA_CODE),
        switch("optix-ir", "optix-ir", NVIDIA_CODE),
        switch("device-emulation", "deviceemu", E::Refused("build as usual, and run with CUPORT_DEVICE=reference")),
        switch("dryrun", "dryrun", E::Refused("`-v` shows the commands as they run")),
        switch("clean-targets", "clean", E::Refused("cuport leaves no intermediate files")),
    ]
};

/// Finds the flag that an argument names, and any value that is joined to it.
pub fn find(argument: &str) -> Option<(&'static Flag, Option<&str>)> {
    let body = argument.strip_prefix('-')?;
    let bare = body.strip_prefix('-').unwrap_or(body);
    let (name, value) =
        bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
    if let Some(flag) = FLAGS.iter().find(|flag| flag.long == name || flag.short == name) {
        return Some((flag, value));
    }
    FLAGS.iter().find_map(|flag| {
        let value = body.strip_prefix(flag.short)?;
        let joins = match flag.short {
            "I" | "D" | "U" | "L" | "l" | "O" | "isystem" | "MF" | "MT" => true,
            "m" | "t" => value.bytes().all(|byte| byte.is_ascii_digit()),
            "x" => ["c", "c++", "cu"].contains(&value),
            _ => false,
        };
        joins.then_some((flag, Some(value)))
    })
}

/// The flags, under a word for how they are treated.
pub fn by_treatment() -> [(&'static str, Vec<&'static Flag>); 3] {
    let treatment = |flag: &Flag| match flag.effect {
        Effect::Ignored => "Ignored",
        Effect::Refused(_) => "Refused",
        _ => "Honoured",
    };
    ["Honoured", "Ignored", "Refused"]
        .map(|word| (word, FLAGS.iter().filter(|flag| treatment(flag) == word).collect()))
}
