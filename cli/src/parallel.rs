//! Threads, with stacks that are large enough for deeply nested device code.

use std::sync::Mutex;
use std::thread::{self, Scope, ScopedJoinHandle};

const STACK_BYTES: usize = 512 << 20;

/// Runs `work` on a large stack, or on this one if the system refuses another thread.
pub fn on_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| spawn(scope, &work).map_or_else(&work, join))
}

/// Maps `items` in order, on as many threads as there are cores.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let queue = Mutex::new(items.iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let worker = || Vec::from_iter(std::iter::from_fn(next).map(|(at, item)| (at, work(item))));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        let others: Vec<_> =
            (1..cores.min(items.len())).flat_map(|_| spawn(scope, &worker)).collect();
        let mut results = worker();
        results.extend(others.into_iter().flat_map(join));
        results
    });
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

fn spawn<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: &'s (impl Fn() -> T + Sync),
) -> Option<ScopedJoinHandle<'s, T>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
