//! Turns the user's names into C identifiers that clash with nothing.

use std::collections::HashSet;

use super::reserved;

/// What a name is for, which decides what it could clash with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Field,
    Variable,
    Global,
}

/// The names in scope. It never lets one name hide another.
#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    order: Vec<String>,
}

impl Namer {
    pub fn claim(&mut self, wanted: &str, role: Role) -> String {
        let stem = identifier(wanted);
        let first =
            if reserved::is_reserved(&stem, role) { format!("{stem}_") } else { stem.clone() };
        let numbered = (2..)
            .map(|number| format!("{stem}_{number}"))
            .filter(|name| !reserved::is_listed(name));
        let name = [first]
            .into_iter()
            .chain(numbered)
            .find(|name| !self.taken.contains(name))
            .unwrap_or(stem);
        self.taken.insert(name.clone());
        self.order.push(name.clone());
        name
    }

    /// Marks the start of a scope.
    pub fn mark(&self) -> usize {
        self.order.len()
    }

    /// Frees the names claimed since a mark.
    pub fn release(&mut self, mark: usize) {
        for name in self.order.drain(mark..) {
            self.taken.remove(&name);
        }
    }
}

/// Leaves ASCII letters, digits and inner underscores. Implementations own leading underscores.
fn identifier(name: &str) -> String {
    let spell = |c: char| {
        if c.is_ascii_alphanumeric() || c == '_' {
            c.to_string()
        } else {
            format!("u{:04x}", u32::from(c))
        }
    };
    let name: String = name.trim_start_matches('_').chars().map(spell).collect();
    match name.chars().next() {
        None => "unnamed".to_owned(),
        Some(first) if first.is_ascii_digit() => format!("_{name}"),
        // Support code owns this prefix.
        Some(_) if name.starts_with("cuport_") => format!("user_{name}"),
        Some(_) => name,
    }
}
