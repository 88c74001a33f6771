"""A worker's step: the LLM puts the profile and a rolling summary into prose. Both are complete without it."""

from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from collective.profiles import agreed_about, latest_profile
from companions.accounts.locking import raise_counter, unchanged
from companions.accounts.models import Person
from companions.conversations.models import Message, Summary
from companions.conversations.pending import pending_lines
from companions.conversations.summary import latest_lines
from companions.conversations.topics import quotable
from companions.language.llm import Model, Trouble
from companions.language.llm.asking import OUTAGES
from companions.language.llm.prose import summarize, write_profile
from companions.language.sentences import shorten
from companions.memories.notebook import notebook_of
from memory_admin.queue.llm import model_for_work
from memory_admin.transfer import importing

# A summary is written again after this many new lines: three exchanges.
EVERY = 6
LINE = 400
# An imported or abandoned conversation keeps its picked sentences until it is taken up again.
LIVE = timedelta(days=1)
# More facts than this make no short paragraph, and stay a list.
MOST_FACTS = 30


def write_prose(person: Person) -> bool:
    """One call a round, and only when no line is waiting. After an outage the rest waits for the person's next work."""
    model = model_for_work(person)
    if model is None or model.resting or _lines_are_waiting(person):
        return False
    try:
        return _write_profile(person, model) or _write_summary(person, model)
    except Trouble:
        return False


def _lines_are_waiting(person: Person) -> bool:
    to_learn = person.memory_enabled and pending_lines(person, "to_learn").exists()
    return to_learn or pending_lines(person, "to_index").exists() or importing.has_unfinished(person)


def _reraise_outage(trouble: Trouble) -> None:
    """Any other trouble is about this text, and asking again would bring the same."""
    if trouble.kind in OUTAGES:
        raise trouble


def _write_profile(person: Person, model: Model) -> bool:
    profile, agreed = latest_profile(person), agreed_about(person)
    # If the versions differ a fact has fallen, and the next pass makes a new one.
    if not (profile and profile.to_write and person.memory_enabled and agreed.version == profile.version):
        return False
    facts = list(person.memories.filter(pk__in=agreed.memory_ids).order_by("pk").values_list("text", flat=True))
    prose = ""
    try:
        prose = write_profile(model, facts) if 0 < len(facts) <= MOST_FACTS else ""
    except Trouble as trouble:
        _reraise_outage(trouble)
    with unchanged(person):
        person.profiles.filter(pk=profile.pk).update(prose=prose)
        person.profiles.filter(version__lte=profile.version, to_write=True).update(to_write=False)
        raise_counter(person, "memory_revision")
    return True


def _write_summary(person: Person, model: Model) -> bool:
    due = person.summaries.filter(to_write=True)
    live = Message.objects.filter(
        conversation=OuterRef("conversation"), imported=False, received_at__gte=timezone.now() - LIVE
    )
    if (dormant := due.exclude(Exists(live))).exists():
        with unchanged(person):
            dormant.update(to_write=False)
    summary = due.select_related("conversation").order_by("-conversation__last_at").first()
    if summary is None:
        return False
    changes: dict[str, object] = {"to_write": False}
    said = _what_to_summarize(person, summary)
    fresh = said.keys() - set(summary.prose_lines)
    if len(fresh) >= EVERY:
        # The lines count as tried, so that a model that fails at this is not asked again after every line.
        changes |= {"prose": "", "prose_lines": list(said)}
        try:
            changes["prose"] = summarize(model, list(said.values()))
        except Trouble as trouble:
            _reraise_outage(trouble)
    with unchanged(person):
        Summary.objects.filter(pk=summary.pk).update(**changes)
    return True


def _what_to_summarize(person: Person, summary: Summary) -> dict[int, tuple[str, str]]:
    """By line. What is said to a psychologist, or with the switch off, goes to no model in the background."""
    cast = {companion.pk: companion for companion in summary.conversation.cast.all()}
    if any(companion.is_psychologist for companion in cast.values()):
        return {}
    outdated, said = notebook_of(person).hidden_lines(), {}
    for line in latest_lines(summary.pk):
        if not line.off_record and line.pk not in outdated and (sentences := quotable(line)):
            speaker = cast[line.companion_id].name if line.companion_id else line.role.title()
            said[line.pk] = (speaker, shorten(" ".join(sentences), LINE))
    return said
