//! Drops the checks' sites that no statement names any more, so that the rest count from one.

use crate::ir::{Module, Site, SiteId, Stmt};

pub(super) fn apply(module: &mut Module) {
    let mut renumbered = vec![None; module.sites.len()];
    let mut kept = Vec::new();
    for function in &mut module.functions {
        renumber(&mut function.body, &module.sites, &mut renumbered, &mut kept);
    }
    module.sites = kept;
}

fn renumber(
    block: &mut [Stmt],
    sites: &[Site],
    renumbered: &mut [Option<SiteId>],
    kept: &mut Vec<Site>,
) {
    for stmt in block {
        if let Stmt::Check(_, site, _) | Stmt::Print(site, _) = stmt {
            *site = *renumbered[site.0].get_or_insert_with(|| {
                kept.push(sites[site.0].clone());
                SiteId(kept.len() - 1)
            });
        }
        stmt.blocks_mut().into_iter().for_each(|inner| renumber(inner, sites, renumbered, kept));
    }
}
