//! Making a failing kernel small.

use anyhow::Result;

use crate::Node;

/// The candidates that are built as one program.
const BATCH: usize = 12;

/// Cuts a kernel down until no single change keeps it failing. `first_failing` gives the position
/// of the first of some kernels that still fails.
pub fn shrink(
    mut kernel: Node,
    mut first_failing: impl FnMut(&[String]) -> Result<Option<usize>>,
) -> Result<Node> {
    // Changes that did not help are tried again only after all others.
    let (mut skipped, mut has_shrunk) = (0, false);
    loop {
        let mut candidates: Vec<_> = kernel.smaller().into_iter().skip(skipped).collect();
        candidates.truncate(BATCH);
        if candidates.is_empty() && !std::mem::take(&mut has_shrunk) {
            return Ok(kernel);
        } else if candidates.is_empty() {
            skipped = 0;
        } else if let Some(at) =
            first_failing(&Vec::from_iter(candidates.iter().map(Node::to_string)))?
        {
            (kernel, skipped, has_shrunk) = (candidates.swap_remove(at), skipped + at, true);
        } else {
            skipped += candidates.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Language;

    #[test]
    fn only_what_fails_is_kept() {
        for (language, culprit) in [(Language::Cuda, "changed("), (Language::Rust, "rotate_left")] {
            let kernels = (0..).map(|seed| language.kernel(seed));
            for kernel in kernels.filter(|it| it.to_string().contains(culprit)).take(3) {
                let fails = |all: &[String]| Ok(all.iter().position(|it| it.contains(culprit)));
                let small = super::shrink(kernel.clone(), fails).unwrap();
                assert!(small.to_string().contains(culprit));
                assert!(small.to_string().len() < kernel.to_string().len());
                assert!(small.smaller().iter().all(|it| !it.to_string().contains(culprit)));
            }
        }
    }
}
