"""Downloading an inventory, with limits on time and size.

No error repeats the URL or a library's message, since either may hold a secret.
"""

import base64
import http.client
import re
import ssl
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
import urllib3

from htcondor_exporter import __version__
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.durations import humanize
from htcondor_exporter.errors import InputError
from htcondor_exporter.sources.inventory.entries import SIZE_LIMIT, one_page
from htcondor_exporter.text import MEGABYTE, decode, read_text, too_large

_QUERY_PATH = "/api/v1/query"
_QUERY_FAILURES = (400, 422, 503)  # Prometheus explains these in its body
_HEADERS = {"User-Agent": f"htcondor-exporter/{__version__}", "Accept": "application/json, */*;q=0.9"}
_SHORTEST_SECRET = 8  # shorter values in a query string, such as `format=csv`, are not taken for secrets


@dataclass
class _Bearer(requests.auth.AuthBase):
    """Passed as `auth`, it overrides ~/.netrc. requests drops it on a redirect to another host, port or scheme."""

    token: str = field(repr=False)

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


def download(settings: InventorySettings) -> tuple[str, bool]:
    """The answer's text, and whether it contains one of the request's credentials and so must not be quoted."""
    token = _read_token(settings.token_file) if settings.token_file else None
    if settings.ca_file and not settings.ca_file.exists():
        raise InputError("the CA file does not exist", settings.ca_file)
    try:
        body = _get(settings, token)
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        raise InputError(_explain(error, settings), settings.name) from None
    text = decode(body, settings.name, SIZE_LIMIT)
    unescaped = text.replace("\\/", "/")  # as some JSON writers spell a slash
    return text, any(secret in unescaped for secret in _secrets(settings.source, token))


def _get(settings: InventorySettings, token: str | None) -> bytes:
    deadline = time.monotonic() + settings.timeout
    url = urlsplit(settings.source)
    if settings.query:
        url = url._replace(path=url.path.rstrip("/").removesuffix(_QUERY_PATH) + _QUERY_PATH)

    def drop_redirect_body(response: requests.Response, **_: object) -> None:
        if response.is_redirect:
            response.close()  # requests would read it, without a limit
            if time.monotonic() > deadline:
                raise TimeoutError

    with requests.get(
        url.geturl(),
        params={"query": settings.query},
        headers=_HEADERS,
        auth=_Bearer(token) if token else None,
        verify=str(settings.ca_file) if settings.ca_file else True,
        timeout=float(settings.timeout),
        hooks={"response": drop_redirect_body},
        stream=True,
    ) as response:
        is_json = "json" in response.headers.get("Content-Type", "")
        if response.status_code != 200 and not (settings.query and is_json and response.status_code in _QUERY_FAILURES):
            raise InputError(_refusal(response.status_code), settings.name)
        if response.links.keys() & {"next", "prev"}:
            raise InputError(str(one_page()), settings.name)
        if (response.raw.length_remaining or 0) > SIZE_LIMIT:
            raise too_large(settings.name, SIZE_LIMIT)
        body = bytearray()
        while chunk := response.raw.read1(MEGABYTE, decode_content=True):
            body += chunk
            if len(body) > SIZE_LIMIT:
                raise too_large(settings.name, SIZE_LIMIT)
            if time.monotonic() > deadline:
                raise TimeoutError
        return bytes(body)


def _read_token(path: Path) -> str:
    token = read_text(path, MEGABYTE).strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError("must hold one token, on one line", path)
    return token


def _secrets(source: str, token: str | None) -> list[str]:
    url = urlsplit(source)
    values = [value for _, value in parse_qsl(url.query)] + [pair.split("=", 1)[-1] for pair in url.query.split("&")]
    secrets = [value for value in values if len(value) >= _SHORTEST_SECRET]
    if url.username or url.password:
        login = unquote(f"{url.username}:{url.password or ''}")
        secrets += unquote(url.password or url.username or ""), base64.b64encode(login.encode()).decode()
    return [*secrets, token] if token else secrets


def _refusal(status: int) -> str:
    phrase = next((known.phrase for known in http.HTTPStatus if known == status), "")
    hint = "; check `token_file`" if status in (401, 403) else ""
    return f"the server answered HTTP {status} {phrase}".rstrip() + hint


def _explain(error: BaseException, settings: InventorySettings) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, TimeoutError):
            return f"no whole answer within {humanize(max(1, settings.timeout))}"
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"the server's certificate is not trusted ({cause.verify_message}); check `ca_file`"
        if isinstance(cause, http.client.IncompleteRead | http.client.RemoteDisconnected):
            return "the answer was cut off"
        if isinstance(cause, OSError) and isinstance(cause.errno, int) and cause.strerror:
            return f"cannot be fetched: {cause.strerror}"
        error, cause = cause, cause.__cause__ or cause.__context__
    return f"cannot be fetched: {type(error).__name__}"
