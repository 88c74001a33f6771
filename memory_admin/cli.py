"""The `memory-admin` command."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_admin.settings")
    # The matrices here are small: BLAS threads would only compete with requests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    try:
        settings.INSTALLED_APPS  # noqa: B018 (Django would put off a wrong setting, then print a traceback)
        execute_from_command_line(["memory-admin", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"memory-admin: {error}")
    except OperationalError as error:
        setting = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "MEMORY_ADMIN_DATA_DIR"
        sys.exit(f"memory-admin: {setting}: cannot use the database: {str(error).splitlines()[0]}")
