//! The commands, run as a user runs them.

mod bad_input;
mod cc;
mod check;
mod cmake;
mod devices;
mod diff;
mod flags;
mod fpga;
mod libraries;
mod linking;
mod memory;
mod mex;
mod mpi;
mod nvidia_only;
mod project;
mod run;
mod runtime;
mod scan;
mod to_rust;
mod toolkit;
mod translate;
