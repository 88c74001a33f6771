"""Short texts by the model. One that does not keep to what the model was given is `Trouble`, like no answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from companions.language.lexicon import LEXICONS
from companions.language.llm.asking import Model, Task
from companions.language.llm.grounding import keeps_to
from companions.language.llm.reading import storable
from companions.language.secrets import holds_secret

Said = tuple[str, str]  # speaker, text
NOTE_KINDS = ("goal", "exercise", "helps")

SUMMARY = Task(
    "Summarize this stretch of a conversation in at most four plain sentences, in its language: what was discussed, "
    "decided and left open. Use only what the lines say, and keep their names and numbers as written. "
    "Answer with the summary alone."
)
PROFILE = Task(
    "Turn these facts about one person into one short plain paragraph in the third person. State every fact and "
    "nothing else: no guesses, no gender that is not given, no praise. Keep each fact's language, key words, names "
    "and numbers as written. Answer with the paragraph alone."
)
OPENER = (
    "{instructions}\n\nYou are writing first. Write one or two warm sentences in {language} that pick up what the "
    "person once said, and ask about it: how it went, if it is marked as just past. You know nothing else about them, "
    "so invent nothing. Answer with the message alone."
)
NOTE = Task(
    "These are the latest lines between a person and an AI psychologist. If they have just arrived at a goal, an "
    "exercise to try, or something that helps, and it is not among the notes kept already, propose it as one note: "
    "a short sentence in the person's voice and language. Otherwise propose none. Answer in JSON: "
    '{"notes": [{"kind": "goal" | "exercise" | "helps", "text": "..."}]}',
    key="notes",
    fields={"kind": {"type": "string", "enum": list(NOTE_KINDS)}, "text": {"type": "string"}},
)


@dataclass(frozen=True)
class Proposal:
    kind: str
    text: str


def summarize(model: Model, lines: Sequence[Said]) -> str:
    source = "\n".join(f"{speaker}: {said}" for speaker, said in lines)
    return model.write(SUMMARY, {"lines": _as_data(lines)}, lambda text: _sound(text, source, share=0.3, limit=900))


def write_profile(model: Model, facts: Sequence[str]) -> str:
    """It stands in for the facts in a context, so it must hold each of them too."""
    source = "\n".join(facts)

    def sound(text: str) -> bool:
        complete = all(keeps_to(fact, text, share=0.6) for fact in facts)
        return complete and _sound(text, source, share=0.6, limit=200 + 2 * len(source))

    return model.write(PROFILE, {"facts": facts}, sound)


def write_first(model: Model, *, instructions: str, memories: Sequence[str], language: str) -> str:
    task = Task(OPENER.format(instructions=instructions, language=LEXICONS.get(language, LEXICONS["en"]).name))
    # A greeting is mostly new words, so only its names and numbers are held to the source.
    source = "\n".join([instructions, *memories])
    return model.write(task, {"said": memories}, lambda text: _sound(text, source, share=0, limit=700))


def propose_note(model: Model, lines: Sequence[Said], kept: Sequence[str]) -> Proposal | None:
    for note in model.items(NOTE, {"lines": _as_data(lines), "notes_kept": kept}):
        kind, text = note.get("kind"), note.get("text")
        if kind in NOTE_KINDS and isinstance(text, str) and 0 < len(text := storable(text).strip()) <= 300:
            return None if text in kept or holds_secret(text) else Proposal(kind, text)
    return None


def _as_data(lines: Sequence[Said]) -> list[dict[str, str]]:
    return [{"speaker": speaker, "text": text} for speaker, text in lines]


def _sound(text: str, source: str, *, share: float, limit: int) -> bool:
    is_prose = len(text) <= limit and not text.startswith(("{", "[", "```"))
    return is_prose and keeps_to(text, source, share=share) and not holds_secret(text)
