//! Finds the memory through which the lanes of a warp may talk without a barrier.
//!
//! Much CUDA code stores to shared memory and at once reads what a neighbouring lane stored. That
//! works on a GPU, whose lanes run in step. Other devices need the warp to wait around each store.
//!
//! Global memory counts where it is `volatile`, as NVIDIA's compilers keep no order without that.
//! But a kernel with atomics or fences orders it by those, and may hold locks while others spin.
//! Without `volatile`, programs still have one thread gather what its warp has stored, so the warp
//! waits before such a branch.

use std::collections::HashSet;

use cuport_compiler::ir::{BinaryOp, Expr, ExprKind, LocalId, Space, Stmt, WarpOp};

use super::analysis::{Analysis, Object, is_volatile};
use crate::flow::Indexed;
use crate::lower::is_in_ours;

/// A store since the last barrier. It has its place while this thread is sure to have made it.
type Store<'m> = (Object, Option<&'m Expr>);

/// Where a warp must wait.
#[derive(Default)]
pub struct Lockstep {
    /// Around each store to these.
    pub objects: HashSet<Object>,
    /// Before these branches, each in an instance.
    pub branches: HashSet<(usize, *const Stmt)>,
    /// The objects whose stores have been made to wait, volatile shared memory included.
    pub waited: HashSet<Object>,
}

pub fn find(analysis: &mut Analysis<'_>) -> Lockstep {
    let body = &analysis.module.kernel().body;
    let mut search = Search {
        analysis,
        stores: Vec::new(),
        jumping: Vec::new(),
        scattered: HashSet::new(),
        leader: None,
        found: Lockstep::default(),
    };
    search.block(0, body);
    search.found
}

struct Search<'a, 'm> {
    analysis: &'a mut Analysis<'m>,
    stores: Vec<Store<'m>>,
    /// The stores of the threads that have jumped, which may land after any barrier.
    jumping: Vec<Store<'m>>,
    /// The global memory that many threads have stored to since the last barrier.
    scattered: HashSet<Object>,
    /// The branch that only one thread is in.
    leader: Option<(usize, *const Stmt)>,
    found: Lockstep,
}

fn join<'m>(stores: &mut Vec<Store<'m>>, more: impl IntoIterator<Item = Store<'m>>) {
    for store in more {
        if !stores.contains(&store) {
            stores.push(store);
        }
    }
}

fn vague<'m>(stores: &[Store<'m>]) -> Vec<Store<'m>> {
    stores.iter().map(|&(object, _)| (object, None)).collect()
}

impl<'m> Search<'_, 'm> {
    /// The objects of a place that lanes may talk through.
    fn shared(&mut self, instance: usize, place: &Expr) -> Vec<Object> {
        let mut objects = self.analysis.objects(instance, place);
        let has_atomics = self.analysis.effects.last().is_some_and(|kernel| kernel.atomics);
        objects.retain(|&object| match self.analysis.space(object) {
            Some(Space::Global) => is_volatile(place) && !has_atomics,
            space => space == Some(Space::Shared),
        });
        objects
    }

    /// Whether a function is a step of cuport's own algorithms, which never count on lockstep.
    fn has_its_barriers(&self, instance: usize) -> bool {
        let function = self.analysis.instances[instance].function;
        is_in_ours(&self.analysis.module.functions[function.0].span.file, "algo")
    }

    fn wait(&mut self) {
        self.stores.clear();
        self.scattered.clear();
    }

    /// Whether it is `if (t == 0)`, for a `t` that is made from the thread's index.
    fn picks_one_thread(&self, instance: usize, stmt: &Stmt) -> bool {
        let Stmt::If(Expr { kind: ExprKind::Binary(BinaryOp::Eq, _, index, number), .. }, ..) =
            stmt
        else {
            return false;
        };
        let function = self.analysis.instances[instance].function;
        number.constant().is_some()
            && Indexed::of(&self.analysis.module.functions[function.0].body).holds(index)
    }

    /// Stops trusting the places that name a variable or, given none, all of them.
    fn forget(&mut self, changed: Option<LocalId>) {
        let names =
            |place: &Expr| changed.is_none() || place.any(&|node| node.as_local() == changed);
        let stores = std::mem::take(&mut self.stores).into_iter();
        join(
            &mut self.stores,
            stores.map(|(object, place)| (object, place.filter(|place| !names(place)))),
        );
    }

    fn block(&mut self, instance: usize, block: &'m [Stmt]) {
        block.iter().for_each(|stmt| self.statement(instance, stmt));
    }

    /// Follows a block that jumps may leave.
    fn scope(&mut self, instance: usize, block: &'m [Stmt]) {
        let outer = std::mem::take(&mut self.jumping);
        self.block(instance, block);
        join(&mut self.stores, self.jumping.clone());
        join(&mut self.jumping, outer);
    }

    fn statement(&mut self, instance: usize, stmt: &'m Stmt) {
        match stmt {
            Stmt::Assign(place, value) => {
                self.operands(instance, place);
                self.value(instance, value);
                place.as_local().into_iter().for_each(|id| self.forget(Some(id)));
                if self.leader.is_none() && place.root().is_none() {
                    let mut objects = self.analysis.objects(instance, place);
                    objects.retain(|&it| self.analysis.space(it) == Some(Space::Global));
                    self.scattered.extend(objects);
                }
                let objects = self.shared(instance, place);
                if objects.is_empty() || self.has_its_barriers(instance) {
                    return;
                }
                let is_move = value.is_place() && self.shared(instance, value) == objects;
                if is_move || value.any(&|node| is_below(node, place)) {
                    self.found.objects.extend(&objects);
                }
                return join(
                    &mut self.stores,
                    objects.into_iter().map(|object| (object, Some(place))),
                );
            }
            Stmt::Barrier(_) => return self.wait(),
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(_) => {
                join(&mut self.jumping, vague(&self.stores))
            }
            _ => {}
        }
        stmt.exprs().into_iter().for_each(|expr| self.value(instance, expr));
        match stmt {
            Stmt::Let(id, _) => self.forget(Some(*id)),
            Stmt::Labelled(_, body) => self.scope(instance, body),
            Stmt::Loop(repeated) => loop {
                self.forget(None);
                let before = self.stores.clone();
                self.scope(instance, &repeated.body);
                self.forget(None);
                repeated.condition.iter().for_each(|condition| self.value(instance, condition));
                join(&mut self.stores, before.iter().copied());
                if self.stores.len() == before.len() {
                    break;
                }
            },
            Stmt::If(..) | Stmt::Switch(..) => {
                let (before, mut after) = (self.stores.clone(), Vec::new());
                for (at, arm) in stmt.blocks().into_iter().enumerate() {
                    self.stores = before.clone();
                    let outer = self.leader;
                    if at == 0 && outer.is_none() && self.picks_one_thread(instance, stmt) {
                        self.leader = Some((instance, stmt));
                    }
                    self.block(instance, arm);
                    self.leader = outer;
                    let own = |&(object, place): &Store<'m>| {
                        (object, place.filter(|_| before.contains(&(object, place))))
                    };
                    join(&mut after, self.stores.iter().map(own));
                }
                self.stores = after;
            }
            _ => {}
        }
    }

    /// Follows what finds a place, without reading the place.
    fn operands(&mut self, instance: usize, place: &'m Expr) {
        for (at, operand) in place.operands().into_iter().enumerate() {
            if at == 0 && operand.is_place() && operand.ty.as_pointer().is_none() {
                self.operands(instance, operand);
            } else {
                self.value(instance, operand);
            }
        }
    }

    fn value(&mut self, instance: usize, expr: &'m Expr) {
        match &expr.kind {
            ExprKind::AddressOf(place) => return self.operands(instance, place),
            _ if expr.is_place() => {
                if let Some(branch) = self.leader.filter(|_| expr.root().is_none()) {
                    let objects = self.analysis.objects(instance, expr);
                    if objects.iter().any(|object| self.scattered.contains(object)) {
                        self.found.branches.insert(branch);
                    }
                }
                if !self.stores.is_empty() && expr.root().is_none() {
                    let objects = self.shared(instance, expr);
                    let is_foreign = |(object, place): &&Store<'_>| {
                        objects.contains(object) && *place != Some(expr)
                    };
                    self.found
                        .objects
                        .extend(self.stores.iter().filter(is_foreign).map(|(object, _)| object));
                }
                return self.operands(instance, expr);
            }
            _ => expr.operands().into_iter().for_each(|operand| self.value(instance, operand)),
        }
        match &expr.kind {
            ExprKind::BlockCount(_) | ExprKind::Warp(WarpOp::Sync, _) => self.wait(),
            ExprKind::Call(id, _) => {
                let (module, callees) =
                    (self.analysis.module, &self.analysis.instances[instance].callees);
                if let Some(&callee) = callees.get(&std::ptr::from_ref(expr)) {
                    let outer = self.jumping.clone();
                    self.forget(None);
                    self.scope(callee, &module.functions[id.0].body);
                    self.forget(None);
                    self.jumping = outer;
                } else if self.analysis.effects[id.0].is_collective() {
                    self.wait();
                }
            }
            _ => {}
        }
    }
}

/// Whether a load is `a[i - k]` for the store to `a[i]`, as in a scan. Lanes that ran in turn would
/// see the new value there.
fn is_below(load: &Expr, store: &Expr) -> bool {
    let (ExprKind::Index(array, index), ExprKind::Index(same, own)) = (&load.kind, &store.kind)
    else {
        return false;
    };
    array == same
        && matches!(&index.kind, ExprKind::Binary(BinaryOp::Sub, _, first, _) if first == own)
}
