"""The packaged runbooks as web pages."""

import itertools
import re
from collections.abc import Mapping
from html import escape
from importlib import resources
from importlib.resources.abc import Traversable
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markdown_it.token import Token

from htcondor_exporter.web.own_flags import pasteable
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.snapshot import Body

FOLDER = resources.files("htcondor_exporter") / "runbooks"

_SUBJECTS = ("machine", "slot", "schedd", "collector", "negotiator")
_PLACEHOLDER = re.compile(rf"\b({'|'.join(_SUBJECTS).upper()})\b")
# A placeholder may stand bare, in the shell's quotes or in a ClassAd string. Such a name is safe in all of them.
_PLAIN_NAME = re.compile(r"\w[\w.@:-]{0,300}", re.ASCII)
_LEAD_IN = re.compile(r"(?<=\.)\s[^.]*:$")  # a last sentence that leads to a list

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


def runbook_page(name: str, query: Mapping[str, str] | None = None) -> Body | None:
    """That runbook's page, or the index if the name is empty. The query gives the names to fill into its commands.

    The name may end in `.md`, so that the links between the files work unchanged.
    """
    runbooks = _runbooks(FOLDER)
    if not name:
        meanings = {_name_of(file): _meaning(file.read_text(encoding="utf-8")) for _, file in sorted(runbooks.items())}
        return Body.of(render_page("runbooks.html", root="../", meanings=meanings))
    if not (file := runbooks.get(name.lower().removesuffix(".md"))):
        return None
    given = {subject: query[subject] for subject in _SUBJECTS if query and query.get(subject)}
    names = {subject: text for subject, text in given.items() if _PLAIN_NAME.fullmatch(text)}
    html = _as_html(file.read_text(encoding="utf-8"), names)
    refused = [subject for subject in given if subject not in names]
    return Body.of(
        render_page("runbook.html", root="../", name=_name_of(file), html=html, names=names, refused=refused)
    )


def _runbooks(folder: Traversable) -> dict[str, Traversable]:
    files = folder.iterdir() if folder.is_dir() else ()
    return {_name_of(file).lower(): file for file in files if file.name.endswith(".md")}


def _name_of(file: Traversable) -> str:
    return file.name.removesuffix(".md")


def _meaning(source: str) -> str:
    """A runbook's first paragraph says what its alert means."""
    tokens = _markdown.parse(source)
    paragraphs = (text.content for tag, text in itertools.pairwise(tokens) if tag.type == "paragraph_open")
    return str(_markdown.renderInline(_LEAD_IN.sub("", next(paragraphs, ""))))


def _as_html(source: str, names: Mapping[str, str]) -> str:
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
            commands = (_filled(line, names) for line in token.content.splitlines())
            token.content = "".join(f'<pre class="command">{escape(command)}</pre>' for command in commands)
        for child in token.children or ():
            _fill_in_text(child, names)
    return str(_markdown.renderer.render(tokens, _markdown.options, {}))


def _fill_in_text(token: Token, names: Mapping[str, str]) -> None:
    """A link to another runbook passes the names on."""
    if token.type == "code_inline" and token.content.startswith(("condor_", "htcondor-exporter ")):
        token.content = _filled(token.content, names)
    elif token.type == "link_open" and names:
        token.attrSet("href", str(token.attrGet("href")).replace(".md", f".md?{urlencode(names)}", 1))


def _filled(command: str, names: Mapping[str, str]) -> str:
    return pasteable(_PLACEHOLDER.sub(lambda word: names.get(word[0].lower(), word[0]), command))


def _tokens_before(closing_type: str, tokens: list[Token], of_type: str) -> list[Token]:
    before = itertools.takewhile(lambda token: token.type != closing_type, tokens)
    return [token for token in before if token.type == of_type]
