"""The product's settings on a throwaway data folder: on SQLite, or with TEST_DATABASE=postgres on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from tests.services import Postgres, product_environment

_folder = tempfile.mkdtemp(prefix="memory-admin-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
_environment = product_environment(_folder, MEM0_TELEMETRY="False", OPENBLAS_NUM_THREADS="1")
if os.environ.get("TEST_DATABASE") == "postgres":
    _postgres = Postgres()
    atexit.register(_postgres.close)
    _environment["DATABASE_URL"] = _postgres.new_database()
for _name in os.environ.keys() - _environment.keys():
    del os.environ[_name]
os.environ.update(_environment)

from memory_admin.settings import *  # noqa: E402, F403
from memory_admin.settings import DATABASES  # noqa: E402

if "DATABASE_URL" not in _environment:
    # A file, and not memory, so that threads share it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client lists all the static files.
WHITENOISE_AUTOREFRESH = True
