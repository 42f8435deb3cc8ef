"""HTML from the templates in templates/, which all extend base.html."""

import hashlib
from urllib.parse import quote

import jinja2

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.render.history import figures
from htcondor_exporter.render.history.words import cause_words
from htcondor_exporter.text import printable
from htcondor_exporter.web.own_flags import pasteable

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"humanize": humanize, "printable": printable, "number": "{:,.10g}".format}
_templates.filters |= {
    "path": lambda name: quote(name, safe="", errors="replace"),
    "count": count,
    "pasteable": pasteable,
    # An element's id, from what it is about. By it a refresh knows the element again, wherever it has moved.
    "as_id": lambda about, prefix: f"{prefix}-{hashlib.blake2s(ascii(about).encode(), digest_size=6).hexdigest()}",
    "total": lambda counts: counts.total(),
}
_templates.globals |= {
    "availability_text": figures.availability_text,
    "brief": brief,
    "cause_words": cause_words,
    "count": count,
    "hours_text": figures.hours_text,
    "local": figures.local,
    "share_text": figures.share_text,
}


def render_page(template: str, *, root: str, **values: object) -> bytes:
    """`root` leads from the page to `/` (`./` or `../`): relative links also work behind a path prefix."""
    return _templates.get_template(template).render(root=root, **values).encode(errors="backslashreplace")
