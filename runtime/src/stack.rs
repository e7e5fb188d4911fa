//! A stack that is large enough to build kernels on.

/// The compilers recurse over the user's code.
const STACK_BYTES: usize = 256 << 20;

/// Runs some work on a thread whose stack is ours to choose.
pub fn with_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}
