"""Overrides that a project made under 0.1. first_release/ has copies of that release's own templates."""

from pathlib import Path

from tests.support import case, failure


def test_they_work_or_are_set_aside_with_a_warning(sitegen):
    for file in Path(__file__).with_name("first_release").iterdir():
        sitegen.write(f"content/templates/{file.name}", file.read_text().replace("<footer", "Ours <footer"))
    extra = "{{ super() }} Ask about {{ test.name }} in {{ site_title }}: {{ parts.pill(test.verdict.kind) }}"
    start = '{% extends "sitegen/test.html" %}{% import "parts.html" as parts %}'
    sitegen.write("content/templates/test.html", start + "{% block main %}" + extra + "{% endblock %}")
    sitegen.add_results(case("test_add", failure()))
    warnings = sitegen("build").stderr
    page = sitegen.text(sitegen.test("test_add")["url"])
    assert "Ask about test_add in acme/widgets: broken Ours" in page
    assert "Ours" in sitegen.text("guides/reading")
    assert warnings.count("Your template") == warnings.count("Your template owners.html uses `pager`") == 1
    assert "Those whose tests cost most" in sitegen.text("owners")


def test_a_template_of_today_may_import_a_macro_with_an_old_name(sitegen):
    start = '{% extends "sitegen/owners.html" %}{% from "sitegen/parts.html" import pager %}'
    sitegen.write(
        "content/templates/owners.html",
        start + "{% block main %}Ours{{ pager(page.owners, root) }}{% endblock %}",
    )
    sitegen("build", "--strict")
    assert "Ours" in sitegen.text("owners")
