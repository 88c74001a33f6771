"""A throwaway SQLite database for the search benchmarks. Import this before any model."""

import atexit
import os
import shutil
import tempfile
import uuid
from collections.abc import Sequence

import django
from django.core.management import call_command

_folder = tempfile.mkdtemp(prefix="memory-admin-benchmark-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(MEMORY_ADMIN_DATA_DIR=_folder, DJANGO_SETTINGS_MODULE="memory_admin.settings")
os.environ.pop("DATABASE_URL", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
django.setup()
call_command("migrate", verbosity=0)

from companions.accounts.locking import locked  # noqa: E402
from companions.accounts.models import Organization, Person  # noqa: E402
from companions.conversations.cast import put_companion  # noqa: E402
from companions.conversations.log import MAX_LINES, Line, store_lines  # noqa: E402

_organization = Organization.objects.create(slug="benchmark", name="Benchmark")
_companion = put_companion(_organization.pk, "ada", name="Ada", kind="companion")


def new_person(language: str = "en") -> Person:
    return Person.objects.create(organization=_organization, user_id=uuid.uuid4().hex, language=language)


def store(person: Person, lines: Sequence[Line]) -> None:
    for start in range(0, len(lines), MAX_LINES):
        with locked(person):
            store_lines(person, conversation="history", cast=[_companion], lines=lines[start : start + MAX_LINES])
