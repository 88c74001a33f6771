"""Failures of the database and the disk, as clients and operators are told them."""

import errno
import shutil
import time
from typing import Literal

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.utils.translation import gettext as _

from companions.errors import Refusal, Unavailable
from companions.impatience import without_waiting
from memory_admin.queue import signals

RETRY_SECONDS = 5
LEAST_FREE_BYTES = 2**20
# A disk that has just refused a write may still take the small one by which readiness is checked.
FULL_SHOWN_SECONDS = 5
# A quota, or a limit on a file's size, reaches SQLite as a failed write.
_OUT_OF_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}
_POSTGRES_FULL, _POSTGRES_READ_ONLY = "53100", "25006"

_full_until = 0.0


class TryLater(Unavailable):
    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(RETRY_SECONDS)}


class OutOfRoom(TryLater):
    status = 507


def _code(error: BaseException) -> object:
    cause = error.__cause__ if isinstance(error, Error) else error
    return next(filter(None, (getattr(cause, name, None) for name in ("errno", "sqlite_errorname", "sqlstate"))), None)


def is_out_of_room(error: BaseException) -> bool:
    return _code(error) in (*_OUT_OF_ROOM, _POSTGRES_FULL)


def refusal_for(error: BaseException | None) -> Refusal | None:
    """What to tell a client. None for an error that is a fault of ours."""
    global _full_until
    if error is None or isinstance(error, Refusal):
        return error
    if is_out_of_room(error):
        _full_until = time.monotonic() + FULL_SHOWN_SECONDS
        return OutOfRoom(_("The server's disk is full. Send the same request again once there is room."))
    if _code(error) == _POSTGRES_READ_ONLY:
        return TryLater(_("The database is read-only for now. Send the same request again later."))
    if isinstance(error, OperationalError | InterfaceError):
        return TryLater(_("The database is unavailable. Please try again in a moment."))
    return None


def data_folder_is_full() -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free < LEAST_FREE_BYTES


def database_state() -> Literal["ok", "full", "read-only", "unavailable"]:
    """Tries a write, since a database that cannot take one still answers reads."""
    try:
        with without_waiting():
            signals.signal("writable")
    except Error as error:
        if is_out_of_room(error):
            return "full"
        return "read-only" if _code(error) == _POSTGRES_READ_ONLY else "unavailable"
    return "full" if connection.vendor == "sqlite" and data_folder_is_full() else "ok"


def lately_out_of_room() -> bool:
    return time.monotonic() < _full_until
