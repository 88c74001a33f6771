"""Django admin, for the server's staff. It shows no message, note or unpromoted memory."""

from memory_admin.admin import accounts, collective, companions, failures
from memory_admin.admin.base import site

__all__ = ["accounts", "collective", "companions", "failures", "site"]
