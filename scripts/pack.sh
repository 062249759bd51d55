#!/usr/bin/env bash
# Writes DIR/uttt-TARGET.tar.gz for this system: the binary, and the C library with its header.
#
#     scripts/pack.sh DIR
set -euo pipefail
shopt -s nullglob

if [ $# -ne 1 ] || [[ "$1" == -* ]]; then
  echo "usage: $0 DIR" >&2
  exit 2
fi
mkdir -p "$1"
out="$(cd "$1" && pwd)"
cd "$(dirname "$0")/.."
name="uttt-$(rustc --print host-tuple)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/$name/c"

cargo build --release --locked
cargo build --release --locked --manifest-path bindings/c/Cargo.toml
binary="${CARGO_TARGET_DIR:-target}/release/$(rustc --print file-names --crate-name uttt - </dev/null)"
libraries=("${CARGO_TARGET_DIR:-bindings/target}"/release/*uttt.{a,so,dylib,dll,dll.lib,lib})
cp "$binary" LICENSE "$scratch/$name"
cp "${libraries[@]}" bindings/c/uttt.h "$scratch/$name/c"
# The linker has named the library by its path on this machine.
[ "$(uname)" != Darwin ] || install_name_tool -id @rpath/libuttt.dylib "$scratch/$name/c/libuttt.dylib"

(cd "$scratch" && "$name/uttt" train --config smoke)
tar -czf "$out/$name.tar.gz" -C "$scratch" "$name"
