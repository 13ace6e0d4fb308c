# Sourced by each check. It gets a scratch directory, and may define stop() to end what it started.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
checkout=$PWD
scratch=$(mktemp -d)
stop() { :; }
trap 'stop; rm -rf "$scratch"' EXIT

fail() {
  echo "$0: $1" >&2
  exit 1
}

free_port() {
  java "$checkout/.ci/FreePort.java"
}
