//! What source for an FPGA has of its own: attributes, loop hints, channels and packed arguments.

use std::cmp::Reverse;

use super::Emitter;
use super::code::Code;
use crate::fpga::{Interface, Launch, MAX_ARGUMENT_BYTES};
use crate::ir::{ChannelId, ChannelOp, Expr, Form, GlobalId, Pipelining, Scalar, Type};
use crate::program::{Argument, SHARED_ALIGN};
use crate::target::ChannelNames;

impl Emitter<'_> {
    fn vendor(&self) -> &'static str {
        if self.dialect.fpga() == Some(ChannelNames::Altera) { "altera" } else { "intel" }
    }

    /// The declarations of all channels.
    pub fn channels(&self) -> String {
        let mut text = String::new();
        for (channel, name) in self.module.channels.iter().zip(&self.channel_names) {
            if text.is_empty() {
                text = format!("#pragma OPENCL EXTENSION cl_{}_channels : enable\n", self.vendor());
            }
            let (declaration, depth) = (self.declare_stored(&channel.item, name), channel.depth);
            text += &format!("channel {declaration} __attribute__((depth({depth})));\n");
        }
        text
    }

    pub fn channel(&mut self, op: ChannelOp, id: ChannelId, args: &[Expr]) -> Code {
        let (name, vendor) = (self.channel_names[id.0].clone(), self.vendor());
        let function = match op {
            ChannelOp::Read => "read_channel",
            ChannelOp::Write => "write_channel",
            ChannelOp::TryWrite => "write_channel_nb",
            ChannelOp::Poll => {
                let token = self.type_name(&self.module.channels[id.0].item);
                let template = format!(
                    "$FN uchar $NAME(void) {{
    bool found;
    const {token} cuport_token = read_channel_nb_{vendor}({name}, &found);
    return found ? cuport_token.kind : 0;
}}"
                );
                return Code::atom(
                    self.helper(&format!("poll_{name}"), Scalar::U8, &template) + "()",
                );
            }
        };
        let item: Vec<String> = args.iter().map(|item| self.expr(item).to_string()).collect();
        Code::call(&format!("{function}_{vendor}"), [name].into_iter().chain(item))
    }

    pub fn pipelining(&mut self, Pipelining { interval, is_independent }: Pipelining) {
        interval.into_iter().for_each(|cycles| self.line(format!("#pragma ii {cycles}")));
        if is_independent {
            self.line("#pragma ivdep".to_owned());
        }
    }

    /// The lines that precede the current kernel.
    pub fn hardware_attributes(&self) -> String {
        let hardware = self.current.entry.hardware;
        let mut all = Vec::new();
        match (hardware.form, hardware.block) {
            (Form::Grid, Some([x, y, z])) => {
                all.push(format!("reqd_work_group_size({x}, {y}, {z})"))
            }
            (Form::Grid, None) => all.extend(
                hardware.max_threads.map(|most| format!("max_work_group_size({most}, 1, 1)")),
            ),
            _ => all.push("max_global_work_dim(0)".to_owned()),
        }
        all.extend((hardware.form == Form::Autorun).then(|| "autorun".to_owned()));
        all.extend(hardware.simd.map(|lanes| format!("num_simd_work_items({lanes})")));
        all.extend(hardware.compute_units.map(|units| format!("num_compute_units({units})")));
        all.iter().map(|attribute| format!("__attribute__(({attribute}))\n")).collect()
    }

    /// What precedes a parameter in local memory.
    pub fn local_size_attribute(&self) -> String {
        let bytes = self.dialect.fpga().and(self.current.entry.hardware.shared_bytes);
        bytes.map(|bytes| format!("__attribute__((local_mem_size({bytes}))) ")).unwrap_or_default()
    }

    /// What follows the declaration of a shared array.
    pub fn bank_attribute(&self, id: GlobalId) -> String {
        let array = &self.module.globals[id.0];
        let width = array.ty.element().map_or(1, Type::size).next_power_of_two();
        let attribute = |banks| format!(" __attribute__((numbanks({banks}), bankwidth({width})))");
        self.dialect.fpga().and(array.banks).map(attribute).unwrap_or_default()
    }

    /// A type of the size and the alignment that an argument has.
    pub fn argument_type(&self, argument: Argument) -> Type {
        let kernel = &self.module.functions[self.current.at];
        match argument {
            Argument::Value(at) => kernel.locals[kernel.params[at].0].ty.clone(),
            Argument::Tag | Argument::BlockDim(_) | Argument::GridDim(_) => Scalar::U32.into(),
            _ => Scalar::U64.into(),
        }
    }

    /// Where each of some arguments starts when they lie in a row, and where the row ends.
    fn lay_out(&self, arguments: &[Argument]) -> (Vec<u64>, u64) {
        let mut end = 0u64;
        let start = |&argument: &Argument| {
            let ty = self.argument_type(argument);
            end = end.next_multiple_of(ty.align()) + ty.size();
            end - ty.size()
        };
        (arguments.iter().map(start).collect(), end)
    }

    /// The arguments that stay in the signature if these do not.
    fn unpacked(&self, packed: &[Argument]) -> Vec<Argument> {
        let mut arguments = self.arguments();
        arguments.retain(|argument| !packed.contains(argument));
        arguments.extend((!packed.is_empty()).then_some(Argument::Packed));
        arguments
    }

    /// The values and offsets that go into a buffer, largest first, until the rest fit an FPGA.
    pub fn packed(&self) -> Vec<(Argument, u64)> {
        if self.dialect.fpga().is_none() {
            return Vec::new();
        }
        let mut packed = self.arguments();
        packed.retain(|argument| matches!(argument, Argument::Value(_) | Argument::Offset(_)));
        packed.sort_by_key(|&argument| Reverse(self.argument_type(argument).size()));
        let fits =
            |&count: &usize| self.lay_out(&self.unpacked(&packed[..count])).1 <= MAX_ARGUMENT_BYTES;
        let count = (0..packed.len()).find(fits).unwrap_or(packed.len());
        packed[..count].iter().copied().zip(self.lay_out(&packed).0).collect()
    }

    /// How the current kernel is launched.
    pub fn interface(&self) -> Interface {
        let (hardware, packed) = (self.current.entry.hardware, self.packed());
        let moved: Vec<Argument> = packed.iter().map(|&(argument, _)| argument).collect();
        let arguments = self.unpacked(&moved);
        let arrays = self.contexts[self.current.at].shared.iter();
        let bytes =
            |id: &GlobalId| self.module.globals[id.0].ty.size().next_multiple_of(SHARED_ALIGN);
        Interface {
            entry: self.function_names[self.current.at].clone(),
            launch: match hardware.form {
                Form::Grid if hardware.block.is_none() && hardware.max_threads.is_some() => {
                    Launch::FlatGrid
                }
                Form::Grid => Launch::Grid,
                Form::Serial => Launch::Serial,
                Form::Single => Launch::Single,
                Form::Autorun => Launch::Autorun,
            },
            block: hardware.block,
            max_threads: hardware.max_threads,
            argument_bytes: self.lay_out(&arguments).1,
            arguments,
            packed,
            static_shared_bytes: arrays.map(bytes).sum::<u64>() + self.scratch_bytes(),
            dynamic_shared_bytes: hardware.shared_bytes,
        }
    }
}
