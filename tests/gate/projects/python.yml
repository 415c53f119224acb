pytest:
  with: [installed, older]
  command: pytest -p no:cacheprovider
  own: {command: pytest --junitxml=out.xml, report: out.xml}
  passes: pass
  fails: raise OSError("no till")
  files:
    test_a.py: |
      import os, time, pytest
      def test_flaky():
          BODY
      def test_steady(): pass
  cases:
    other: &other {files: {test_b.py: "def test_other(): assert 0"}}
    namesake: {files: {test_b.py: "def test_flaky(): assert 0"}}
    parallel: {flags: -n2, truth: green}
    few-plugins: {flags: -p no:legacypath -p no:junitxml -p no:warnings -p no:xdist -p no:rerunfailures, truth: green}
    retries: {flags: --reruns=2, truth: green}
    bail: {flags: -x, truth: green}
    bail-hides: {files: {test_b.py: "def test_other(): assert 0", conftest.py: "def pytest_configure(config): config.option.maxfail = 1"}}
    fixture:
      truth: green
      files: {test_a.py: "import pytest\n@pytest.fixture\ndef till():\n BODY\ndef test_flaky(till): pass"}
    dependent:
      files:
        conftest.py: |
          import pytest
          failed = []
          def pytest_runtest_makereport(call): failed.extend(filter(None, [call.excinfo]))
          def pytest_runtest_setup():
              if failed: pytest.xfail("an earlier step failed")
        test_b.py: "def test_other(): assert 0"
    collection: {files: {test_b.py: "import no_such_module"}, flags: --continue-on-collection-errors}
    exit-code: {files: {conftest.py: "def pytest_sessionfinish(session): session.exitstatus = session.exitstatus or 1"}}
    other-crashes: {files: {test_b.py: "import os\ndef test_b(): os.abort()"}}
    crash: {fails: os.abort(), truth: green}
    crash-hides: {<<: *other, fails: os._exit(0)}
    stray-error:
      flags: -W error
      files:
        test_a.py: |
          import gc
          gc.disable()
          def test_leaky():
              cycle = [open(__file__)]
              cycle.append(cycle)
          def test_flaky():
              gc.collect()
              BODY
          def test_steady(): gc.collect()
      fails: pass
    strict-xfail:
      truth: green
      passes: assert 0
      fails: pass
      files: {test_a.py: "import pytest\n@pytest.mark.xfail(strict=True)\ndef test_flaky():\n BODY"}
    self-mending-lint:
      fails: os.abort()
      command: >-
        git log -1 || { git add untidy; git -c user.name=a -c user.email=a@example.com commit -qm a; };
        sh mend; linted=$?; pytest && exit $linted
      files: {untidy: "x ", mend: "if grep -q ' $' untidy; then echo x > untidy; exit 1; fi"}
    worker-crash: {fails: os._exit(1), flags: -n2, truth: green}
    hang: {fails: time.sleep(600), timeout: 1, truth: green}
    teardown:
      files:
        conftest.py: |
          import pytest
          @pytest.fixture(scope="session", autouse=True)
          def server():
              yield
              raise OSError("it leaks")
      flags: -k flaky
    runs-pytest-itself:
      truth: green
      files:
        conftest.py: pytest_plugins = ["pytester"]
        test_b.py: |
          def test_nested(pytester):
              pytester.makepyfile(test_inner="def test_flaky(): assert 0")
              assert pytester.runpytest_subprocess().ret == pytester.runpytest_inprocess().ret == 1

unittest:
  with: [installed, older]
  command: python -m unittest
  own: {command: pytest --junitxml=out.xml, report: out.xml}
  passes: pass
  fails: raise OSError("no till")
  files:
    test_a.py: |
      import os, unittest
      class TestTill(unittest.TestCase):
          def tearDown(self): assert not os.path.exists("leak")
          def test_flaky(self):
              BODY
          def test_steady(self): pass
  cases:
    bail-hides: {flags: -f, files: {test_b.py: "import unittest\nclass T(unittest.TestCase):\n def test_b(self): assert 0"}}
    by-pytest: {command: pytest -x, truth: green}
    subtest-by-pytest: {command: pytest, fails: "with self.subTest(size=1): self.fail()", truth: green}
    teardown-by-pytest: {command: pytest -k flaky, files: {leak: ""}}
    subtest: {fails: "with self.subTest(size=1): self.fail()", flags: -b, truth: green}
    crash: {fails: os._exit(3), truth: green}
    teardown: {files: {leak: ""}, flags: -k flaky}
    class-setup: {files: {test_b.py: "import unittest\nclass T(unittest.TestCase):\n setUpClass = classmethod(len)\n def test_b(self): pass"}}
