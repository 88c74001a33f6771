from django import template

from memory_admin.actions.turns.doubts import recent_doubts

register = template.Library()
register.simple_tag(recent_doubts)
