//! Debug information. A node is read only when it is asked for, as most never are.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::cursor::Cursor;

#[derive(Debug, Default)]
pub struct Metadata {
    text: Arc<str>,
    nodes: HashMap<u32, Range<usize>>,
    /// The structs, classes and unions, by their names without template arguments.
    records: OnceLock<HashMap<String, Vec<u32>>>,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub id: u32,
    /// Such as `DIBasicType`. Empty for a list.
    pub kind: &'a str,
    /// Keys and the text of their values. A list has no keys.
    fields: Vec<(&'a str, &'a str)>,
    all: &'a Metadata,
}

impl Metadata {
    pub fn new(text: Arc<str>, nodes: HashMap<u32, Range<usize>>) -> Self {
        Self { text, nodes, records: OnceLock::new() }
    }

    pub fn get(&self, id: u32) -> Option<Node<'_>> {
        let mut cursor = Cursor(&self.text[self.nodes.get(&id)?.clone()]);
        cursor.eat_word("distinct");
        cursor.eat("!");
        let kind = cursor.word();
        let inside = cursor.0.trim_end().get(1..)?.strip_suffix([')', '}'])?;
        let (mut depth, mut is_quoted) = (0, false);
        let parts = inside.split(|c| {
            is_quoted ^= c == '"';
            depth += i32::from(!is_quoted) * (i32::from(c == '(') - i32::from(c == ')'));
            c == ',' && depth == 0 && !is_quoted
        });
        let fields = parts.map(str::trim).filter(|part| !part.is_empty());
        let fields = fields
            .map(|part| part.split_once(": ").filter(|_| !kind.is_empty()).unwrap_or(("", part)));
        Some(Node { id, kind, fields: fields.collect(), all: self })
    }

    /// The complete records with a name, or with a `typedef` of that name.
    pub fn records_named(&self, name: &str) -> &[u32] {
        let index = || {
            let mut records: HashMap<String, Vec<u32>> = HashMap::new();
            let is_candidate = |line: &str| {
                line.contains("DICompositeType(") && line.contains(" size: ")
                    || line.starts_with("!DIDerivedType(tag: DW_TAG_typedef")
            };
            let ids = self.nodes.iter().filter(|&(_, at)| is_candidate(&self.text[at.clone()]));
            for node in ids.filter_map(|(&id, _)| self.get(id)) {
                let name = node.string("name").unwrap_or_default();
                let stem = name.split('<').next().unwrap_or_default();
                records.entry(stem.to_owned()).or_default().push(node.id);
            }
            records.values_mut().for_each(|ids| ids.sort_unstable());
            records
        };
        self.records.get_or_init(index).get(name).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Node<'a> {
    /// A field as it is written, or nothing.
    pub fn text(&self, key: &str) -> &'a str {
        self.fields.iter().find(|(own, _)| *own == key).map_or("", |(_, value)| value)
    }

    pub fn string(&self, key: &str) -> Option<String> {
        Cursor(self.text(key)).string().ok()
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.text(key).parse().ok()
    }

    pub fn node(&self, key: &str) -> Option<Self> {
        self.follow(self.text(key))
    }

    /// The items of a list, as they are written.
    pub fn items(&self) -> impl Iterator<Item = &'a str> {
        self.fields.iter().map(|(_, item)| *item)
    }

    /// The items of the list in a field. One that is `null` is `None`.
    pub fn list(&self, key: &str) -> Vec<Option<Self>> {
        self.node(key).map(|list| list.nodes()).unwrap_or_default()
    }

    pub fn nodes(&self) -> Vec<Option<Self>> {
        self.items().map(|item| self.follow(item)).collect()
    }

    fn follow(&self, reference: &str) -> Option<Self> {
        self.all.get(reference.strip_prefix('!')?.parse().ok()?)
    }

    /// The path of the file that holds it, as clang was given it.
    pub fn file(&self) -> Option<String> {
        let file = std::iter::successors(Some(self.clone()), |node| node.node("scope"))
            .take(1000)
            .find_map(|node| node.node("file"))?;
        let (name, folder) = (file.string("filename")?, file.string("directory")?);
        // clang splits an absolute path where it parts from the working folder.
        let is_beside = std::env::current_dir().is_ok_and(|here| here.as_os_str() == &*folder);
        let whole = std::path::Path::new(&folder).join(&name).to_string_lossy().into_owned();
        Some(if is_beside { name.trim_start_matches("./").to_owned() } else { whole })
    }
}
