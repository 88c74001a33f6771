"""The Celery application: `celery -A memory_admin.celery worker`, and the same with `beat`."""

import os

from celery import Celery
from celery.schedules import crontab
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_admin.settings")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

DRAIN, SWEEP, NIGHTLY = "memory_admin.drain", "memory_admin.sweep", "memory_admin.nightly"
DELIVER = "memory_admin.deliver"

app = Celery("memory_admin", include=["memory_admin.work.tasks"])
app.conf.update(
    broker_url=settings.REDIS_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=1,
    # With the defaults, a broker that accepts connections and says nothing blocks a publisher for most of a minute.
    # Emulated acknowledgements would only requeue wake-ups, and a worker that tries to while Redis is down exits.
    broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 3, "ack_emulation": False},
    task_publish_retry=False,
    task_ignore_result=True,
    # Acknowledged on receipt: the database holds the work, so a lost task costs one sweep and nothing needs
    # redelivering, and the visibility time-out plays no part. A busy worker keeps no wake-ups from an idle one.
    task_acks_late=False,
    worker_prefetch_multiplier=1,
    # Or Celery would close the whole pool of connections after every task. `tasks` gives them back instead.
    CELERY_DB_REUSE_MAX=10_000,
    worker_hijack_root_logger=False,
    worker_enable_remote_control=False,
    beat_schedule_filename=str(settings.DATA_DIR / "beat-schedule"),
    beat_schedule={
        "sweep": {"task": SWEEP, "schedule": settings.SWEEP_SECONDS, "options": {"expires": 60}},
        "deliver": {"task": DELIVER, "schedule": settings.SWEEP_SECONDS, "options": {"expires": 60}},
        # Asked hourly and run once a day, so that a night on which beat was down is made up for.
        "nightly": {"task": NIGHTLY, "schedule": crontab(minute="0")},
    },
)
