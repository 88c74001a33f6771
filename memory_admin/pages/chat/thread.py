"""One conversation as the chat page shows it. It is stored only with its first line."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.accounts.validation import check_id
from companions.conversations.cast import find_cast
from companions.conversations.log import Line
from companions.conversations.models import Companion, Conversation, Message
from companions.errors import Invalid, NotFound
from companions.memories.models import Memory
from memory_admin.actions.messages import receive
from memory_admin.context import Audience, audience_for

# Only so many of the latest lines ask again whether they have been learnt from.
WATCHED = 3


@dataclass(frozen=True)
class Thread:
    person: Person
    id: str
    cast: Sequence[Companion]
    stored: Conversation | None
    # Until the first line is stored, the address says whether it will be a story.
    begins_as_story: bool = False

    @property
    def query(self) -> str:
        new_cast = [] if self.stored else [companion.slug for companion in self.cast]
        return urlencode({"c": self.id, "with": new_cast, "story": ["1"] if self.begins_as_story else []}, doseq=True)

    @property
    def is_story(self) -> bool:
        return self.is_always_story or (self.stored.fiction if self.stored else self.begins_as_story)

    @property
    def is_always_story(self) -> bool:
        return any(companion.fiction for companion in self.cast)

    @property
    def url(self) -> str:
        return f"{reverse('chat')}?{self.query}"

    @property
    def psychologist(self) -> Companion | None:
        return self.cast[0] if self.cast[0].is_psychologist else None

    @property
    def retired(self) -> bool:
        return any(companion.retired for companion in self.cast)

    @property
    def lines(self) -> QuerySet[Message]:
        return self.stored.messages.all() if self.stored else Message.objects.none()

    def add(self, line: Line, *, received_at: datetime | None = None) -> None:
        story = self.begins_as_story
        receive(self.person, conversation=self.id, cast=self.cast, lines=[line], received_at=received_at, fiction=story)

    def speaker(self, line: Message) -> str:
        return line.speaker or next((one.name for one in self.cast if one.pk == line.companion_id), "")

    def audience(self, companion: Companion) -> Audience:
        return audience_for(self.person, companion, conversation=self.id, companions=[one.slug for one in self.cast])


def find_thread(person: Person, query: QueryDict) -> Thread:
    """`c` names the conversation and, while it is new, `with` its cast."""
    identifier = check_id("c", query.get("c", ""))
    if stored := person.conversations.filter(client_id=identifier).first():
        return Thread(person, identifier, list(stored.cast.order_by("name", "pk")), stored)
    if not (slugs := query.getlist("with")):
        raise NotFound(_("No such conversation."))
    try:
        cast = sorted(find_cast(person, slugs), key=lambda one: one.name)
    except Invalid as invalid:
        # An address like this one stays in the browser's history after its companion is deleted.
        raise NotFound(_("This chat is no longer there. %(cause)s") % {"cause": invalid.message}) from None
    return Thread(person, identifier, cast, None, begins_as_story="story" in query)


@dataclass(frozen=True)
class Shown:
    line: Message
    speaker: str
    memories: Sequence[Memory]
    learning: bool


def show(thread: Thread, lines: Sequence[Message]) -> list[Shown]:
    """Each line with what was remembered from it."""
    memories: dict[int | None, dict[int, Memory]] = defaultdict(dict)
    heard = thread.person.observations.filter(message__in=lines).select_related("memory").order_by("pk")
    for observation in heard.defer("memory__vector", "memory__frame"):
        memories[observation.message_id][observation.memory_id] = observation.memory
    waiting = [line for line in lines if line.to_learn and not line.set_aside and thread.person.memory_enabled]
    return [
        Shown(line, thread.speaker(line), list(memories[line.pk].values()), line in waiting[-WATCHED:])
        for line in lines
    ]
