"""What the person asked of their memory in chat, and taking it back."""

from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.errors import NotFound
from companions.language.facts.relations import OFF_LIMITS
from companions.memories.models import ChatRequest, Memory
from companions.memories.notebook import change_memories, fact_of
from memory_admin import erasure
from memory_admin.erasure.lines import change_lines
from memory_admin.erasure.memories import MemoryDeletion
from memory_admin.erasure.residue import erasing
from memory_admin.erasure.unlearning import restore_forgotten
from memory_admin.queue.jobs import request_work

Kind = ChatRequest.Kind


def standing_requests(person: Person) -> QuerySet[ChatRequest]:
    memories = Prefetch("memories", Memory.objects.defer("vector").order_by("pk"))
    return person.chat_requests.filter(withdrawn=False).select_related("message").prefetch_related(memories)


def find_request(person: Person, pk: int) -> ChatRequest:
    if found := standing_requests(person).filter(pk=pk).first():
        return found
    raise NotFound(_("No such request."))


def withdraw_request(person: Person, request: ChatRequest) -> None:
    """As if it had not been made: what it put out of use is told again, and what it kept from being learnt is read."""
    with erasing(person):
        asked = ChatRequest.objects.filter(pk=request.pk)
        asked.update(withdrawn=True)
        restore_forgotten(person, asked)
        if request.kind == Kind.SECRET:
            change_memories(person, request.memories.values_list("pk", flat=True), private=False, to_review=True)
        elif request.kind == Kind.AVOID:
            subjects = [one.pk for one in request.memories.all() if fact_of(one).frame.main.attribute == OFF_LIMITS]
            erasure.discard_memories(person, subjects)
        elif request.kind == Kind.SKIP and not request.message.withheld:
            change_lines(person, [request.message_id], off_record=False, to_learn=True)
        request_work(person)


def delete_what_was_asked(person: Person, request: ChatRequest) -> None:
    """For good: the memories that it is about, and the line too if that held what was not to be remembered."""
    deletion = MemoryDeletion(person, person.memories.filter(requests=request))
    with erasing(person):
        deletion.carry_out()
        if request.kind in (Kind.SKIP, Kind.FORGET):
            erasure.delete_message(person, request.message)
        else:
            ChatRequest.objects.filter(pk=request.pk).delete()
