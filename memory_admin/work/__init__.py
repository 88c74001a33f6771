"""The work pipeline. Work lives in the database; a thread of `serve` or a Celery worker takes it from there."""
