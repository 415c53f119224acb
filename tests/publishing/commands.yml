# Each case: a step's script, the repository's files, and the commands that `init` finds, as "runner folder: run".
# A case without `finds` runs no tests.
- run: python -m pytest -v -n auto -c ci.ini --cov src -m "not slow" tests > log 2>&1
  files: {ci.ini: "", src/a.py: "", tests/a.py: ""}
  finds: ['pytest: python -m pytest -v -n auto -c ci.ini {tests:--cov src -m "not slow" tests}']
- run: TZ=UTC KEY=${{ secrets.KEY }} uv run --python ${{ matrix.python }} --with pytest pytest -q $EXTRA tests
  files: {tests/a.py: ""}
  finds: ["pytest: TZ=UTC uv run --with pytest pytest {tests:tests}"]
- run: |
    (cd api && poetry run coverage run -m pytest)
    cd web; npm ci; npm test -- --ci
  files: {api/a.py: "", web/package.json: '{"scripts": {"test": "eslint . && cross-env A=1 jest -c j.js --coverage"}}'}
  finds: ["pytest api: poetry run coverage run -m pytest {tests}", "jest web: npx cross-env A=1 jest -c j.js --ci {tests:--coverage}"]
- run: ${{ steps.python.outputs.python-path }} -m pytest -q; cd e2e; "$BIN/mocha"
  finds: ["pytest: python -m pytest -q {tests}", "mocha e2e: mocha {tests}"]
- run: python -m unittest discover -v -s tests
  finds: ["unittest: python -m unittest -v {tests:discover -s tests}"]
- run: tox -e ${{ matrix.env }}
  files: {tox.ini: "[testenv]\ncommands =\n  flake8\n  {envpython} -m pytest --basetemp={envtmpdir} {posargs:tests}"}
  finds: ["pytest: tox -e py -- {tests}"]
- run: tox -e lint,py312
  files: {tox.ini: "[testenv]\ncommands =\n  lint: ruff .\n  !lint: pytest -x tests {posargs}", tests/a.py: ""}
  finds: ["pytest: pytest -x {tests:tests}"]
- run: uv run tox run -e unit
  files: {pyproject.toml: '[tool.tox.env.unit]

      commands = [["pytest", {replace = "posargs", extend = true}]]'}
  finds: ["pytest: uv run tox run -e unit -- {tests}"]
- run: tox -e typing
  files: {tox.ini: "[testenv]\ncommands = pytest\n[testenv:typing]\ncommands = mypy"}
- run: nox -s unit-${{ matrix.python }}
  files: {noxfile.py: "@nox.session\ndef unit(s):\n  s.install('pytest')\n  s.run('pytest', *s.posargs)"}
  finds: ["pytest: nox -s unit -- {tests}"]
- run: nox -s docs
  files: {noxfile.py: "@nox.session\ndef unit(s): s.run('pytest')\n@nox.session\ndef docs(s): s.run('mkdocs')"}
- run: hatch run ci:all
  files: {hatch.toml: "[envs.ci.scripts]\nall = ['unit']\nunit = 'pytest {args:tests}'"}
  finds: ["pytest: hatch run ci:all {tests}"]
- run: make -j 2 ci RACE=-race
  files: {Makefile: "GO ?= go\nci: lint unit\nlint:\n\tcd x && vet\nunit: ## help\n\t@$(GO) test $(RACE) -tags db -count=1 $(shell go list ./...)\n"}
  finds: ["go: go test -race -tags db {tests:-count=1 $(go list ./...)}"]
- run: make lint
  files: {Makefile: "lint:\n\truff .\ntest:\n\tpytest\n"}
- run: gotestsum --junitfile out.xml -- -race ./...
  finds: ["go: go test -race {tests:./...}"]
- run: bash ci/check.sh
  files: {ci/check.sh: "export A='x y'\nif [ -d venv ]; then P=venv/bin/; fi\ncat <<EOF\njest\nEOF\nFLAGS='-q -x'\npytest $FLAGS \"$@\""}
  finds: ["pytest: A='x y' pytest -q {tests}"]
- run: npm test
  files: {package.json: '{"scripts": {"test": "lint && node --import ./loader.js --test test/*.{js,ts} && types"}}', loader.js: ""}
  finds: ["node: node --import ./loader.js {tests:--test test/*.{js,ts}}"]
- run: pnpm -r test
  files: {a/package.json: '{"scripts": {"test": "vitest"}}', b/package.json: '{"scripts": {"test": "run-s test:*", "test:unit": "c8 mocha -r ts spec"}}', b/spec/a.js: ""}
  finds: ["vitest a: pnpm exec vitest run {tests}", "mocha b: pnpm exec mocha -r ts {tests:spec}"]
- run: yarn playwright test --shard ${{ matrix.shard }} -c e2e.ts
  finds: ["playwright: yarn playwright test -c e2e.ts {tests}"]
- run: npx playwright install --with-deps
- run: ./gradlew --no-daemon -Pci check
  finds: ["gradle: ./gradlew --no-daemon -Pci {tests:check}"]
- run: ./gradlew build -x test
- run: ./mvnw -B -P fast -pl core verify
  finds: ["maven: ./mvnw -B -P fast {tests:-pl core verify}"]
- run: mvn install -DskipTests
- run: cargo +nightly test --workspace --release -- --nocapture
  finds: ["cargo: cargo +nightly test --release {tests:--workspace -- --nocapture}"]
- run: cargo nextest run --profile ci
  finds: ["nextest: cargo nextest run --profile ci {tests}"]
- run: cargo test --no-run; go build ./...; node build.js; echo pytest; pytest --version
- run: python -m pip install pytest; uv add --dev pytest; npm install jest; make install-test-deps
- run: bundle exec rspec
  finds: ["other: bundle exec rspec"]
- run: dotnet test -c Release
  finds: ["other: dotnet test -c Release"]
- run: make test
  files: {Makefile: "test:\n\t$(MAKE) test\n"}
  finds: ["other: make test"]
- run: npm test; tox -e lint; nox -s lint; make x '
  files: {package.json: "[", tox.ini: "]", noxfile.py: "def", Makefile: "x: x"}
  finds: ["other: npm test"]
