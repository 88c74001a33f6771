from django.apps import AppConfig


class TurnsConfig(AppConfig):
    name = "memory_admin.actions.turns"
    # The tables and the record of migrations bear this name.
    label = "proxy"
