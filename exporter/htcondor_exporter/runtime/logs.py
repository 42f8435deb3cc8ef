"""Log lines on standard error, as logfmt or JSON. Foreign text cannot break out of its line."""

import json
import logging
from datetime import UTC, datetime

from htcondor_exporter.config.settings import Log
from htcondor_exporter.text import printable

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        level = record.levelname.replace("WARNING", "WARN")
        texts = {"msg": record.getMessage()}
        if record.exc_info:
            texts["traceback"] = self.formatException(record.exc_info)
        if self._as_json:
            return json.dumps({"time": moment, "level": level, **texts})
        quoted = (f"{key}={json.dumps(printable(text), ensure_ascii=False)}" for key, text in texts.items())
        return f"time={moment} level={level} {' '.join(quoted)}"


def set_up_logging(settings: Log) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(settings.format == "json"))
    # Libraries stay at warnings: their debug lines hold whole URLs, and so any secret in one.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("htcondor_exporter").setLevel(_LEVELS[settings.level])
    logging.raiseExceptions = False  # a full disk under the log is no reason to print more
