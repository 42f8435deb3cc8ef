"""The pages' one script. idiomorph (0BSD) is the file of its npm package, unchanged; its licence lies beside it."""

import functools
from importlib import resources

from htcondor_exporter.web.snapshot import Body

_FILES = ("idiomorph-0.8.0/idiomorph.min.js", "place.js", "refresh.js")


@functools.cache
def script() -> Body:
    return Body.of(b"\n".join(resources.files(__package__).joinpath(name).read_bytes() for name in _FILES))
