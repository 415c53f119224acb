#!/usr/bin/env bash
# Installs the real test runners for `make runners`, on a Debian machine with npm, cargo, Maven and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools="$PWD/.cache/runners"
mkdir -p "$tools"

packages=(cmake g++ gotestsum junit4 junit5 libgtest-dev libsurefire-java
  libmaven-compiler-plugin-java libmaven-resources-plugin-java phpunit ruby-rspec ruby-rspec-junit-formatter)
dpkg -s "${packages[@]}" >/dev/null 2>&1 || { apt-get update -qq && apt-get install -y -qq "${packages[@]}"; }

[ -x "$tools/conda/bin/gradle" ] ||
  micromamba create -q -y -p "$tools/conda" -c conda-forge go-nocgo cargo-nextest gradle nodejs=24

# Maven works offline, from a copy of Debian's repository.
[ -d "$tools/m2" ] || cp -rL /usr/share/maven-repo "$tools/m2" || true

cp tests/runners/monorepo/package.json "$tools"
PATH="$tools/conda/bin:$PATH" npm install --prefix "$tools" --silent --no-audit --no-fund

# The gate is also tried with the newest Node, and with older releases of everything.
[ -x "$tools/node26/bin/node" ] || micromamba create -q -y -p "$tools/node26" -c conda-forge nodejs=26
[ -x "$tools/older/bin/pytest" ] || {
  micromamba create -q -y -p "$tools/older" -c conda-forge nodejs=20 python=3.9 pip
  "$tools/older/bin/python" -m pip install -q pytest==7.0.1 pytest-xdist==3.3.1 pytest-rerunfailures==12.0
}
PATH="$tools/older/bin:$PATH" npm install --prefix "$tools/older" --silent --no-audit --no-fund --save-exact \
  jest@27.5.1 jest-junit@16.0.0 mocha@10.8.2 vitest@2.1.9 @vitest/coverage-v8@2.1.9 @playwright/test@1.45.3
