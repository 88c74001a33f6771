from memory_admin.actions.turns.apps import TurnsConfig as TurnsConfig
