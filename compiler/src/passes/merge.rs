//! Joins the modules of several kernels, so that one source file can hold them.

use std::collections::HashMap;

use crate::emit::Entry;
use crate::ir::{ChannelId, ExprKind, FunctionId, GlobalId, Module, Ported, Stmt, walk_exprs_mut};
use crate::target::Options;

/// The result has each helper, table and channel once. Its last function is the last kernel. Unless
/// it `joins_sites`, each kernel keeps its own numbers for them.
pub(crate) fn apply(modules: Vec<(Module, Options)>, joins_sites: bool) -> (Module, Vec<Entry>) {
    let (mut all, mut entries) = (Module { fast_math: true, ..Module::default() }, Vec::new());
    let mut named: HashMap<String, Vec<usize>> = HashMap::new();
    for (module, options) in modules {
        let entry = Entry::of(&module, options);
        let mut channels = Vec::new();
        for channel in module.channels {
            let known = all.channels.iter().position(|known| known.key == channel.key);
            channels.push(ChannelId(known.unwrap_or(all.channels.len())));
            all.channels.extend(known.is_none().then_some(channel));
        }
        let mut globals: Vec<GlobalId> = Vec::new();
        for global in module.globals {
            let is_same =
                |at: &usize| all.globals[*at] == global && !globals.contains(&GlobalId(*at));
            globals.push(GlobalId((0..all.globals.len()).find(is_same).unwrap_or_else(|| {
                all.globals.push(global);
                all.globals.len() - 1
            })));
        }
        let (count, mut functions) = (module.functions.len(), Vec::<usize>::new());
        for mut function in module.functions {
            walk_exprs_mut(&mut function.body, &mut |expr| match &mut expr.kind {
                ExprKind::Global(id) => *id = globals[id.0],
                ExprKind::Call(id, _) => *id = FunctionId(functions[id.0]),
                ExprKind::Channel(_, id, _) => *id = channels[id.0],
                _ => {}
            });
            shift_sites(&mut function.body, all.sites.len());
            let is_kernel = functions.len() + 1 == count;
            let known = named.entry(function.name.clone()).or_default();
            let same =
                known.iter().copied().find(|&at| !is_kernel && all.functions[at] == function);
            functions.push(same.unwrap_or_else(|| {
                known.extend((!is_kernel).then_some(all.functions.len()));
                all.functions.push(function);
                all.functions.len() - 1
            }));
        }
        entries.push(Entry { at: all.functions.len() - 1, ..entry });
        if joins_sites {
            all.sites.extend(module.sites);
        }
        all.fast_math &= module.fast_math;
        all.ported = module.ported.map(|ported| Ported {
            is_punned: ported.is_punned || all.ported.is_some_and(|earlier| earlier.is_punned),
            launch_bounds: None,
            ..ported
        });
    }
    (all, entries)
}

fn shift_sites(block: &mut [Stmt], by: usize) {
    for stmt in block {
        if let Stmt::Print(site, _) | Stmt::Fail(Some(site), _) = stmt {
            site.0 += by;
        }
        stmt.blocks_mut().into_iter().for_each(|inner| shift_sites(inner, by));
    }
}
