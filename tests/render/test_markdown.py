import pytest

from sitegen.render.markdown import comment_html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<a href="javascript:alert(1)">x</a>',
        "[x](javascript:alert(1))",
        '<details open ontoggle="alert(1)">x</details>',
        '<img src="x" onerror="alert(1)">',
        "<svg><style>*{}</style></svg><iframe src=//example.com>",
        '<a href="/steal">x</a>',
    ],
)
def test_nothing_active_survives(text):
    html = comment_html(text)
    assert not any(
        bad in html for bad in ("<script", '="javascript', "ontoggle=", "<img", "<svg", "<iframe", "/steal")
    )


@pytest.mark.parametrize(
    "text", ["![plot](https://example.com/a.png)", '<img width=9 src="https://example.com/a.png">']
)
def test_a_remote_image_becomes_a_link(text):
    assert '<a href="https://example.com/a.png"' in comment_html(text)


def test_what_people_write_is_kept():
    html = comment_html(
        'File "a.py", in <module>\n\n<details><summary>More</summary>\n\n**bold**\n\n</details>'
    )
    assert "in &lt;module&gt;" in html
    assert "<summary>More</summary>" in html
    assert "<strong>bold</strong>" in html
