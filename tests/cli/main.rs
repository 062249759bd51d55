//! End-to-end tests of the `uttt` binary. They form one program, so that it is linked once.
//!
//! Mock engines are `sh` scripts, and some tests send signals, so they need Unix.
#![cfg(unix)]

mod analyze;
mod arena_export;
mod engine;
mod faulty_engines;
mod gauntlet;
mod models;
mod play;
mod sandbox;
mod serve;
mod server;
#[cfg(feature = "train")]
mod train;
