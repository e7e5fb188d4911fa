//! Prints the tree as Rust.

mod code;
mod expr;
mod helpers;
mod items;
mod names;
mod stmt;
mod types;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::Omission;
use crate::source::At;
use crate::tree::{Function, Kind, Label, Module, Op, VarId};
use crate::visit;

/// Something at the top of the module, other than a function of the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    Alias(usize),
    Constant(usize),
    Struct(usize),
    Helper(&'static str),
}

struct Writer<'a> {
    module: &'a Module,
    functions: &'a [Function],
    function_names: HashMap<usize, String>,
    item_names: HashMap<Item, String>,
    taken: names::Items,
    /// The items that the text so far refers to.
    used: BTreeSet<Item>,
    scope: Scope<'a>,
}

/// The function that is being written.
#[derive(Default)]
struct Scope<'a> {
    function: Option<&'a Function>,
    variables: HashMap<VarId, String>,
    constants: BTreeMap<usize, String>,
    /// The loops and the labelled blocks around the statement.
    targets: Vec<stmt::Target<'a>>,
    labelled: Vec<Label>,
}

/// Writes the functions `roots`, and all that they need. `main` is the file's name and number.
pub fn module(
    module: &Module,
    functions: &[Function],
    roots: &[usize],
    main: (&str, usize),
    omissions: &[Omission],
) -> String {
    let mut writer = Writer {
        module,
        functions,
        function_names: HashMap::new(),
        item_names: HashMap::new(),
        taken: names::Items::default(),
        used: BTreeSet::new(),
        scope: Scope::default(),
    };
    let position = |at: At| (at.file == main.1, at);
    let mut reached = reached(functions, roots);
    reached.sort_by_key(|&id| position(functions[id].at));
    writer.name_all(&reached);

    let mut parts = Vec::new();
    let mut methods: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for id in reached {
        let text = writer.function(id);
        match functions[id].owner {
            Some(owner) => methods.entry(owner).or_default().push(text),
            None => parts.push(((2, position(functions[id].at)), text)),
        }
    }
    writer.used.extend(methods.keys().map(|&id| Item::Struct(id)));
    let mut written = BTreeSet::new();
    while let Some(&item) = writer.used.difference(&written).next() {
        written.insert(item);
        parts.push(match item {
            Item::Alias(id) => ((0, position(module.aliases[id].at)), writer.alias(id)),
            Item::Constant(id) => ((1, position(module.constants[id].at)), writer.constant(id)),
            Item::Struct(id) => {
                let methods = methods.remove(&id).unwrap_or_default();
                ((2, position(module.structs[id].at)), writer.structure(id, &methods))
            }
            Item::Helper(name) => {
                ((3, position(At::default())), helpers::source(name, &writer.item_names[&item]))
            }
        });
    }
    parts.sort_by_key(|(order, _)| *order);

    let mut text = heading(main.0, omissions);
    if !parts.is_empty() {
        text += "\nuse cuport::prelude::*;\n";
    }
    let mut last = None;
    for ((group, _), part) in parts {
        let own = Some(group).filter(|group| *group < 2 && part.lines().count() == 1);
        let is_listed = std::mem::replace(&mut last, own) == own && own.is_some();
        text += if is_listed { "" } else { "\n" };
        text += &part;
    }
    text
}

fn reached(functions: &[Function], roots: &[usize]) -> Vec<usize> {
    let mut reached: BTreeSet<_> = roots.iter().copied().collect();
    for id in (0..functions.len()).rev() {
        if reached.contains(&id) {
            visit::walk(&functions[id].body, &mut |expr| {
                if let Op::Call(callee) = expr.op {
                    reached.insert(callee);
                }
            });
        }
    }
    reached.into_iter().collect()
}

fn heading(main: &str, omissions: &[Omission]) -> String {
    let name = |path: &str| path.rsplit('/').next().unwrap_or(path).escape_debug().to_string();
    let mut text = format!(
        "// The kernels of {}. As under `nvcc -fmad=false`, floats fuse only where that is written.\n",
        name(main)
    );
    for Omission { name: function, causes, .. } in omissions {
        text += &format!("//\n// `{}` is not translated:\n", function.escape_debug());
        for cause in causes {
            let message = cause.message.replace(|c: char| !c.is_ascii_graphic(), " ");
            text += &format!("// - {}:{}: {message}\n", name(&cause.file), cause.line);
        }
    }
    text
}

impl Writer<'_> {
    /// Kernels choose first, as their names are what a host calls.
    fn name_all(&mut self, reached: &[usize]) {
        let (module, functions) = (self.module, self.functions);
        self.taken
            .0
            .extend(module.structs.iter().filter(|it| it.is_builtin).map(|it| it.name.clone()));
        let mut members: HashMap<usize, names::Items> = HashMap::new();
        let mut order = reached.to_vec();
        order.sort_by_key(|&id| !functions[id].is_kernel);
        for id in order {
            let Function { name, suffix, owner, .. } = &functions[id];
            let is_rival = |other: &Function| {
                (&other.name, other.owner) == (name, *owner) && other.suffix != *suffix
            };
            let is_overloaded =
                !suffix.is_empty() && reached.iter().any(|&other| is_rival(&functions[other]));
            let name = if is_overloaded { format!("{name}_{suffix}") } else { name.clone() };
            // `#[kernel]` takes a call of a capitalised path for a tuple struct.
            let first = functions[id].params.first().map(|&it| functions[id].variables[it].kind);
            let is_path = !functions[id].is_kernel && first != Some(Kind::Receiver);
            let name = if is_path { names::uncapitalised(&name) } else { name };
            let names = owner.map_or(&mut self.taken, |owner| members.entry(owner).or_default());
            self.function_names.insert(id, names.claim(&name));
        }
        for (id, own) in module.structs.iter().enumerate() {
            let name = if own.is_builtin { own.name.clone() } else { self.taken.claim(&own.name) };
            self.item_names.insert(Item::Struct(id), name);
        }
        let constants = module.constants.iter().enumerate().filter(|(_, it)| !it.is_local);
        let constants = constants.map(|(id, it)| (Item::Constant(id), &*it.name));
        let aliases =
            module.aliases.iter().enumerate().map(|(id, it)| (Item::Alias(id), &*it.name));
        for (item, name) in
            constants.chain(aliases).chain(helpers::names().map(|it| (Item::Helper(it), it)))
        {
            let is_in_way = matches!(item, Item::Constant(_)) && helpers::has_variable(name);
            let name = if is_in_way { name.to_uppercase() } else { name.to_owned() };
            self.item_names.insert(item, self.taken.claim(&name));
        }
    }

    /// The name of an item, which the output then has.
    fn item(&mut self, item: Item) -> String {
        if !matches!(item, Item::Struct(id) if self.module.structs[id].is_builtin) {
            self.used.insert(item);
        }
        self.item_names[&item].clone()
    }

    /// A function of the prelude, by its path if the user has taken its name.
    fn prelude(&self, name: &str) -> String {
        let is_hidden = self.taken.0.contains(name)
            || self
                .scope
                .variables
                .values()
                .chain(self.scope.constants.values())
                .any(|own| own == name);
        if is_hidden { format!("cuport::{name}") } else { name.into() }
    }
}

fn indented(text: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

/// Lines of a comment, each with a mark.
fn comment(mark: &str, lines: &[String]) -> String {
    // rustdoc would run what stands in a fence.
    let has_fence = lines.iter().any(|line| line.contains("```") || line.contains("~~~"));
    let mark = if has_fence { "//" } else { mark };
    lines.iter().map(|line| format!("{mark} {line}").trim_end().to_owned() + "\n").collect()
}
