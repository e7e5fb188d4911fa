//! PTX that has no translation, but that NVIDIA's GPUs can be given as it is.

use super::parse::{Instruction, Item, Operand, items};

/// Instructions that touch only their operands.
const INSTRUCTIONS: &str = "match mma movmatrix redux vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 \
    vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub \
    vsub2 vsub4";
/// Directed roundings, and the formats of tensor cores.
const MODIFIERS: &str = "rz rm rp rna pack tf32 e4m3x2 e5m2x2";
const REGISTERS: &str = "%clock %clock64 %globaltimer %smid %nsmid %nwarpid";
/// Instructions that may take a 32-bit address of shared memory.
const ON_SHARED: &str = "ld st atom red ldmatrix stmatrix";
/// What depends on the code around the statement, which is rewritten.
const ENTANGLED: &str = "addc subc madc cc bra brx call ret exit trap brkpt cvta isspacep bulk";
const TO_SHARED: &str = "cvta.to.shared.u64";

/// A statement for NVIDIA's GPUs.
#[derive(Debug, PartialEq)]
pub struct Hardware {
    /// The instruction or the register that needs them.
    pub need: String,
    /// What they are given.
    pub text: String,
    pub touches_memory: bool,
    /// It reads global memory, so its address has to be the device's own.
    pub reads_global: bool,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether a statement needs the hardware, and uses only its operands, the registers that it
/// declares, and shared memory. An access through one of its `pointers` is left to be translated.
pub fn hardware_only(text: &str, has_pointers: bool) -> Option<Hardware> {
    let (mut need, mut declared) = (None, vec!["_".to_owned()]);
    let (mut touches_memory, mut reads_global) = (false, false);
    for item in items(text).ok()? {
        let instruction = match item {
            Item::Instruction(instruction) => instruction,
            Item::Registers(_, names) => {
                declared.extend(names);
                continue;
            }
            Item::Open | Item::Close => continue,
        };
        let Instruction { guard, opcode, name, operands, .. } = &instruction;
        let has = |list: &str| opcode.split(['.', ':']).any(|word| is_among(list, word));
        let is_copy = opcode.starts_with("cp.async.");
        let is_shared = is_among(ON_SHARED, name) && has("shared") && !has_pointers;
        let is_partial_barrier =
            is_among("bar barrier", name) && !has("warp red cluster") && operands.len() == 2;
        let converts = opcode == TO_SHARED && guard.is_none();
        let has_address = operands.iter().any(|it| matches!(it, Operand::Address(..)));
        if has(ENTANGLED) && !converts || has_address && !is_copy && !is_shared {
            return None;
        }
        let mut names = Vec::new();
        guard.iter().chain(operands).for_each(|operand| collect_names(operand, &mut names));
        names.retain(|name| !declared.contains(name));
        if !names.iter().all(|name| is_among(REGISTERS, name)) {
            return None;
        }
        let orders = is_copy || is_shared || is_partial_barrier;
        let is_special = orders || converts || is_among(INSTRUCTIONS, name) || has(MODIFIERS);
        need = need.or(names.pop()).or(is_special.then(|| opcode.clone()));
        touches_memory |= orders;
        reads_global |= is_copy && has_address;
    }
    let need = need?;
    // It becomes one line.
    let text = Vec::from_iter(text.lines().flat_map(|line| line.split("//").next())).join(" ");
    let text = text.split_inclusive(';').map(with_any_address).collect::<Option<String>>()?;
    Some(Hardware { need, text: format!("{{ {text} }}"), touches_memory, reads_global })
}

fn collect_names(operand: &Operand, names: &mut Vec<String>) {
    match operand {
        Operand::Name(name) => names.push(name.clone()),
        Operand::Not(inner) => collect_names(inner, names),
        Operand::Both(first, second) | Operand::Address(first, second) => {
            [first, second].into_iter().for_each(|inner| collect_names(inner, names))
        }
        Operand::Vector(all) => all.iter().for_each(|inner| collect_names(inner, names)),
        Operand::Numbered(_) | Operand::Integer(_) | Operand::Float(..) => {}
    }
}

/// Lets a conversion take what a pointer to shared memory is here: it may have a tag, and is generic
/// under CUDA but not under OpenCL.
fn with_any_address(statement: &str) -> Option<String> {
    let Some((before, operands)) = statement.split_once(TO_SHARED) else {
        return Some(statement.into());
    };
    let (to, from) = operands.trim_end_matches(';').split_once(',')?;
    Some(format!(
        "{before}{{ .reg .pred cuport_is_generic; and.b64 {to}, {from}, 0x1fffffffffffffff; \
         isspacep.shared cuport_is_generic, {to}; @cuport_is_generic {TO_SHARED} {to}, {to}; }}"
    ))
}

#[cfg(test)]
mod tests {
    use super::hardware_only;

    #[test]
    fn only_what_leaves_the_code_around_it_alone_passes() {
        for (text, needs) in [
            ("mov.u32 $0, %smid;", Some("%smid")),
            (" { mov.u64 $0, %globaltimer; }\n", Some("%globaltimer")),
            ("add.rz.f32 $0, $1, 0f3F800000;", Some("add.rz.f32")),
            ("mma.sync.f32 {$0,$1}, {$2}, $($3$);", Some("mma.sync.f32")),
            ("ld.shared.u32 $0, [$1+4];", Some("ld.shared.u32")),
            ("bar.sync 1, 64;", Some("bar.sync")),
            (
                "{.reg .pred p; setp.ne.b32 p, $0, 0; @p cp.async.ca.shared.global.L2::128B [$1], [$2], 4;}",
                Some("cp.async.ca.shared.global.L2::128B"),
            ),
            (
                "{.reg .u64 t; cvta.to.shared.u64 t, $1; cvt.u32.u64 $0, t;}",
                Some("cvta.to.shared.u64"),
            ),
            ("add.rn.f32 $0, $1, $2;", None),
            ("add.rz.f32 t, $1, $2;", None),
            ("bar.sync 0;", None),
            ("mov.u32 $0, %smid; st.u32 [$1], $0;", None),
            ("mov.u32 $0, %smid; add.cc.u32 $0, $0, 1;", None),
            ("cp.async.bulk.global.shared::cta.bulk_group [$0], [$1], 16;", None),
            ("redux.sync.add.s32 $0, [$1], -1;", None),
            ("", None),
        ] {
            assert_eq!(hardware_only(text, false).map(|it| it.need).as_deref(), needs, "{text}");
        }
        assert_eq!(hardware_only("ld.shared.u32 $0, [$1];", true), None);
    }
}
