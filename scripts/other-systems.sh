#!/usr/bin/env bash
# Checks from Linux on x86-64 what can be checked of other systems.
#
#     scripts/other-systems.sh arm       # builds for aarch64 Linux, and tests under emulation, in about 40 CPU-minutes
#     scripts/other-systems.sh windows   # lints the source and the tests for Windows
#     scripts/other-systems.sh macos     # the same for Apple silicon
#
# `arm` needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross. The others need `pip install ziglang cargo-zigbuild`.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

lint() {
  # zig refuses the __DATE__ in mimalloc's source.
  export TARGET_CFLAGS=-Wno-date-time
  rustup target add "$1"
  cargo-zigbuild clippy --release --locked --target "$1" --all-targets -- -D warnings
  cargo-zigbuild clippy --release --locked --target "$1" --manifest-path bindings/Cargo.toml -p uttt-c -p uttt-python -- -D warnings
}

arm() {
  local target=aarch64-unknown-linux-gnu
  export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64
  local on_x86=("$CARGO_TARGET_DIR/release/uttt")
  local on_arm=(qemu-aarch64 "$CARGO_TARGET_DIR/$target/release/uttt")
  rustup target add "$target"
  cargo build --release --locked
  cargo build --release --locked --target "$target"
  # Naming `uttt` keeps the features of the build above, so that burn is not compiled again.
  cargo test --release --locked --target "$target" -p uttt -p uttt-game -p uttt-network -p uttt-search \
    --lib --test rules --test notation --test endgames --test every_cpu

  scratch="$(mktemp -d)"
  trap 'rm -rf "$scratch"' EXIT
  "${on_arm[@]}" train --config smoke --set generations=2 --set selfplay.games=30 \
    --set evaluation.games=2 --set evaluation.selection_games=2 --run "$scratch/run"
  local question=(analyze --player "$scratch/run@1000" --moves "e5 d4" --seed 1 --json)
  "${on_x86[@]}" "${question[@]}" >"$scratch/x86"
  "${on_arm[@]}" "${question[@]}" >"$scratch/arm"
  "${on_x86[@]}" bench | grep Nodes: >>"$scratch/x86"
  "${on_arm[@]}" bench | grep Nodes: >>"$scratch/arm"
  diff "$scratch/x86" "$scratch/arm"
  "${on_x86[@]}" gauntlet "$scratch/run@100" --against randy --games 20
}

case "${1:-}" in
  arm) arm ;;
  windows) lint x86_64-pc-windows-gnu ;;
  macos) lint aarch64-apple-darwin ;;
  *)
    echo "usage: $0 arm|windows|macos" >&2
    exit 2
    ;;
esac
