"""The packaged runbooks as web pages."""

import functools
import itertools
import re
from html import escape
from importlib import resources
from importlib.resources.abc import Traversable

from markdown_it import MarkdownIt
from markdown_it.token import Token

from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.snapshot import Body

FOLDER = resources.files("htcondor_exporter") / "runbooks"

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


def runbook_page(name: str) -> Body | None:
    """That runbook's page, or the index if the name is empty.

    The name may end in `.md`, so that the links between the files work unchanged.
    """
    runbooks = _runbooks(FOLDER)
    if not name:
        names = [_name_of(file) for _, file in sorted(runbooks.items())]
        return Body.of(render_page("runbooks.html", root="../", names=names))
    file = runbooks.get(name.lower().removesuffix(".md"))
    return _rendered(_name_of(file), file.read_text(encoding="utf-8")) if file else None


def _runbooks(folder: Traversable) -> dict[str, Traversable]:
    files = folder.iterdir() if folder.is_dir() else ()
    return {_name_of(file).lower(): file for file in files if file.name.endswith(".md")}


def _name_of(file: Traversable) -> str:
    return file.name.removesuffix(".md")


@functools.cache
def _rendered(name: str, source: str) -> Body:
    tokens, headings = _markdown.parse(source), list[str]()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":  # the same anchors as GitHub makes
            token.attrSet("id", re.sub(r"[^\w -]", "", tokens[index + 1].content.lower()).replace(" ", "-"))
        elif token.type == "tr_open":
            cells = _tokens_before("tr_close", tokens[index:], of_type="td_open")
            for heading, cell in zip(headings, cells, strict=False):
                cell.attrSet("data-heading", heading)  # a narrow screen shows the heading beside each cell
        elif token.type == "thead_open":
            headings = [cell.content for cell in _tokens_before("thead_close", tokens[index:], of_type="inline")]
        elif token.type == "fence" and token.info == "sh":  # a box for each command, so that a click selects one
            token.type = "html_block"
            token.content = "".join(f'<pre class="command">{escape(line)}</pre>' for line in token.content.splitlines())
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return Body.of(render_page("runbook.html", root="../", name=name, html=html))


def _tokens_before(closing_type: str, tokens: list[Token], of_type: str) -> list[Token]:
    before = itertools.takewhile(lambda token: token.type != closing_type, tokens)
    return [token for token in before if token.type == of_type]
