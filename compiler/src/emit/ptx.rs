//! Inline PTX, each piece in a support function of its own.

use super::Emitter;
use super::code::{Code, list};
use super::types::member_name;
use crate::ir::{Expr, Ptx, Scalar, Type};

impl Emitter<'_> {
    pub fn ptx(&mut self, ptx: &Ptx, result: &Type, args: &[Expr]) -> Code {
        let outputs: Vec<String> = match result {
            Type::Void => Vec::new(),
            Type::Struct(record) => {
                let member = |at: usize| format!("result.{}", member_name(result, at));
                (0..record.fields.len()).map(member).collect()
            }
            _ => vec!["result".to_owned()],
        };
        let inputs: Vec<String> = (0..args.len()).map(|at| format!("in_{at}")).collect();
        let bound = |names: &[String], constraints: &[String]| {
            list(names.iter().zip(constraints).map(|(name, own)| format!("{own:?}({name})")))
        };
        let (written, read) = ptx.constraints.split_at(outputs.len());
        let text: String = ptx.text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
        let mut body = format!(
            "    asm{}({:?} : {} : {}{});\n",
            if ptx.has_effects { " volatile" } else { "" },
            text.trim(),
            bound(&outputs, written),
            bound(&inputs, read),
            if ptx.orders_memory { " : \"memory\"" } else { "" },
        );
        if *result != Type::Void {
            body = format!("    {};\n{body}    return result;\n", self.declare(result, "result"));
        }
        let parameters = args.iter().zip(&inputs).map(|(arg, name)| self.declare(&arg.ty, name));
        let parameters = if args.is_empty() { "void".to_owned() } else { list(parameters) };
        let template = format!("$FN {} $NAME({parameters}) {{\n{body}}}", self.type_name(result));

        let is_word = |c: char| c.is_ascii_alphanumeric();
        let words = text.split(|c| !is_word(c) && c != '.').find(|word| word.len() > 2);
        let stem = words.unwrap_or("asm").trim_matches('.').replace('.', "_");
        let count = self.ptx_names.len();
        let name = self.ptx_names.entry(template.clone()).or_insert(format!("{stem}_{count}"));
        let name = name.clone();
        let args: Vec<Code> = args.iter().map(|arg| self.converted(arg)).collect();
        Code::call(&self.helper(&name, Scalar::U32, &template), args)
    }
}
