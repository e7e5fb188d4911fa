//! Running the FPGA's compiler on a bundle.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use cuport::__raw::{Seal, compile_ahead};
use cuport::{Device, DeviceKind};

use super::flags::Names;
use super::folder::Folder;
use crate::os;

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compile {
    /// Compile for the emulator, which takes seconds. This is the default
    #[arg(long, conflicts_with_all = ["board", "report"])]
    emulator: bool,
    /// Compile for this board, which takes hours
    #[arg(long, value_name = "NAME")]
    board: Option<String>,
    /// Stop at aoc's report on area and pipelining, which takes minutes
    #[arg(long)]
    report: bool,
    /// Give each bank of the board's memory its own addresses, for zeros_in_bank
    #[arg(long)]
    pub banks: bool,
    /// A further argument for aoc
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    aoc_flag: Vec<String>,
}

impl Compile {
    /// Whether the binary is for a board, unless none is made.
    fn product(&self) -> Option<bool> {
        (!self.report).then_some(self.board.is_some())
    }

    fn arguments(&self, folder: &Folder, names: Names) -> Vec<String> {
        let option = |name: &str, value: &str| match names {
            Names::Intel => vec![format!("-{name}={value}")],
            Names::Altera => vec![format!("--{name}"), value.to_owned()],
        };
        let step: &[&str] = match (self.product(), names) {
            (None, Names::Intel) => &["-rtl", "-report"],
            (None, Names::Altera) => &["-c", "--report"],
            (Some(false), _) => &["-march=emulator"],
            (Some(true), _) => &[],
        };
        let mut all = vec![folder.manifest.source_file()];
        all.extend(step.iter().map(|&word| word.to_owned()));
        all.extend(self.board.iter().flat_map(|board| option("board", board)));
        all.extend(self.banks.then(|| option("no-interleaving", "default")).into_iter().flatten());
        all.extend_from_slice(&self.aoc_flag);
        if let Some(is_board) = self.product() {
            all.extend(["-o".to_owned(), folder.manifest.binary_file(is_board)]);
        }
        all
    }

    pub fn run(&self, out: &mut impl Write, folder: &Folder, names: Names) -> Result<()> {
        let (arguments, product) = (self.arguments(folder, names), self.product());
        if let Some(is_board) = product.filter(|&it| folder.is_compiled(it, &arguments)) {
            return Ok(writeln!(out, "{} is up to date.", folder.binary(is_board).display())?);
        }
        let place = std::path::Path::new(".").join(&folder.path);
        let words = arguments.iter().map(|word| quoted(word)).collect::<Result<Vec<_>>>()?;
        let line = format!("cd {} && aoc {}", quoted(&place.to_string_lossy())?, words.join(" "));
        let Some(aoc) = os::find_program("aoc") else {
            writeln!(out, "aoc is not on PATH. Where it is, run:\n  {line}")?;
            return if product == Some(false) { emulate(out, folder, &arguments) } else { Ok(()) };
        };

        writeln!(out, "{line}")?;
        if product == Some(true) {
            folder.retire()?;
        }
        let clear = |is_board| {
            let binary = folder.binary(is_board);
            [Seal::path(&binary), binary].iter().for_each(|file| os::remove_output(file));
        };
        product.into_iter().for_each(clear);
        let status =
            Command::new(std::path::absolute(aoc)?).args(&arguments).current_dir(&place).status();
        let status = status.context("cannot start aoc")?;
        product.filter(|_| !status.success()).into_iter().for_each(clear);
        ensure!(status.success(), "aoc failed ({status}); its log is in {}", folder.path.display());
        product.map_or(Ok(()), |is_board| folder.seal(is_board, &arguments))
    }
}

/// A word for a shell. After the command's name, `=` needs no quotes.
fn quoted(word: &str) -> Result<String> {
    let plain = word.replace('=', "_");
    Ok(if shlex::try_quote(&plain)? == plain {
        word.into()
    } else {
        shlex::try_quote(word)?.into()
    })
}

/// Has the emulator's own driver compile, if that is installed.
fn emulate(out: &mut impl Write, folder: &Folder, arguments: &[String]) -> Result<()> {
    let mut devices = Device::list().devices.into_iter();
    let Some(emulator) = devices.find(|it| it.fpga && it.kind == DeviceKind::Emulator) else {
        return Ok(());
    };
    let name = folder.manifest.source_file();
    let source = std::fs::read_to_string(folder.path.join(&name))?;
    let binary = compile_ahead(&Device::open(&emulator.selector)?, &name, &source)?;
    let path = folder.binary(false);
    os::write_whole(&path, &binary.context("the emulator gave no binary")?, os::READABLE)?;
    folder.seal(false, arguments)?;
    Ok(writeln!(out, "The emulator's driver has compiled {} in its place.", path.display())?)
}
