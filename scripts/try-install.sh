#!/usr/bin/env bash
# Installs the last commit in both ways, outside the checkout, and tries each binary from an empty folder.
#
#     scripts/try-install.sh [GIT_URL]
#
# Both share one build of the dependencies; set CARGO_TARGET_DIR to an absolute path to keep it.
set -euo pipefail

url="${1:-file://$(git -C "$(dirname "$0")" rev-parse --show-toplevel)}"
scratch="$(mktemp -d)"
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$scratch/target}"
cd "$scratch"

try() {
  local uttt="$scratch/$1/bin/uttt" address
  cd "$(mktemp -d "$scratch/empty-XXXX")"
  "$uttt" train --config smoke >/dev/null 2>train.log || { cat train.log; exit 1; }
  printf 'e5\nquit\n' | "$uttt" play runs/smoke | grep ' plays ' >/dev/null
  "$uttt" export champion --format codingame --out bot.rs
  "$uttt" completions bash | grep worker >/dev/null
  mkfifo address
  "$uttt" serve runs/smoke --port 0 >address 2>serve.log &
  server=$!
  read -r address <address
  curl --fail --silent --noproxy '*' "$address" | grep '<title>' >/dev/null
  curl --fail --silent --noproxy '*' -H 'content-type: application/json' -d '{"moves": "e5"}' "${address}api/move" |
    grep best_move >/dev/null
  kill "$server"
  wait "$server"
  server=
  cd "$scratch"
  echo "Installed from $1: it trains, plays, exports and serves."
}

cargo install --locked --git "$url" --root git uttt
try git

git clone --quiet "$url" clone
(cd clone && cargo package --workspace --locked --no-verify --target-dir "$scratch/packages")
rm -rf clone
mkdir unpacked
patches=()
for crate in packages/package/*.crate; do
  tar --extract --file "$crate" --directory unpacked
  folder="$(basename "$crate" .crate)"
  # The parts are in no registry, so cargo is told where they lie.
  case "$folder" in
  uttt-[0-9]*) root="$folder" ;;
  *) patches+=(--config "patch.crates-io.${folder%-[0-9]*}.path='$scratch/unpacked/$folder'") ;;
  esac
done
cargo install --locked --path "unpacked/$root" --root crates "${patches[@]}"
rm -rf unpacked
try crates
