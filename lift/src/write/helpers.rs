//! The functions that the output defines, where CUDA has one and cuport's prelude has none.

const SOURCE: &str = include_str!("helpers.rs.in");

fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    SOURCE
        .split("\n\n")
        .filter_map(|text| Some((text.split_once("fn ")?.1.split(['(', '<']).next()?, text)))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| name)
}

/// Whether a helper has a variable of this name, which a constant would then hide.
pub fn has_variable(name: &str) -> bool {
    SOURCE.split([' ', '(', ':', ',']).any(|word| word == name) && super::names::is_snake_case(name)
}

/// A helper's source, under the name that it has been given.
pub fn source(name: &str, given: &str) -> String {
    let text = all().find(|(own, _)| *own == name).map_or("", |(_, text)| text.trim_end());
    text.replace(&format!("fn {name}"), &format!("fn {given}")) + "\n"
}
