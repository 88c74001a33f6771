"""Logs as JSON lines that hold none of people's words."""

import json
import logging
import traceback
from datetime import UTC, datetime


class WordlessFormatter(logging.Formatter):
    """Keeps an exception's type and frames, never its message: parsers and databases quote their input there.

    A request is named by its route, since a path holds ids that clients chose. Libraries' messages are left as
    templates, without their arguments.
    """

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.partition(".")[0] in ("memory_admin", "collective", "companions")
        entry: dict[str, object] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage() if ours else str(record.msg),
        }
        if match := getattr(getattr(record, "request", None), "resolver_match", None):
            entry |= {"message": "request failed", "route": match.route, "status": getattr(record, "status_code", None)}
        if record.exc_info and record.exc_info[0]:
            entry["exception"] = record.exc_info[0].__name__
            entry["frames"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(record.exc_info[2])]
        return json.dumps(entry)
