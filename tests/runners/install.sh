#!/usr/bin/env bash
# Installs the real test runners for `make runners`, on a Debian machine with npm, cargo, Maven and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools="$PWD/.cache/runners"
mkdir -p "$tools"

packages=(cmake g++ gotestsum junit4 junit5 libgtest-dev libsurefire-java
  libmaven-compiler-plugin-java libmaven-resources-plugin-java)
dpkg -s "${packages[@]}" >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq "${packages[@]}"; }

[ -x "$tools/conda/bin/gradle" ] ||
  micromamba create -q -y -p "$tools/conda" -c conda-forge go-nocgo cargo-nextest gradle nodejs=24

# Maven works offline, from a copy of Debian's repository.
[ -d "$tools/m2" ] || cp -rL /usr/share/maven-repo "$tools/m2" || true

cp tests/runners/monorepo/package.json "$tools"
PATH="$tools/conda/bin:$PATH" npm install --prefix "$tools" --silent --no-audit --no-fund
