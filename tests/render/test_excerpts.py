"""A test's own lines around its failure."""

from xml.sax.saxutils import escape

import pytest

from tests.support import case, disabled, failure, fenced, traceback

SOURCE = """import shop

class TestCart:
    def test_other(self):
        cart.total()

    def test_total(self):
        cart = shop.Cart("<b>")
        cart.total()
"""


def page_with(sitegen, source):
    sitegen.write("src/tests/test_cart.py", source)
    sitegen("build", "--source", "src")
    return sitegen.html(sitegen.test("test_total")["url"])


def test_the_line_is_found_by_its_text_though_it_has_moved(sitegen):
    sitegen.add_results(case("test_total", failure()))
    page = page_with(sitegen, SOURCE)
    assert "<mark>   9          cart.total()</mark>" in page
    assert "shop.Cart(&#34;&lt;b&gt;&#34;)" in page
    assert "may have moved" not in page


def test_nothing_is_shown_once_the_line_is_gone(sitegen):
    sitegen.add_results(case("test_total", failure()))
    assert "<mark>" not in page_with(sitegen, SOURCE.replace("total()", "sum()") + "\n" * 9)


def test_a_secret_in_the_source_is_not_published(sitegen):
    sitegen.add_results(case("test_total", failure()))
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    page = page_with(sitegen, SOURCE.replace("<b>", token))
    assert "<mark>" in page
    assert token not in page


@pytest.mark.parametrize("author", ["maintainer", "stranger"])
def test_only_a_trusted_traceback_chooses_the_lines(hub, sitegen, author):
    issue = hub.issue(disabled("test_total"))
    issue.comment(fenced(traceback("KeyError: 'sku'")), by=author)
    assert ("<mark>" in page_with(sitegen, SOURCE)) == (author == "maintainer")


def test_a_stack_that_quotes_no_line_gets_a_caveat(sitegen):
    stack = "java.lang.IllegalStateException: no till\n\tat shop.CartTest.adds(CartTest.java:3)"
    sitegen.add_results(case("adds", f"<failure>{escape(stack)}</failure>", suite="shop.CartTest"))
    sitegen.write(
        "src/src/test/java/shop/CartTest.java",
        "class CartTest {\n  @Test void adds() {\n    add();\n  }\n}\n",
    )
    sitegen("build", "--source", "src")
    page = sitegen.html(sitegen.test("adds")["url"])
    assert "<mark>   3      add();</mark>" in page
    assert "may have moved" in page


def test_a_wrapped_error_has_the_tests_lines_too(sitegen):
    root = 'Traceback (most recent call last):\n  File "shop/disk.py", line 3, in read\nOSError: away'
    link = "The above exception was the direct cause of the following exception:"
    text = "\n\n".join([root, link, traceback("ValueError: no basket")])
    sitegen.add_results(case("test_total", f"<failure>{escape(text)}</failure>"))
    assert "<mark>   9  " in page_with(sitegen, SOURCE)
