//! The source that an FPGA's compiler gets, as people have reviewed it.

use super::*;

#[test]
fn fpga_source_is_as_reviewed() -> Result<()> {
    let target = Target::Altera;
    insta::assert_snapshot!("fir", channels::fir::source_unchecked::<5>(target)?);
    insta::assert_snapshot!("reader", channels::multiply::source(target)?);
    insta::assert_snapshot!("reader_unchecked", channels::multiply::source_unchecked(target)?);
    insta::assert_snapshot!("folded", serial::scale::source_unchecked(target)?);
    insta::assert_snapshot!("split", serial::total::source_unchecked(target)?);
    insta::assert_snapshot!("attributes", rules::reverse::source_unchecked(target)?);
    Ok(())
}
