//! Finds the user's declarations by the ids and the names that refer to them.

use std::collections::{HashMap, HashSet};

use crate::dump::Node;

const FUNCTIONS: [&str; 5] = [
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXConversionDecl",
    "CXXDestructorDecl",
];

#[derive(Default)]
pub struct Index<'a> {
    /// Functions, variables, fields and types, by id.
    pub nodes: HashMap<&'a str, &'a Node>,
    /// The function with a body, or the variable that is not `extern`, by mangled name.
    definitions: HashMap<&'a str, &'a Node>,
    /// The struct of a member, the enum of an enumerator, or the template of an instance.
    pub parents: HashMap<&'a str, &'a Node>,
    /// Structs, enums and aliases, with their qualified names.
    types: Vec<(String, &'a Node)>,
    /// The name that an alias gives to a struct with none.
    pub given_names: HashMap<&'a str, &'a str>,
    /// The functions that have a body, in order.
    pub functions: Vec<&'a Node>,
    /// The templates of kernels.
    pub kernel_templates: Vec<&'a Node>,
    /// The names of the variables that code may change, and the strings that may name one.
    pub changing: HashSet<&'a str>,
}

pub fn is_device(function: &Node) -> bool {
    function.has("CUDADeviceAttr") || function.has("CUDAGlobalAttr")
}

impl<'a> Index<'a> {
    pub fn new(declarations: &'a [Node]) -> Self {
        let mut index = Self::default();
        for node in declarations {
            index.add(node, "", None);
            index.note_changes(node);
        }
        index
    }

    pub fn add(&mut self, node: &'a Node, scope: &str, parent: Option<&'a Node>) {
        // A template's arguments have no id, and it lists an instance that stands elsewhere by name alone.
        if node.id.is_empty() || node.inner.is_empty() && self.nodes.contains_key(&*node.id) {
            return;
        }
        self.nodes.insert(&node.id, node);
        let owner = self.nodes.get(&*node.parent_decl_context_id).copied();
        self.parents.extend(owner.or(parent).map(|parent| (&*node.id, parent)));
        let name = format!("{scope}{}", node.name);
        match &*node.kind {
            "NamespaceDecl" if !node.name.is_empty() => {
                self.add_all(node, &format!("{name}::"), None)
            }
            "NamespaceDecl" | "LinkageSpecDecl" | "FriendDecl" => self.add_all(node, scope, None),
            "FunctionTemplateDecl" => {
                let mut functions = node.inner.iter().filter(|it| FUNCTIONS.contains(&&*it.kind));
                let pattern = functions.next();
                if pattern.is_some_and(|it| it.has("CUDAGlobalAttr") && it.has("CompoundStmt")) {
                    self.kernel_templates.push(node);
                }
                functions.for_each(|instance| self.add(instance, scope, parent));
            }
            "ClassTemplateDecl" | "VarTemplateDecl" => {
                let instances = node.inner.iter().filter(|it| it.kind.contains("Specialization"));
                instances.for_each(|instance| self.add(instance, scope, None));
            }
            "CXXRecordDecl" | "ClassTemplateSpecializationDecl" if node.complete_definition => {
                let arguments = template_arguments(node);
                let name = match arguments.is_empty() {
                    true => name,
                    false => format!("{name}<{}>", arguments.join(",")),
                };
                self.add_all(node, &format!("{name}::"), Some(node));
                self.types.push((normal(&name), node));
            }
            "EnumDecl" => {
                self.add_all(node, scope, Some(node));
                self.types.push((normal(&name), node));
            }
            "TypedefDecl" | "TypeAliasDecl" => {
                let owned = node.child(0).owned_tag_decl.as_ref();
                match owned.and_then(|tag| self.nodes.get(&*tag.id)).copied() {
                    Some(tag) => {
                        self.given_names.entry(&tag.id).or_insert(&node.name);
                        self.types.push((normal(&name), tag));
                    }
                    None => self.types.push((normal(&name), node)),
                }
            }
            "VarDecl" | "VarTemplateSpecializationDecl" if node.initializer().is_some() => {
                self.definitions.insert(&node.mangled_name, node);
            }
            kind if FUNCTIONS.contains(&kind) && node.has("CompoundStmt") => {
                let is_new = self.definitions.insert(&node.mangled_name, node).is_none();
                self.functions.extend(is_new.then_some(node));
            }
            _ => {}
        }
    }

    fn add_all(&mut self, node: &'a Node, scope: &str, parent: Option<&'a Node>) {
        node.inner.iter().for_each(|child| self.add(child, scope, parent));
    }

    /// Notes each name that is used for more than reading it or its parts.
    fn note_changes(&mut self, node: &'a Node) {
        if node.cast_kind == "LValueToRValue" {
            let mut place = node.child(0);
            while matches!(&*place.kind, "ArraySubscriptExpr" | "MemberExpr" | "ParenExpr")
                || place.cast_kind == "ArrayToPointerDecay"
            {
                place.inner.iter().skip(1).for_each(|index| self.note_changes(index));
                place = place.child(0);
            }
            if place.kind != "DeclRefExpr" {
                self.note_changes(place);
            }
            return;
        }
        self.changing.extend(node.referenced_decl.as_ref().map(|target| &*target.name));
        if node.kind == "StringLiteral" {
            self.changing.extend(node.value.as_str().map(|text| text.trim_matches('"')));
        }
        node.inner.iter().chain(&node.array_filler).for_each(|child| self.note_changes(child));
    }

    /// The definition of a function or a variable, or else the declaration itself.
    pub fn definition(&self, id: &str) -> Option<&'a Node> {
        let node = *self.nodes.get(id)?;
        let known =
            self.definitions.get(&*node.mangled_name).filter(|_| !node.mangled_name.is_empty());
        Some(known.copied().unwrap_or(node))
    }

    /// The types that a name may mean, as it need not be qualified in full.
    pub fn types_named(&self, name: &str) -> Vec<&'a Node> {
        let name = normal(name);
        let tail = format!("::{name}");
        let fitting = self.types.iter().filter(|(own, _)| *own == name || own.ends_with(&tail));
        fitting.map(|(_, node)| *node).collect()
    }
}

/// A type's name, in one of the ways that clang writes it.
fn normal(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "").replace("struct ", "").replace(' ', "");
    let words = name.split_inclusive(['<', '>', ',']).map(|word| {
        let (word, mark) = word.split_at(word.find(['<', '>', ',']).unwrap_or(word.len()));
        let word = match word {
            "true" | "-1" => "1",
            "false" => "0",
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                word.trim_end_matches(['U', 'L'])
            }
            _ => word,
        };
        format!("{word}{mark}")
    });
    words.collect()
}

/// The types and the numbers of an instance. clang 16 to 19 write `true` as -1.
pub fn template_arguments(instance: &Node) -> Vec<String> {
    let argument = |node: &Node| match &node.value {
        serde_json::Value::Null if node.ty.qual_type.is_empty() => {
            template_arguments(node).join(",")
        }
        serde_json::Value::Null => node.ty.qual_type.clone(),
        value => value.to_string(),
    };
    instance.children("TemplateArgument").map(argument).collect()
}
