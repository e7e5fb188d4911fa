//! PTX that has no translation, but that NVIDIA's GPUs can be given as it is.

/// Instructions that touch only their operands.
const INSTRUCTIONS: &[&str] = &[
    "match",
    "mma",
    "movmatrix",
    "redux",
    "vabsdiff",
    "vabsdiff2",
    "vabsdiff4",
    "vadd",
    "vadd2",
    "vadd4",
    "vavrg2",
    "vavrg4",
    "vmad",
    "vmax",
    "vmax2",
    "vmax4",
    "vmin",
    "vmin2",
    "vmin4",
    "vset",
    "vset2",
    "vset4",
    "vshl",
    "vshr",
    "vsub",
    "vsub2",
    "vsub4",
];
/// Directed roundings, and the formats of tensor cores.
const MODIFIERS: &[&str] = &["rz", "rm", "rp", "rna", "tf32", "e4m3x2", "e5m2x2"];
const REGISTERS: &[&str] = &["%clock", "%clock64", "%globaltimer", "%smid", "%nsmid", "%nwarpid"];

/// What the hardware is needed for, if a statement is one such instruction on its own operands.
/// Anything more could share registers or memory with the code around it, which is rewritten.
pub fn hardware_only(text: &str) -> Option<String> {
    let text = text.replace("$(", "{").replace("$)", "}");
    let text = text.trim();
    let text = text.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(text);
    let (opcode, operands) = text.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    let separates = |c: char| c.is_whitespace() || "{},-".contains(c);
    let mut operands = operands.split(separates).filter(|word| !word.is_empty());
    let is_plain = |word: &str| {
        word.starts_with(|c: char| c == '$' || c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '$' || c == '.')
    };
    if !operands.clone().all(|word| is_plain(word) || REGISTERS.contains(&word)) {
        return None;
    }
    let mut parts = opcode.split('.');
    let is_special =
        INSTRUCTIONS.contains(&parts.next()?) || parts.any(|it| MODIFIERS.contains(&it));
    let register = operands.find(|word| REGISTERS.contains(word));
    register.or(is_special.then_some(opcode)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::hardware_only;

    #[test]
    fn only_a_lone_instruction_on_its_operands_passes() {
        for (text, needs) in [
            ("mov.u32 $0, %smid;", Some("%smid")),
            (" { mov.u64 $0, %globaltimer; }\n", Some("%globaltimer")),
            ("add.rz.f32 $0, $1, 0f3F800000;", Some("add.rz.f32")),
            ("mma.sync.f32 {$0,$1}, {$2}, $($3$);", Some("mma.sync.f32")),
            ("add.rn.f32 $0, $1, $2;", None),
            ("add.rz.f32 t, $1, $2;", None),
            ("mov.u32 $0, %smid; st.u32 [$1], $0;", None),
            ("redux.sync.add.s32 $0, [$1], -1;", None),
            ("", None),
        ] {
            assert_eq!(hardware_only(text).as_deref(), needs, "{text}");
        }
    }
}
