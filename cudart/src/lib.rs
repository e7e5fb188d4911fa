//! The C interface of the CUDA runtime, as a static library that `cuport cc` links into programs.
//!
//! `api` holds the exported functions, which check their arguments and call the rest:
//!
//! | Module | Keeps |
//! | --- | --- |
//! | `registry` | The device code and the variables that object files register at start-up |
//! | `context` | The devices, and what each holds |
//! | `memory` | Device addresses, the memory behind them, and host memory that kernels reach |
//! | `stream`, `event`, `graph`, `recorded`, `replay` | Queued and recorded work |
//! | `kernel`, `choice`, `launch`, `direct` | Built kernels, and the way from C arguments to them |
//! | `texture` | Arrays, and the descriptors that device code reads them through |
//! | `check`, `diff`, `journal` | What `cuport check` and `cuport diff` need from inside the program |
//! | `libraries` | cuBLAS, cuRAND and NVML, with their own exported functions and kernels |
//! | `mex` | Device arrays and calls, when the program is Octave or MATLAB |
//! | `status`, `process` | CUDA's errors, the failures that CUDA would not have had, and exit |

mod abi;
mod api;
mod check;
mod choice;
mod context;
mod diff;
mod direct;
mod event;
mod graph;
mod journal;
mod kernel;
mod launch;
mod libraries;
mod memory;
mod mex;
mod process;
mod properties;
mod recorded;
mod registry;
mod replay;
mod status;
mod stream;
mod texture;
