"""Reads the environment for the settings. A wrong value stops start-up with one line that names it."""

import ipaddress
import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SWITCH_WORDS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def switch(name: str, default: bool) -> bool:
    value = text(name, str(default)).lower()
    if value not in SWITCH_WORDS:
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}")
    return SWITCH_WORDS[value]


def number(name: str, default: int, *, least: int = 1) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def url(name: str, *schemes: str) -> str:
    """The value is never repeated in the error, since it may hold a password."""
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and "://" in value and parts.port != 0
    except ValueError:
        valid = False
    if value and not valid:
        raise ImproperlyConfigured(f"{name} must be a valid URL that starts with {schemes[0]}://")
    return value


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(one) for one in text(name).replace(",", " ").split()]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list networks such as 10.0.0.0/8: {error}") from None


def data_folder() -> Path:
    default = Path(text("XDG_DATA_HOME", "~/.local/share")) / "memory-admin"
    folder = Path(text("MEMORY_ADMIN_DATA_DIR", str(default))).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"MEMORY_ADMIN_DATA_DIR: cannot create {folder}: {error.strerror}") from None
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    try:
        if not path.exists():
            # Linked into place whole, so that processes that start together agree on one key.
            draft = folder / f"secret_key.{os.getpid()}"
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            try:
                os.link(draft, path)
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"MEMORY_ADMIN_DATA_DIR: cannot use {path}: {error.strerror}") from None


def database(folder: Path) -> dict[str, Any]:
    if address := url("DATABASE_URL", "postgres", "postgresql"):
        config = environ.Env.db_url_config(address)
        if not config["NAME"]:
            raise ImproperlyConfigured("DATABASE_URL must end with the name of a database")
        pool = {"min_size": 1, "max_size": number("MEMORY_ADMIN_DB_CONNECTIONS", 16), "timeout": 10}
        options = {"connect_timeout": 5, "pool": pool, **config.get("OPTIONS", {})}
        # Behind a pooler such as PgBouncer, nothing may outlive a transaction, and such cursors do.
        return {**config, "OPTIONS": options, "CONN_HEALTH_CHECKS": True, "DISABLE_SERVER_SIDE_CURSORS": True}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "memory.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }
