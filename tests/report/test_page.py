from llmtel.report import filters, page


def test_a_document_escapes_its_title_and_allows_no_script():
    html = page.render_document("<b>", "<h1>Card</h1>")
    assert "<title>&lt;b&gt;</title>" in html and "<h1>Card</h1>" in html
    assert "<script" not in html and "script-src &#39;none&#39;" in html


def test_the_chart_library_is_bundled_once_and_a_cache_that_cannot_be_written_is_no_error(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(page, "_bundle", lambda: "first")
    assert page.chart_scripts((), tmp_path)[0] == "first"
    monkeypatch.setattr(page, "_bundle", lambda: "second")
    assert page.chart_scripts((), tmp_path)[0] == "first"
    (tmp_path / "file").touch()
    assert page.chart_scripts((), tmp_path / "file")[0] == "second"


def test_a_page_has_true_minus_signs():
    assert filters.FILTERS["figure"](-2.345678, "tokens") == "−2.35"


def test_backticks_become_code_and_nothing_else_becomes_markup():
    assert filters.with_code("Run `a <b>` & <i>") == "Run <code>a &lt;b&gt;</code> &amp; &lt;i&gt;"
