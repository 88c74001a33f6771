"""Deleting a person's own companion, with its conversations and the memories that it alone heard."""

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from companions.accounts.keys import revoke
from companions.accounts.models import Person
from companions.batches import Among, delete_rows
from companions.conversations.models import Companion, Message
from companions.errors import Forbidden
from companions.memories.models import Memory, Observation
from memory_admin.erasure.lines import delete_messages
from memory_admin.erasure.memories import MemoryDeletion, queue_deep_pass
from memory_admin.erasure.residue import erasing


def only_heard_by(companion: Companion) -> QuerySet[Memory]:
    others = Observation.objects.filter(memory=OuterRef("pk")).exclude(companion=companion)
    return Memory.objects.filter(~Exists(others), pk__in=companion.observations.values("memory"))


def delete_companion(person: Person, companion: Companion) -> None:
    if companion.owner_id != person.pk:
        raise Forbidden(_("Only your own companions can be deleted."))
    unshared = MemoryDeletion(person, only_heard_by(companion), narrowly=True)
    with erasing(person):
        unshared.carry_out()
        shared = set(companion.observations.values_list("memory_id", flat=True))
        delete_messages(person, Message.objects.filter(conversation__cast=companion))
        delete_rows(companion.conversations.all())
        revoke(person.keys.filter(companion_slug=companion.slug))
        delete_rows(Companion.objects.filter(pk=companion.pk))
        if shared:
            last_said = Observation.objects.filter(memory=OuterRef("pk")).order_by("-said_at").values("said_at")[:1]
            remaining = person.memories.filter(Among("pk", shared))
            remaining.update(said_at=last_said, to_review=True)
            # It may have been the only one to hear that a contradicted fact was true again.
            outdated = remaining.filter(said_at__lt=F("contradicted_at"))
            outdated.exclude(confirmed_at__gte=F("contradicted_at")).update(status=Memory.Status.REPLACED)
            queue_deep_pass(person)
