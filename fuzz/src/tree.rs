//! Source text as a tree that knows how it may be made smaller and stay well defined.

use std::fmt;

/// What may take a node's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nothing.
    Fixed,
    /// Nothing, and it stays even if the statement around it goes.
    Label,
    /// The labels in it.
    Statement,
    /// The same, or its last child.
    Branch,
    /// This plainest value of its type, or a child that has the same.
    Value(&'static str),
}

/// A piece of source.
#[derive(Clone, Debug)]
pub struct Node {
    role: Role,
    /// Each `$` stands for a child.
    text: String,
    children: Vec<Node>,
}

impl Node {
    pub(crate) fn new(role: Role, text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        let (text, children) = (text.into(), children.into());
        assert_eq!(text.matches('$').count(), children.len(), "{text}");
        Self { role, text, children }
    }

    pub(crate) fn statement(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Role::Statement, text.into() + "\n", children)
    }

    pub(crate) fn list(nodes: Vec<Self>) -> Self {
        Self::new(Role::Statement, "$".repeat(nodes.len()), nodes)
    }

    fn labels(&self) -> Vec<Self> {
        match self.role {
            Role::Label => vec![self.clone()],
            _ => self.children.iter().flat_map(Self::labels).collect(),
        }
    }

    fn substitutes(&self) -> Vec<Self> {
        let without = |gone: &[Self]| gone.iter().flat_map(Self::labels).collect::<Vec<_>>();
        match (self.role, self.children.split_last()) {
            (Role::Fixed | Role::Label, _) => Vec::new(),
            (Role::Branch, Some((last, others))) => {
                let kept = [without(others), vec![last.clone()]].concat();
                vec![Self::list(self.labels()), Self::list(kept)]
            }
            (Role::Statement | Role::Branch, _) => vec![Self::list(self.labels())],
            (Role::Value(plain), _) => {
                let alike = self.children.iter().filter(|child| child.role == self.role);
                [Self::new(self.role, plain, [])].into_iter().chain(alike.cloned()).collect()
            }
        }
    }

    /// Every shorter tree that differs from it in one node.
    pub(crate) fn smaller(&self) -> Vec<Self> {
        let length = self.to_string().len();
        let mut all = self.substitutes();
        all.retain(|other| other.to_string().len() < length);
        for (at, child) in self.children.iter().enumerate() {
            all.extend(child.smaller().into_iter().map(|child| {
                let mut copy = self.clone();
                copy.children[at] = child;
                copy
            }));
        }
        all
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = self.children.iter();
        self.text.split('$').try_for_each(|piece| {
            f.write_str(piece)?;
            children.next().map_or(Ok(()), |child| child.fmt(f))
        })
    }
}
