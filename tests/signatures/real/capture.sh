#!/usr/bin/env bash
# Makes the files in output/ by running programs/ with the real tools, twice, from two folders.
# Needs node, npx, rustc, g++ with GoogleTest, go and java. The tests need only the files.
here="$(cd "$(dirname "$0")" && pwd)"
for run in 1 2; do
  folder="$(mktemp -d /tmp/checkout.XXXXXX)"
  cp "$here"/programs/* "$folder" && cd "$folder" || exit 1
  keep() { "${@:2}" >"$here/output/$1.$run.txt" 2>&1; }

  for case in missing_file diff falsy cause code port rejection fatal_check heap; do
    keep "node_$case" node --max-old-space-size=24 node_cases.js "$case"
  done
  keep node_tap node --test --test-reporter=tap runner.test.js
  keep node_spec node --test --test-reporter=spec runner.test.js
  echo '{}' >package.json && npm install --silent jest@29
  keep jest npx jest --colors --testRegex 'jest\.js$'
  rustc --test basket.rs && keep rust ./basket --test-threads=1
  echo 'fn main() { let total: u32 = "none"; }' >typo.rs && keep rustc rustc typo.rs
  g++ basket_test.cc -lgtest -lgtest_main -o gtest && keep gtest ./gtest
  g++ -g -fsanitize=address,undefined -fno-sanitize-recover crashes.cc -o crashes
  for case in throw assert overflow use_after_free; do keep "cc_$case" ./crashes "$case"; done
  echo 'int main() { return total; }' >typo.cc && keep gcc g++ "$folder/typo.cc"
  mkdir go && mv basket_test.go go && printf 'module basket\ngo 1.19\n' >go/go.mod
  (cd go; keep go go test -race; keep go_verbose go test -race -v)
  keep java java Basket.java
done
