import pytest

from tests.support import disabled


def test_pages_that_are_gone_are_removed_and_other_files_stay(hub, sitegen):
    sitegen.write("content/news/old.md", "Old")
    sitegen("build")
    own = [sitegen.write("site/CNAME", "tests.example"), sitegen.write("site/news/mine.txt", "mine")]
    (sitegen.folder / "content/news/old.md").unlink()
    sitegen("build")
    assert not (sitegen.site / "news/old").exists()
    assert all(path.exists() for path in own)


def test_someones_own_files_are_never_overwritten(sitegen):
    sitegen.write("site/index.html", "My home page")
    assert "index.html" in sitegen("build", exit_code=1).stderr
    assert sitegen.files() == {"index.html": b"My home page"}


def test_a_failure_halfway_through_rendering_changes_nothing(hub, sitegen):
    sitegen("build")
    before = sitegen.files()
    hub.issue(disabled("test_add"))
    sitegen.write("content/tests.md", "It wants the list's address.")
    assert "Two pages want the address tests/index.html" in sitegen("build", exit_code=1).stderr
    assert sitegen.files() == before


def test_a_page_that_was_deleted_or_cut_short_comes_back(sitegen):
    sitegen("build")
    before = sitegen.files()
    (sitegen.site / "index.html").unlink()
    sitegen.write("site/disabled-tests.json", "")
    sitegen("build")
    assert sitegen.files() == before


def test_a_tampered_manifest_deletes_nothing_outside(sitegen):
    precious = sitegen.write("precious.txt", "keep")
    sitegen.write("site/.sitegen-manifest.json", '{"../precious.txt": "x"}')
    sitegen("build")
    assert precious.exists()


def test_content_becomes_pages_with_working_links(sitegen):
    sitegen.write(
        "content/Run Book.md", "\ufeff---\r\ntitle: On call\r\n---\r\nSee [it](guides/disabling.md#top)."
    )
    sitegen("build")
    assert "On call" in sitegen.text("run-book")
    assert 'href="../guides/disabling/index.html#top"' in sitegen.html("run-book")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntitle: [\n---\n", "not valid YAML"),
        ("---\norder: first\n---\n", "order: expected"),
        ("---\na: b", "closing"),
    ],
)
def test_bad_front_matter_names_its_file(sitegen, text, cause):
    sitegen.write("content/bad.md", text)
    stderr = sitegen("build", exit_code=2).stderr
    assert "bad.md" in stderr
    assert cause in stderr


@pytest.mark.parametrize("target", ["nowhere", "."])
def test_a_link_in_the_way_is_never_followed(sitegen, tmp_path, target):
    sitegen.site.mkdir()
    (sitegen.site / "tests").symlink_to(tmp_path / target)
    assert "in the way" in sitegen("build", exit_code=1).stderr
    assert ([path.name for path in sitegen.site.iterdir()], (tmp_path / "index.html").exists()) == (
        ["tests"],
        False,
    )


def test_an_hour_later_the_pages_of_unchanged_tests_are_as_they_were(hub, sitegen):
    hub.issue(disabled("test_add"))
    sitegen("build")
    before = sitegen.files()
    hub.advance(hours=1)
    sitegen("build")
    changed = {path for path, data in sitegen.files().items() if data != before[path]}
    assert "assets/age.js" in changed
    assert not [path for path in changed if path.startswith("tests/")]
