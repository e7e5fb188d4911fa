//! Names that Rust accepts, and that are the source's wherever they can be.

use std::collections::{HashMap, HashSet};

use crate::tree::{Function, Header, Kind, Op, Stmt, VarId};

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
    self Self static struct super trait true try type typeof unsafe unsized use virtual where while yield \
    Ok Err Some None SharedLen WARP_SIZE";
/// What the output, or the macros of cuport, need at the top of the module.
const ITEMS: &str = "cuport std core size_of Atomic DeviceStruct bool f16 f32 f64 i8 i16 i32 i64 u8 u16 u32 \
    u64 usize Number cell device grid packer room stream target bytes name";

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// A name that is not taken.
pub fn free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if stem.is_empty() {
        stem = "Unnamed".into();
    }
    if is_among(KEYWORDS, &stem) {
        stem.push('_');
    }
    let numbered = (2..).map(|number| format!("{}_{number}", stem.trim_end_matches('_')));
    [stem.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or(stem)
}

/// With the capitals at its start in lower case.
pub fn uncapitalised(name: &str) -> String {
    let rest = name.trim_start_matches(char::is_uppercase);
    name[..name.len() - rest.len()].to_lowercase() + rest
}

/// The names at the top of a module, or in an `impl`.
#[derive(Default)]
pub struct Items(pub HashSet<String>);

impl Items {
    pub fn claim(&mut self, name: &str) -> String {
        let name = if is_among(ITEMS, name) { format!("{name}_") } else { name.to_owned() };
        let name = free(&name, |name| self.0.contains(name));
        self.0.insert(name.clone());
        name
    }
}

/// A name for each variable. Two share one only if the first is not used once the second is declared.
pub fn variables(function: &Function, is_item: impl Fn(&str) -> bool) -> HashMap<VarId, String> {
    let mut uses = function.params.clone();
    in_order(&function.body, &mut uses);
    let mut spans: HashMap<VarId, (usize, usize)> = HashMap::new();
    for (position, &id) in uses.iter().enumerate() {
        spans.entry(id).or_insert((position, position)).1 =
            position.max(function.params.len() - usize::from(position < function.params.len()));
    }
    let mut order: Vec<_> = spans.keys().copied().collect();
    let is_added = |id: VarId| {
        function.variables[id].kind == Kind::Temporary || function.variables[id].global.is_some()
    };
    order.sort_by_key(|&id| (is_added(id), spans[&id]));

    let (mut names, mut taken) = (HashMap::new(), HashMap::<String, Vec<(usize, usize)>>::new());
    for id in order {
        let (variable, (first, last)) = (&function.variables[id], spans[&id]);
        let overlaps = |&(start, end): &(usize, usize)| start <= last && first <= end;
        let is_taken =
            |name: &str| is_item(name) || taken.get(name).is_some_and(|it| it.iter().any(overlaps));
        let is_unused =
            !crate::passes::is_read(&function.body, id) && !variable.name.starts_with('_');
        let name = match variable.kind {
            Kind::Receiver => "self".into(),
            _ if is_unused => free(&format!("_{}", variable.name), is_taken),
            _ => free(&variable.name, is_taken),
        };
        taken.entry(name.clone()).or_default().push((first, last));
        names.insert(id, name);
    }
    names
}

fn in_order(block: &[Stmt], uses: &mut Vec<VarId>) {
    for stmt in block {
        for expr in stmt.exprs() {
            expr.clone().rewrite(&mut |part| match part.op {
                Op::Var(id) | Op::Let(id) => uses.push(id),
                _ => {}
            });
        }
        if let Stmt::Loop(repeated) = stmt
            && let Header::For(counter) = &repeated.header
        {
            uses.push(counter.var);
        }
        stmt.blocks().into_iter().for_each(|inner| in_order(inner, uses));
    }
}

pub fn is_snake_case(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_uppercase()) && !name.trim_matches('_').contains("__")
}

pub fn is_camel_case(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('_')
}
