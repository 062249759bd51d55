#!/usr/bin/env bash
# Writes the static site to DIR, with the JavaScript package in DIR/uttt/.
#
#     scripts/build-web.sh DIR
#
# It needs Rust's target wasm32-unknown-unknown, and has rustup add that if it is missing.
set -euo pipefail

if [ $# -ne 1 ] || [[ "$1" == -* ]]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
bindings="$(cd "$(dirname "$0")/../bindings" && pwd)"
target=wasm32-unknown-unknown
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$bindings/target}"

[ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target"
cargo=(--locked --manifest-path "$bindings/Cargo.toml")
RUSTFLAGS="-C target-feature=+simd128" cargo build "${cargo[@]}" --package uttt-wasm --profile web --target "$target"
cargo run "${cargo[@]}" --package uttt-site-builder -- "$CARGO_TARGET_DIR/$target/web/uttt_wasm.wasm" "$1"
echo "Wrote the site to $1. Try it: python3 -m http.server --directory $1" >&2
