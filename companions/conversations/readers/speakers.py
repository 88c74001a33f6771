"""Which of the people in a file is the one who imports it. Nobody else's words are ever evidence."""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence

from .archive import Source
from .items import Notice, Options, Pause, storable_name
from .problems import Question, Unreadable, gettext_noop, shown
from .words import fold

MOST_OFFERED = 50
MOST_COUNTED = 100_000

Speaker = tuple[str, str]
"""A name, and the app's id for its bearer, if it has one."""


def which_speaker(names: Sequence[str]) -> Question:
    message = gettext_noop("The speakers in the file are %(names)s. Name the one who is you in the “speaker” option.")
    return Question(message, "speaker", _offered(names), names=_listed(names))


def which_user(users: Sequence[str]) -> Question:
    message = gettext_noop("The file has memories of these users: %(users)s. Choose one with the “file_user” option.")
    return Question(message, "file_user", _offered(users), users=_listed(users))


def _offered(names: Sequence[str]) -> list[str]:
    return [storable_name(name) for name in names[:MOST_OFFERED]]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:10])) + (", …" if len(names) > 10 else "")


def count_lines(speakers: Iterable[Speaker | None]) -> Generator[Pause, None, Counter[Speaker]]:
    counts: Counter[Speaker] = Counter()
    try:
        for speaker in speakers:
            if speaker and (len(counts) < MOST_COUNTED or speaker in counts):
                counts[speaker] += 1
            yield Pause()
    except Unreadable:
        # The reading that follows stops at the same place, having given what came before it.
        if not counts:
            raise
    return counts


def own_speaker(counts: Counter[Speaker], source: Source, options: Options) -> Generator[Notice, None, Speaker | None]:
    """The one who was chosen, else the one with the person's name. Namesakes are told apart by their ids."""
    bearers = Counter(_key(name) for name, _ in counts)
    labels = {
        (name, key): f"{name[:60]} ({key})" if key and bearers[_key(name)] > 1 else name
        for (name, key), _ in counts.most_common()
    }
    # In a zip of several chats, the person may have another name in some, and never write in others.
    wanted = [options.speaker] if options.speaker and source.alone else [options.speaker, *options.own_names]
    for name in filter(None, wanted):
        alike = [speaker for speaker, label in labels.items() if _key(label) == _key(name)]
        if len(found := [speaker for speaker in alike if labels[speaker] == name] or alike) == 1:
            return found[0]
    if labels and (source.alone or not options.speaker):
        raise which_speaker(list(labels.values()))
    if labels:
        yield Notice("speaker_absent")
    return None


def _key(name: str) -> str:
    return " ".join(fold(name).split())
