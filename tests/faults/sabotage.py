"""Included in the fault tests' Celery workers: every task is delivered twice, and one word crashes extraction."""

import uuid

from celery.signals import task_prerun

from memory_admin.transfer import importing
from memory_admin.work import learning

POISON = "Poisonville"
_extract = learning.extract_facts


def _crashing(texts, *arguments, **options):
    if any(POISON in text for text in texts):
        raise ValueError(texts)
    return _extract(texts, *arguments, **options)


learning.extract_facts = _crashing
# One batch a round, so that an import can be caught halfway however fast the machine is.
importing.STEP_SECONDS = 0


@task_prerun.connect
def _deliver_again(task_id, task, **details):
    if not task_id.startswith("again-"):
        task.app.send_task(task.name, task_id=f"again-{uuid.uuid4()}", retry=False)
