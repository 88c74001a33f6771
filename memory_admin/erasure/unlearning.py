"""Taking back what was learnt by mistake. Nobody asked for it to be forgotten, so nothing is withheld or marked."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, F, Max, OuterRef, QuerySet

from companions.accounts.models import Person
from companions.batches import Among, delete_rows
from companions.conversations.models import Message
from companions.memories.models import CURRENT_AGAIN, ChatRequest, Memory, Observation
from memory_admin.erasure.memories import queue_deep_pass, remove_memories
from memory_admin.erasure.residue import erasing


def unlearn_lines(person: Person, lines: QuerySet[Message]) -> None:
    """As if they had never been read. The lines stay."""
    with erasing(person):
        requests = person.chat_requests.filter(message__in=lines)
        restore_forgotten(person, requests)
        delete_rows(requests)
        _restore_ended(person, lines)
        discard_observations(person, person.observations.filter(message__in=lines))


def restore_forgotten(person: Person, requests: QuerySet[ChatRequest]) -> None:
    """Inside an erasure. One that was contradicted meanwhile stays replaced, for that reason."""
    forgotten = person.memories.filter(requests__in=requests, reason=Memory.Reason.FORGOTTEN)
    _revive(person, list(forgotten.filter(replaced_by=None).values_list("pk", flat=True)))
    forgotten.update(reason=Memory.Reason.CONTRADICTED)


def _restore_ended(person: Person, lines: QuerySet[Message]) -> None:
    if memory_ids := list(person.memories.filter(ended_by__in=lines).values_list("pk", flat=True)):
        _revive(person, memory_ids)
        queue_deep_pass(person)


def discard_memories(person: Person, memory_ids: Collection[int]) -> None:
    discard_observations(person, person.observations.filter(Among("memory_id", memory_ids)))


def discard_observations(person: Person, observations: QuerySet[Observation]) -> None:
    """The memories that rested on them alone go too, and what those had replaced is current again."""
    with erasing(person):
        observations = observations.filter(person=person)
        touched = set(observations.values_list("memory_id", flat=True))
        if not touched:
            return
        delete_rows(observations)
        memories = person.memories.filter(Among("pk", touched))
        heard = Observation.objects.filter(memory=OuterRef("pk"))
        successors = dict(memories.filter(~Exists(heard)).values_list("pk", "replaced_by_id"))
        last_said = heard.order_by("-said_at").values("said_at")[:1]
        memories.filter(Exists(heard), confirmed_at=None).update(said_at=last_said, to_review=True)
        _hand_on(person, successors)
        remove_memories(person, successors.keys())
        _settle_again(person, touched - successors.keys())
        queue_deep_pass(person)


def _hand_on(person: Person, successors: Mapping[int, int | None]) -> None:
    """What a discarded memory replaced is current again, unless that one had been replaced in its turn."""
    revived = []
    successor: int | None
    for pk, successor in person.memories.filter(Among("replaced_by_id", successors)).values_list("pk", "replaced_by"):
        passed = {pk}
        while successor is not None and successor in successors and successor not in passed:
            passed.add(successor)
            successor = successors[successor]
        if successor is None or successor in passed:
            revived.append(pk)
        else:
            Memory.objects.filter(pk=pk).update(replaced_by=successor)
    _revive(person, revived)


def _settle_again(person: Person, memory_ids: Collection[int]) -> None:
    """A memory may have won over another only by the observations that are gone."""
    beaten = person.memories.filter(Among("replaced_by_id", memory_ids), said_at__gt=F("replaced_by__said_at"))
    for pk, loser, said_at in beaten.values_list("pk", "replaced_by", "said_at"):
        _revive(person, [pk])
        Observation.objects.filter(memory=loser).update(superseded=True)
        Memory.objects.filter(pk=loser).update(
            status=Memory.Status.REPLACED, reason=Memory.Reason.CONTRADICTED, replaced_by=pk, contradicted_at=said_at
        )


def _revive(person: Person, memory_ids: Collection[int]) -> None:
    """Inside an erasure. Their evidence counts again, back to the latest memory that they had replaced themselves."""
    beaten = Memory.objects.filter(replaced_by=OuterRef("pk")).values("replaced_by").annotate(last=Max("said_at"))
    memories = person.memories.filter(Among("pk", memory_ids))
    memories.update(**CURRENT_AGAIN, contradicted_at=beaten.values("last"), to_review=True)
    heard = Observation.objects.filter(Among("memory_id", memory_ids), superseded=True)
    heard.exclude(pk__in=heard.filter(said_at__lt=F("memory__contradicted_at"))).update(superseded=False)
