//! clang's syntax tree, as `-ast-dump=json` writes it.
//!
//! The dump of a small file is hundreds of megabytes, nearly all from system headers. So it is read
//! line by line, and only the declarations of the user's files are parsed.

use std::io::{self, BufRead};

use serde::Deserialize;

/// The widest indentation, of which a level of the tree takes four columns.
const MAX_INDENT: usize = 4 * MAX_LEVELS;
const MAX_LEVELS: usize = 2000;
/// The most text of the user's own declarations, without indentation.
const MAX_BYTES: usize = 512 << 20;

/// The user's declarations, and the files that their places refer to.
pub struct Dump {
    pub(crate) declarations: Vec<Node>,
    pub(crate) files: Vec<String>,
}

/// A declaration, statement, expression or attribute. An absent child has no kind.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    pub kind: String,
    pub name: String,
    pub mangled_name: String,
    pub loc: Location,
    pub range: Range,
    #[serde(rename = "type")]
    pub ty: TypeName,
    pub inner: Vec<Node>,
    pub value: serde_json::Value,
    pub value_category: String,
    pub opcode: String,
    pub cast_kind: String,
    pub storage_class: String,
    pub tag_used: String,
    pub explicitly_defaulted: String,
    pub referenced_decl: Option<Box<Node>>,
    pub referenced_member_decl: String,
    pub parent_decl_context_id: String,
    pub any_init: Option<Box<Node>>,
    pub owned_tag_decl: Option<Box<Node>>,
    /// The label of a `goto`, or of a labelled statement.
    #[serde(alias = "targetLabelDeclId")]
    pub decl_id: String,
    /// The operand of `sizeof`, the type of `+=`'s sum, a constructor's type, or an enum's.
    #[serde(
        rename = "argType",
        alias = "computeResultType",
        alias = "ctorType",
        alias = "fixedUnderlyingType"
    )]
    pub other_type: Option<TypeName>,
    /// The value of the elements that a list leaves out, and then those that it has.
    #[serde(rename = "array_filler")]
    pub array_filler: Vec<Node>,
    pub bases: Vec<serde::de::IgnoredAny>,
    pub complete_definition: bool,
    pub has_else: bool,
    pub has_init: bool,
    pub has_var: bool,
    pub is_arrow: bool,
    pub is_bitfield: bool,
    pub is_constexpr: bool,
    pub is_implicit: bool,
    pub is_postfix: bool,
    pub r#virtual: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TypeName {
    pub qual_type: String,
    /// Without the aliases at its top, if it has any.
    pub desugared_qual_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Range {
    pub begin: Location,
    pub end: Location,
}

/// A token. One from a macro has the place of its text, and the place where the macro is used.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Location {
    #[serde(rename = "in")]
    pub file: usize,
    pub offset: usize,
    pub tok_len: usize,
    pub spelling_loc: Option<Box<Location>>,
    pub expansion_loc: Option<Box<Location>>,
    pub is_macro_arg_expansion: bool,
}

impl Location {
    pub fn used(&self) -> &Self {
        self.expansion_loc.as_deref().unwrap_or(self)
    }
}

impl TypeName {
    pub fn plain(&self) -> &str {
        self.desugared_qual_type.as_deref().unwrap_or(&self.qual_type)
    }
}

impl Node {
    /// A child, or a node of no kind.
    pub fn child(&self, at: usize) -> &Self {
        static ABSENT: std::sync::LazyLock<Node> = std::sync::LazyLock::new(Node::default);
        self.inner.get(at).unwrap_or(&ABSENT)
    }

    pub fn children<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Self> {
        self.inner.iter().filter(move |child| child.kind == kind)
    }

    pub fn has(&self, kind: &str) -> bool {
        self.children(kind).next().is_some()
    }

    /// The value that a variable, a parameter or a field starts with.
    pub fn initializer(&self) -> Option<&Self> {
        self.inner.iter().find(|child| !child.value_category.is_empty())
    }

    /// Calls `visit` on it and on all below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.inner.iter().chain(&self.array_filler).for_each(|child| child.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.inner.iter().chain(&self.array_filler).any(|child| child.any(test))
    }
}

impl Dump {
    /// Reads the declarations of the files for which `is_users` holds.
    pub fn read(mut json: impl BufRead, is_users: impl Fn(&str) -> bool) -> io::Result<Self> {
        let mut dump = Self { declarations: Vec::new(), files: vec![String::new()] };
        let (mut line, mut text, mut total) = (Vec::new(), Vec::new(), 0);
        // clang names a file only where it differs from the last.
        let (mut file, mut is_includer, mut is_kept) = (0, false, false);
        while {
            line.clear();
            json.read_until(b'\n', &mut line)? > 0
        } {
            let content = line.trim_ascii();
            let indent = line.len() - line.trim_ascii_start().len();
            if indent > MAX_INDENT {
                return Err(io::Error::other(format!("it nests more than {MAX_LEVELS} deep")));
            }
            if let Some(name) = content.strip_prefix(b"\"file\": ").filter(|_| !is_includer) {
                file = dump.file(serde_json::from_slice(name.strip_suffix(b",").unwrap_or(name))?);
            }
            is_includer = content.starts_with(b"\"includedFrom\"");
            match (indent, content) {
                (4, b"{") => {
                    text.clear();
                    is_kept = true;
                }
                (6, b"\"range\": {") => is_kept = file != 0 && is_users(&dump.files[file]),
                (4, b"}" | b"},") if is_kept => {
                    text.push(b'}');
                    total += text.len();
                    let mut parser = serde_json::Deserializer::from_slice(&text);
                    parser.disable_recursion_limit();
                    dump.declarations.push(Node::deserialize(&mut parser)?);
                    is_kept = false;
                }
                _ => {}
            }
            if is_kept {
                if content.starts_with(b"\"tokLen\"") {
                    text.extend_from_slice(format!("\"in\":{file},").as_bytes());
                }
                text.extend_from_slice(content);
                if total + text.len() > MAX_BYTES {
                    let limit = MAX_BYTES >> 20;
                    return Err(io::Error::other(format!("its syntax tree is over {limit} MiB")));
                }
            }
        }
        Ok(dump)
    }

    /// The files that it names.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    fn file(&mut self, name: String) -> usize {
        self.files.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.files.push(name);
            self.files.len() - 1
        })
    }
}
