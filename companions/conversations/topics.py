"""The topic index: where the person and a companion are, and where they were just before."""

from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.models import Message, Topic
from companions.conversations.scope import Scope
from companions.errors import NotFound
from companions.language.echo import without_context
from companions.language.secrets import holds_secret
from companions.language.sentences import sentences, shorten
from companions.language.terms import stems
from companions.lookups import select

LOOK_BACK = 4
OPENING = 600
PHRASE = 120
RECENT = 4


def quotable(message: Message) -> list[str]:
    """The opening sentences of a line, if they may be repeated outside the log."""
    if message.withheld or message.kind == Message.Kind.DOCUMENT:
        return []
    text = without_context(message.text)[:OPENING]
    return [] if holds_secret(text) else sentences(text)


def find_topics(lines: Sequence[Message], *, before: Sequence[Message], has_topic: bool) -> list[Topic]:
    """A topic starts where the person says something that has little in common with the last few lines.

    The rule looks no further back than `before`, so working in batches gives the same topics as a rebuild.
    """
    recent = [set(stems(" ".join(quotable(line)))) for line in before]
    topics: list[Topic] = []
    for line in lines:
        said = quotable(line)
        terms = set(stems(" ".join(said)))
        shared = terms & set().union(*recent[-LOOK_BACK:])
        recent.append(terms)
        turns = len(terms) >= 3 and len(shared) < len(terms) / 5
        if line.role == Message.Role.USER and (turns if has_topic or topics else len(terms) >= 2):
            phrase = max(said, key=lambda sentence: min(len(stems(sentence)), 6))
            topics.append(
                Topic(
                    person_id=line.person_id,
                    conversation_id=line.conversation_id,
                    message=line,
                    phrase=shorten(phrase, PHRASE),
                    at=line.at,
                    off_record=line.off_record,
                )
            )
    return topics


def where_we_are(person: Person, scope: Scope) -> list[Topic]:
    """Pinned topics, then the latest few. One that came up in several sessions counts once, at its latest."""
    in_scope, conversations = scope.narrowing_sql()
    pins = f"(SELECT count(*) FROM {Topic._meta.db_table} WHERE person_id = %s AND pinned)"
    latest = f"person_id = %s AND {in_scope} ORDER BY pinned DESC, at DESC LIMIT {RECENT * 6} + {pins}"
    chosen: list[Topic] = []
    seen: list[set[str]] = []
    for topic in select(Topic, latest, person.pk, *conversations, person.pk):
        terms = set(stems(topic.phrase))
        if not _is_allowed(topic, scope) or (not topic.pinned and _among(terms, seen)):
            continue
        seen.append(terms)
        if not topic.done:
            chosen.append(topic)
        if sum(not one.pinned for one in chosen) == RECENT:
            break
    return chosen


def _is_allowed(topic: Topic, scope: Scope) -> bool:
    # A line loses its topic in the transaction that withholds it.
    return scope.allows(
        line=topic.message_id, conversation=topic.conversation_id, off_record=topic.off_record, withheld=False
    )


def _among(terms: set[str], others: Collection[set[str]]) -> bool:
    return any(2 * len(terms & other) > min(len(terms), len(other)) for other in others)


def mark_topic(person: Person, topic_id: int, *, pinned: bool | None = None, done: bool | None = None) -> Topic:
    with locked(person):
        topic = person.topics.filter(pk=topic_id).first()
        if topic is None:
            raise NotFound(_("No such topic."))
        if pinned is not None:
            topic.pinned, topic.done = pinned, topic.done and not pinned
        if done is not None:
            topic.done, topic.pinned = done, topic.pinned and not done
        topic.save(update_fields=["pinned", "done"])
    return topic
