import json

from django.apps import apps
from django.db import models

from companions.accounts.models import Person
from memory_admin.transfer.inventory import INVENTORY, Erased, Held
from tests.export_samples import exported

MODELS = {model._meta.label: model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy}


def cascades_from_person(model, seen=()):
    parents = [
        field.related_model
        for field in model._meta.concrete_fields
        if field.is_relation and field.remote_field.on_delete is models.CASCADE and field.related_model not in seen
    ]
    return Person in parents or any(cascades_from_person(parent, (*seen, model)) for parent in parents)


def test_every_model_is_classified_for_export_and_erasure():
    assert INVENTORY.keys() == MODELS.keys(), "classify it in memory_admin/transfer/inventory.py"


def test_erasure_reaches_each_model_as_the_inventory_says():
    for label, entry in INVENTORY.items():
        if entry.erased in (Erased.CASCADE, Erased.NEVER):
            assert cascades_from_person(MODELS[label]) == (entry.erased is Erased.CASCADE), label


def test_the_export_has_a_section_for_each_exported_model_and_no_other(me):
    sections = {entry.section for entry in INVENTORY.values() if entry.held is Held.EXPORTED}
    assert json.loads(exported(me)).keys() == sections | {"format", "version", "exported_at", "deletion_secrets"}
