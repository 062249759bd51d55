//! End-to-end tests of the `uttt` binary. They form one program, so that it is linked once.
//!
//! Mock engines are `sh` scripts, and some tests send signals, so they need Unix.
#![cfg(unix)]

mod analyze;
mod arena_export;
mod bench;
#[cfg(all(feature = "nats", feature = "train"))]
mod cluster;
#[cfg(all(feature = "nats", feature = "train"))]
mod cluster_access;
#[cfg(all(feature = "nats", feature = "train"))]
mod cluster_servers;
mod completions;
#[cfg(feature = "train")]
mod data;
mod engine;
mod exports;
mod fair_play;
mod faulty_engines;
mod foreign_input;
#[cfg(feature = "train")]
mod forks;
mod formats;
mod gauntlet;
#[cfg(feature = "train")]
mod going_on;
mod levels;
#[cfg(feature = "train")]
mod long_runs;
mod loose_ends;
mod models;
#[cfg(all(feature = "nats", feature = "train"))]
mod nats;
mod options;
mod play;
mod proofs;
#[cfg(feature = "train")]
mod report;
mod reviews;
mod rules;
#[cfg(feature = "train")]
mod run_places;
#[cfg(feature = "train")]
mod runs;
mod sandbox;
mod serve;
mod server;
#[cfg(feature = "train")]
mod stopped_runs;
mod structure;
mod study;
mod suites;
#[cfg(feature = "train")]
mod sweep;
#[cfg(feature = "train")]
mod train;
mod tuning;
