"""Each sample says in `→` comments what is on that line: the kind, the tests, and any condition, reason and issue."""

# ruff: noqa: E501
import re
import textwrap

import pytest

from sitegen.conventions.body import cited_issue
from sitegen.marks.scanning import marks_in

SAMPLES = {
    "test_a.py": '''
        import pytest, unittest
        WHY = "hangs, see #7"
        shelved = pytest.mark.skip(reason=WHY)
        # @pytest.mark.skip
        TEXT = """@pytest.mark.skip"""

        @shelved  → skip TestA/test_a TestA/TestInner/test_b "hangs, see #7" #7
        class TestA:
            def test_a(self): rows.skip(2)
            class TestInner:
                async def test_b(self):
                    if platform.system() == "Darwin":
                        self.skipTest("no fork")  → conditional TestA/TestInner/test_b if platform.system() == "Darwin" "no fork"
                    else:
                        raise unittest.SkipTest  → conditional TestA/TestInner/test_b if not (platform.system() == "Darwin")

        @pytest.mark.skipif(OLD, reason="needs 3.12")  → conditional TestB/* if OLD "needs 3.12"
        class TestB:
            def test_a(self): ...

        @unittest.skip("inherited")  → skip TestC/* "inherited"
        class TestC(TestB): ...

        @pytest.mark.xfail(strict=True)  → expected-failure test_c
        @pytest.mark.flaky(reruns=3, condition=CI)  → retry test_c if CI
        # Broken, gh-9
        @skipIfRocm  → conditional test_c if skipIfRocm "Broken, gh-9" #9
        @pytest.mark.parametrize("a", [pytest.param(1, marks=pytest.mark.skip)])  → conditional test_c if some parameters
        def test_c(a):
            # It used to fail, and to skip a row: #3
            np = pytest.importorskip("numpy")  → conditional test_c if numpy is not installed

        @t.skip.if_pypy  → conditional test_d if skip.if_pypy
        def test_d():
            for port in ports:
                if free(port):
                    break
            else:
                pytest.skip()  → conditional test_d if the loop before it finds nothing

        def test_e():
            if ready():
                return
            pytest.skip()  → conditional test_e if the test has not returned before

        @pytest.fixture
        def test_data():
            pytest.skip()  → conditional if test_data is called

        skip_old = pytest.mark.skipif(OLD, reason="old")
        unused = pytest.mark.skipif(NEW)  → conditional if NEW
        def make_tests():
            class TestMade(unittest.TestCase):
                @skip_old  → conditional TestMade/test_f if OLD "old"
                def test_f(self): ...

        @skip_frames(2)
        def helper(): ...
    ''',
    "test_whole.py": """
        pytestmark = [pytest.mark.slow, pytest.mark.skip("moved")]  → skip test_a "moved"
        def test_a(): ...
    """,
    "a.test.ts": """
        const onUnix = isWindows ? test.skip : test;
        // it.skip("commented out", () => {});
        const text = "it.only('quoted', () => {})";
        describe.skip("till", () => {  → skip till/adds till/rounds/⟨%s⟩_up
          it("adds", () => { query.skip(2); stream.only("a"); });
          describe("rounds", () => { it.each([1])("%s up", (n) => {}); });
        });
        // Times out, #12
        xit(`takes ${coin}`, async () => {});  → skip takes_⟨coin⟩ "Times out, #12" #12
        // #13
        test.runIf(isBuild)("builds", () => {});  → conditional builds if not isBuild
        onUnix("forks", () => {});  → conditional forks if isWindows
        fdescribe("mine", function () {  → focus mine/waits
          this.retries(2);  → retry mine/waits
          it("waits", function () { if (!db) this.skip(); });  → conditional mine/waits if !db
        });
        test.concurrent.only("alone", () => {});  → focus alone
        test.failing("known", () => {});  → expected-failure known
        test("options", { skip: "too slow" }, () => {});  → skip options "too slow"
        test("context", (t) => { t.skip("later"); run(); });  → skip context "later"
        test("browser", async ({ browserName }) => {
          test.skip(browserName === "webkit", "flaky");  → conditional browser if browserName === "webkit" "flaky"
        });
        const skip = isBsd || isMac;
        test("shorthand", { skip }, () => {});  → conditional shorthand if isBsd || isMac
        test.todo("some day");
    """,
    "a_test.go": """
        package a
        import "testing"
        func TestA(t *testing.T) {
            t.Skip("flaky: " + "#4")  → skip TestA "flaky: #4" #4
            decoder.Skip(4) // t.Skip()
        }
        func TestB(t *testing.T) {
            // Broken on Windows.
            if runtime.GOOS == "windows" {
                t.SkipNow()  → conditional TestB if runtime.GOOS == "windows" "Broken on Windows."
            }
            t.Run("two words", func(st *testing.T) { st.Skip() })  → skip TestB/two_words
        }
        func TestD(t *testing.T) { testenv.SkipIfShort(t); skipSpaces(text) }  → conditional TestD if testenv.SkipIfShort(t)
        func needDocker(tb testing.TB) { tb.Skip() }  → conditional if needDocker is called
        func (s *Till) TestC() { s.T().Skip() }  → skip TestTheTill/TestC
        func TestTheTill(t *testing.T) { suite.Run(t, new(Till)) }
    """,
    "ATest.java": """
        package shop;
        import org.junit.jupiter.api.*;
        class ATest {
          static final String WHY = "see #5";
          @Disabled(WHY) @Test void a() { log("@Disabled"); }  → skip shop/ATest/a "see #5" #5
          @DisabledOnOs(OS.WINDOWS) @Test void b() {}  → conditional shop/ATest/b if DisabledOnOs(OS.WINDOWS)
          @Test void c() { assumeTrue(up(), "no server"); }  → conditional shop/ATest/c if not up() "no server"
          @RetryingTest(3) void d() {}  → retry shop/ATest/d
          @Test(enabled = false) void e() {}  → skip shop/ATest/e
          @Disabled @Override void f() {}  → skip shop/ATest/f
          @Nested @Disabled class Inner { @Test void g() {} void helper() {} }  → skip shop/ATest/Inner/g
          @Ignore int column;
        }
    """,
    "ATest.kt": """
        package shop
        import kotlin.test.Test
        class ATest {
          @Ignore("slow")  → skip shop/ATest/adds_up "slow"
          @Test fun `adds up`() = runTest { }
        }
    """,
    "ATests.cs": """
        namespace Shop;
        public class ATests {
            [Fact(Skip = "flaky")] public void A() {}  → skip Shop/ATests/A "flaky"
            [Test, Ignore("later")] public void B() { rows.Skip(1); }  → skip Shop/ATests/B "later"
            [Fact] public void C() { Skip.If(IsMono, "no"); }  → conditional Shop/ATests/C if IsMono "no"
            [FactMySql(Skip = "#2")] public void E() {}  → skip Shop/ATests/E "#2" #2
            [Fact] public void F() { Skip.UnlessSlow(); }  → conditional Shop/ATests/F if Skip.UnlessSlow()
            [Test, Retry(3)] public void D() {}  → retry Shop/ATests/D
        }
    """,
    "src/lib.rs": """
        /// ```ignore
        mod tests {
            #[test]
            #[ignore = "hangs"]  → skip tests/a "hangs"
            fn a() {}
            #[cfg_attr(miri, ignore)]  → conditional tests/b if miri
            #[tokio::test]
            async fn b() {}
            cfg_unix! {
                #[test]
                #[ignore]  → skip tests/c
                fn c() {}
            }
        }
    """,
    "spec/a_spec.rb": """
        RSpec.describe Till do
          xit("adds") { rows.skip(1) }  → skip Till/adds
          context "empty", skip: "later" do  → skip Till/empty/is_zero "later"
            it("is zero") { "skip" }
          end
          it "rounds" do
            pending "off by one"  → expected-failure Till/rounds "off by one"
            skip unless unix?  → conditional Till/rounds if not unix?
          end
          pending "not written yet"
          it("mine", :focus) { }  → focus Till/mine
          it("waits", retry: 3) { }  → retry Till/waits
        end
    """,
    "test/a_test.rb": """
        class TillTest < Minitest::Test
          def test_a
            skip "flaky"  → skip TillTest/test_a "flaky"
            skip_count = 1
          end
        end
    """,
    "a_test.cc": """
        #if defined(OS_WIN)
        #define MAYBE_Rounds DISABLED_Rounds  → conditional Till.MAYBE_Rounds if #if defined(OS_WIN)
        #endif
        TEST_F(Till, MAYBE_Rounds) { log("DISABLED_x"); }
        TEST(Till, DISABLED_Adds) {}  → skip Till.DISABLED_Adds
        TEST(Till, DISABLED_Locks) NO_THREAD_ANALYSIS {  → skip Till.DISABLED_Locks
        }
        TEST(Till, Forks) {
        #if HAS_PIPE
          Pipe();
        #else
          GTEST_SKIP();  → conditional Till.Forks if not HAS_PIPE
        #endif
          if (!fork) GTEST_SKIP() << "no fork";  → conditional Till.Forks if !fork "no fork"
        }
    """,
}


def in_words(mark):
    tests = ("/".join(test.titles).replace(" ", "_") for test in mark.tests)
    condition, reason = mark.condition and f"if {mark.condition}", mark.reason and f'"{mark.reason}"'
    issue = mark.citation and f"#{mark.citation.number}"
    return " ".join(filter(None, (mark.kind, *tests, condition, reason, issue)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("path", SAMPLES)
def test_the_marks_of_a_sample(path, encoding):
    lines = [line.partition("  → ") for line in textwrap.dedent(SAMPLES[path]).split("\n")]
    newline = "\n" if encoding == "utf-8" else "\r\n"
    marks, problem = marks_in(path, newline.join(code for code, _, _ in lines).encode(encoding))
    expected = [(number, said) for number, (_, _, said) in enumerate(lines, 1) if said]
    assert ([(mark.line, in_words(mark)) for mark in marks], problem) == (expected, "")


@pytest.mark.parametrize(
    ("decorator", "platforms", "disables"),
    [
        ('skipIfRocm(msg="#1")', ("rocm",), True),
        ('pytest.mark.skipif(sys.platform == "win32", reason="Flaky there")', ("windows",), True),
        ('unittest.skipIf(IS_MACOS or TEST_WITH_ASAN, "hangs")', ("asan", "macos"), True),
        ('unittest.skipIf(sys.platform != "linux", "needs epoll")', (), False),
        ('unittest.skipIf(IS_LINUX and OLD, "Failed to find libfoo")', (), False),
        ('unittest.skipUnless(IS_LINUX, "see https://docs.example.com/3/os")', (), False),
        ('pytest.mark.xfail(reason="flaky, #1")', (), False),
    ],
)
def test_where_a_mark_applies_and_whether_it_disables(decorator, platforms, disables):
    [mark] = marks_in("t.py", f"@{decorator}\ndef test_a(): pass".encode()).marks
    assert (mark.platforms, mark.disables) == (platforms, disables)


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("distributed#7434", ("distributed", 7434)),
        ("dask/dask#12", ("dask/dask", 12)),
        ("see GH#12 and PR#13", ("", 12)),
        ("https://github.com/dask/dask/pull/12", ("dask/dask", 12)),
        ("https://issues.example.org/jira/browse/TILL-12", ("issues.example.org", 12)),
        ("https://go.dev/issue/12", ("go.dev", 12)),
        ("needs C#12, UTF-8 or https://example.com/v/12#3", None),
    ],
)
def test_references(text, cited):
    citation = cited_issue(text)
    assert (citation and (citation.repository, citation.number)) == cited


def test_no_address_or_secret_is_kept():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    code = f"# TODO(kim@example.com)\n@pytest.mark.skip\ndef test_a(token='{token}'): pass"
    [mark] = marks_in("t.py", code.encode()).marks
    assert not re.search(f"kim@|{token}", repr(mark))


def test_a_stray_byte_does_no_harm():
    [mark], problem = marks_in("t.py", b"# caf\xe9\n\n@pytest.mark.skip\ndef test_a(): pass")
    assert (mark.line, problem) == (3, "")


@pytest.mark.parametrize(
    ("path", "constraint", "platforms"),
    [
        ("a_windows_test.go", "", ("windows",)),
        ("a_test.go", "linux || darwin", ("linux", "macos")),
        ("a_test.go", "!linux", ()),
    ],
)
def test_a_go_file_may_be_built_for_some_platforms_only(path, constraint, platforms):
    code = f'//go:build {constraint}\npackage a\nimport "testing"\nfunc TestA(t *testing.T) {{ t.Skip() }}'
    [mark] = marks_in(path, code.encode()).marks
    assert (mark.kind, mark.platforms) == ("skip", platforms)
