"""All that the routes read of a request. Unlike aiohttp's own, it can be sent to another process."""

from collections.abc import Mapping
from typing import NamedTuple

from yarl import URL


class Request(NamedTuple):
    method: str
    url: URL  # without the host
    accept: str = ""

    @property
    def path(self) -> str:
        return self.url.path

    @property
    def query(self) -> Mapping[str, str]:
        return self.url.query
