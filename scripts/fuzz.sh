#!/usr/bin/env bash
# Fuzzes every parser with libFuzzer: scripts/fuzz.sh [SECONDS]. It needs a C++ compiler, and no nightly Rust.
set -euo pipefail
cd "$(dirname "$0")/.."

build="${CARGO_TARGET_DIR:-target}/fuzz"
host=$(rustc --print host-tuple)
# With --target, these flags leave build scripts alone.
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares" \
  cargo build --release --manifest-path tests/fuzz/Cargo.toml --target "$host" --target-dir "$build"

mkdir -p "$build/corpus"
# Some parsers read files, and sync what they write.
[ -d /dev/shm ] && export TMPDIR=/dev/shm
"$build/$host/release/uttt-fuzz" "$build/corpus" tests/fuzz/seeds -max_total_time="${1:-600}" -max_len=2048 -timeout=10 \
  -artifact_prefix="$build/" -print_final_stats=1
