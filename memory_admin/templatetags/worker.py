"""The worker's health, for screens of the floors below, which cannot import it."""

from django import template

from memory_admin.queue.health import worker_health

register = template.Library()
register.simple_tag(worker_health)
