from django import template

from memory_admin.actions.checklist import is_finished

register = template.Library()
register.simple_tag(is_finished, name="checklist_finished")
