"""Included in the fault tests' Celery workers: every task is delivered twice, and one word crashes extraction."""

import uuid

from celery.signals import task_prerun

from memory_admin.transfer import importing
from memory_admin.work import learning

POISON = "Poisonville"
_extract = learning.read_lines


def _crashing(lines, *arguments, **options):
    if any(POISON in line.text for line in lines):
        raise ValueError(lines)
    return _extract(lines, *arguments, **options)


learning.read_lines = _crashing
# One batch a round, so that an import can be caught halfway however fast the machine is.
importing.STEP_SECONDS = 0


@task_prerun.connect
def _deliver_again(task_id, task, **details):
    if not task_id.startswith("again-"):
        task.app.send_task(task.name, task_id=f"again-{uuid.uuid4()}", retry=False)
