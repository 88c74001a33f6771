"""The topic index: where the person and a companion are, and where they were just before."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from companions.accounts.locking import locked
from companions.accounts.models import Person
from companions.conversations.models import Message, Topic
from companions.conversations.scope import Scope
from companions.errors import NotFound
from companions.language.echo import without_context
from companions.language.secrets import holds_secret, is_bare_code
from companions.language.sentences import sentences, shorten
from companions.language.terms import stems
from companions.lookups import select

LOOK_BACK = 4
OPENING = 600
PHRASE = 120
RECENT = 4


class Gist(NamedTuple):
    """A line as topics and summaries see it: the sentences that they may quote, each with its stems."""

    line: Message
    sentences: dict[str, frozenset[str]]

    @property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*self.sentences.values())


def quotable(message: Message) -> list[str]:
    """The opening sentences of a line, if they may be repeated outside the log."""
    if message.withheld or message.kind == Message.Kind.DOCUMENT:
        return []
    text = without_context(message.text)[:OPENING]
    return [] if holds_secret(text) or is_bare_code(text) else sentences(text)


def stemmed_sentences(message: Message) -> dict[str, frozenset[str]]:
    return {sentence: frozenset(stems(sentence)) for sentence in quotable(message)}


def find_topics(gists: Sequence[Gist], *, before: Sequence[Gist], has_topic: bool) -> list[Topic]:
    """A topic starts where the person says something that has little in common with the last few lines.

    The rule looks no further back than `before`, so working in batches gives the same topics as a rebuild.
    """
    recent = [gist.terms for gist in before]
    topics: list[Topic] = []
    for gist in gists:
        line, terms = gist.line, gist.terms
        shared = terms & set().union(*recent[-LOOK_BACK:])
        recent.append(terms)
        turns = len(terms) >= 3 and len(shared) < len(terms) / 5
        if line.role == Message.Role.USER and (turns if has_topic or topics else len(terms) >= 2):
            phrase, _terms = max(gist.sentences.items(), key=lambda sentence: min(len(sentence[1]), 6))
            topics.append(
                Topic(
                    person_id=line.person_id,
                    conversation_id=line.conversation_id,
                    message_id=line.pk,
                    phrase=shorten(phrase, PHRASE),
                    at=line.said_at,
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
