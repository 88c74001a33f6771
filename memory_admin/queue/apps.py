from django.apps import AppConfig


class QueueConfig(AppConfig):
    name = "memory_admin.queue"
    # Its tables and migrations were released under this label.
    label = "work"
