//! Reading a whole module.

use std::collections::HashMap;
use std::sync::Arc;

use super::cursor::{Cursor, Parsed};
use super::operand::Reader;
use super::{Function, Global, Metadata, Module, Parameter, body};

pub fn parse(text: &Arc<str>) -> Parsed<Module> {
    let (mut module, mut reader) = (Module::default(), Reader::default());
    let (mut nodes, mut groups) = (HashMap::new(), HashMap::new());
    let (mut globals, mut functions, mut annotations) = (Vec::new(), Vec::new(), "");
    let mut rest: &str = text;
    while !rest.is_empty() {
        let end = if rest.starts_with("define ") { "\n}" } else { "\n" };
        let (item, start);
        start = text.len() - rest.len();
        (item, rest) = rest.split_once(end).unwrap_or((rest, ""));
        let mut cursor = Cursor(item);
        if cursor.eat("!nvvm.annotations = !{") {
            annotations = cursor.0;
        } else if cursor.eat("!") {
            if let (Ok(id), true) = (cursor.number::<u32>(), cursor.eat("= ")) {
                nodes.insert(id, start + item.len() - cursor.0.len()..start + item.len());
            }
        } else if cursor.eat("%") {
            let name = cursor.name()?;
            cursor.expect("= type")?;
            reader.definitions.insert(name, cursor.0);
        } else if cursor.eat("@") {
            globals.push(cursor);
        } else if cursor.eat("define ") {
            functions.push(cursor);
        } else if cursor.eat("attributes #") {
            groups.insert(cursor.number::<u32>()?, cursor.0);
        } else if cursor.eat("source_filename =") {
            module.source_file = cursor.string()?;
        }
    }
    module.metadata = Metadata::new(text.clone(), nodes);

    for mut cursor in globals {
        let name = cursor.name()?;
        if !name.starts_with("llvm.") {
            let global = global(&mut reader, cursor, &module.metadata)?;
            module.globals.extend(global.map(|global| (name.into(), global)));
        }
    }
    for cursor in functions {
        let function = function(&mut reader, cursor, &groups)?;
        module.function_named.insert(function.name.clone(), module.functions.len());
        module.functions.push(function);
    }
    for id in annotations.split([',', '}']).filter_map(|id| id.trim().get(1..)?.parse().ok()) {
        annotate(&mut module, id);
    }
    Ok(module)
}

fn is_internal(words: &[&str]) -> bool {
    words.contains(&"internal") || words.contains(&"private")
}

fn global<'a>(
    reader: &mut Reader<'a>,
    mut cursor: Cursor<'a>,
    metadata: &Metadata,
) -> Parsed<Option<Global>> {
    cursor.expect("=")?;
    let attributes = reader.attributes(&mut cursor)?;
    if attributes.has("alias") {
        return Ok(None);
    }
    let ty = reader.ty(&mut cursor)?;
    let is_declared = attributes.has("external") || attributes.has("extern_weak");
    let initial = if is_declared { None } else { Some(reader.value(ty.clone(), &mut cursor)?) };
    let variable = cursor.trailing("!dbg !").and_then(|id| metadata.get(id)?.node("var"));
    // Later versions of clang call every `__constant__` variable a constant.
    let types = variable.as_ref().and_then(|variable| variable.node("type"));
    let is_const = std::iter::successors(types, |ty| ty.node("baseType"))
        .take_while(|ty| ty.text("tag") != "DW_TAG_pointer_type")
        .take(100)
        .any(|ty| ty.text("tag") == "DW_TAG_const_type");
    let has_values = initial.as_ref().is_some_and(|initial| initial.bits() != Some(0));
    Ok(Some(Global {
        space: attributes.space,
        is_internal: is_internal(&attributes.words),
        is_constant: attributes.has("constant")
            && (!attributes.has("externally_initialized") || is_const && has_values),
        initial,
        align: cursor.trailing("align ").unwrap_or(ty.align()),
        description: variable.map(|variable| variable.id),
        ty,
    }))
}

fn function<'a>(
    reader: &mut Reader<'a>,
    cursor: Cursor<'a>,
    groups: &HashMap<u32, &str>,
) -> Parsed<Function> {
    let (head, text) = cursor.0.split_once('\n').unwrap_or((cursor.0, ""));
    let mut cursor = Cursor(head);
    let attributes = reader.attributes(&mut cursor)?;
    let result = reader.ty(&mut cursor)?;
    cursor.expect("@")?;
    let name = cursor.name()?.into();
    cursor.expect("(")?;
    let mut parameters = cursor.list(")", |cursor| {
        if cursor.eat("...") {
            return Ok(None);
        }
        let (ty, attributes) = (reader.ty(cursor)?, reader.attributes(cursor)?);
        cursor.expect("%")?;
        reader.register(cursor)?;
        let (is_result, is_restricted) = (attributes.has("sret"), attributes.has("noalias"));
        Ok(Some(Parameter { ty, is_result, is_restricted, by_value: attributes.by_value }))
    })?;
    let group = cursor.trailing(" #").and_then(|id: u32| groups.get(&id));
    let bound = |key: &str| Cursor(group?).trailing(key);
    Ok(Function {
        name,
        is_internal: is_internal(&attributes.words),
        is_kernel: attributes.has("ptx_kernel"),
        result,
        parameters: parameters.drain(..).flatten().collect(),
        description: cursor.trailing("!dbg !"),
        max_threads: bound("\"nvvm.maxntid\"=\""),
        min_blocks: bound("\"nvvm.minctasm\"=\""),
        body: body::read(reader, text)?,
    })
}

/// Applies a node such as `!{ptr @name, !"kernel", i32 1}`.
fn annotate(module: &mut Module, id: u32) -> Option<()> {
    let items: Vec<&str> = module.metadata.get(id)?.items().collect();
    let name = Cursor(items.first()?.split_once('@')?.1).name().ok()?;
    let function = &mut module.functions[*module.function_named.get(name.as_str())?];
    for pair in items[1..].chunks_exact(2) {
        let value = Cursor(pair[1]).trailing("i32 ");
        match pair[0] {
            "!\"kernel\"" => function.is_kernel = true,
            "!\"maxntidx\"" => function.max_threads = value,
            "!\"minctasm\"" => function.min_blocks = value,
            _ => {}
        }
    }
    Some(())
}
