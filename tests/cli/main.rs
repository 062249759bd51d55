//! End-to-end tests of the `uttt` binary. They form one program, so that it is linked once.
//!
//! Those that have an `sh` script as an engine, or send another signal than a kill, need Unix, and a few need Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports, reason = "those tests are left out"))]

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
#[cfg(unix)]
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
#[cfg(unix)]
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
