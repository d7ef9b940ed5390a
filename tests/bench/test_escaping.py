"""Any name stays text, as a reader of each format sees it."""

import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lowlight.bench.escaping import escape_latex
from lowlight.bench.results import Results, write_results
from lowlight.bench.tables import Table, to_csv, to_markdown, to_text
from lowlight.support.outputs import Output
from lowlight.support.progress import printable

MARKUP = [*"\\`*_|~$#&%{}[]()<>!=+-@^\"', \n\t\x1b", "a", "1", "<b>", "&amp;", "](x)", "\\input", "</script>", "\udce9"]
names = st.lists(st.sampled_from(MARKUP) | st.characters(), min_size=1, max_size=8).map("".join).filter(str.strip)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.texts.append(data.strip())


def table(name):
    return Table("Title", pd.DataFrame({"method": pd.Series([name], dtype=object), "psnr": [1.0]}))


@given(names)
def test_markdown(name):
    page, plain = (Page(MarkdownIt("js-default", {"html": True}).render(to_markdown(table(x)))) for x in (name, "a"))
    assert page.tags == plain.tags and printable(name).strip() in page.texts


@settings(max_examples=20)
@given(names)
def test_html(name):
    def report(one):
        write_results(Results("T", one.frame, one.frame, [one]), Output(Path(), "test", force=True))
        return Page(Path("report.html").read_text("utf-8"))

    page = report(table(name))
    assert page.tags == report(table("a")).tags and printable(name).strip() in page.texts


@given(names)
def test_csv(name):
    _, (cell, _) = csv.reader(io.StringIO(to_csv(table(name).frame)))
    assert cell in (printable(name), f"'{printable(name)}") and cell.lstrip()[0] not in "=+-@"


@given(names)
def test_terminal(name):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", to_text(table(name)))


@given(names)
def test_latex(name):
    """Once escaped characters, known commands and whole groups are taken out, nothing that TeX acts on is left."""
    commands = r"text(backslash|asciitilde|asciicircum|less|greater|bar|tt)|d?dag|dots|S"
    symbols = r"\\(times|pm|cdot|uparrow|downarrow|to|leq|geq|approx|alpha|beta|gamma|Delta|lambda|mu|sigma)|-|\^2"
    rest = re.sub(rf"\\[&%$#_{{}}]|\\({commands})(?={{)|\$({symbols})\$", "", escape_latex(name))
    assert not re.search(r"[\\&%$#_{}~^\[\]\n]", re.sub(r"\{[^{}\\]?\}", "", rest))
