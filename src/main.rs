//! The `uttt` binary: the embedded files, handed to the commands.

mod champions;

use std::process::ExitCode;

/// The learner frees and allocates megabytes at every step, and the system's allocator returns them to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PRESETS: &[(&str, &str)] = &[
    ("quick", include_str!("../configs/quick.toml")),
    ("smoke", include_str!("../configs/smoke.toml")),
    ("standard", include_str!("../configs/standard.toml")),
    ("champion", include_str!("../configs/champion.toml")),
    ("champion-codingame", include_str!("../configs/champion-codingame.toml")),
];

fn main() -> ExitCode {
    uttt_cli::main(&uttt_cli::Assets { presets: PRESETS, champions: champions::CHAMPIONS })
}
