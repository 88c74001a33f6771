"""What an import did, in words."""

import re
from collections.abc import Sequence
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from companions.conversations.readers.problems import Question, Unreadable
from companions.memories.models import Observation
from memory_admin.transfer.models import Import

FORMATS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "gemini": "Gemini",
    "grok": "Grok",
    "open-webui": "Open WebUI",
    "librechat": "LibreChat",
    "sillytavern": "SillyTavern",
    "telegram": "Telegram",
    "whatsapp": "WhatsApp",
    "mem0": "mem0",
    "memories": _("Saved memories"),
    "messages": _("Messages (JSON)"),
    "csv": _("Messages (CSV)"),
    "document": _("Document"),
    "memory-admin": "Memory Admin",
}
SKIPPED = {
    "duplicate": _("Already here"),
    "deleted": _("Deleted earlier, and stays deleted"),
    "other_branch": _("Edited or regenerated versions that were not the ones shown"),
    "not_speech": _("System prompts, reasoning and tool calls"),
    "app_notice": _("Written by the app itself, such as calls and deleted messages"),
    "hidden": _("Hidden in the original chat"),
    "empty": _("No text"),
    "too_long": _("Too long to store"),
    "no_role": _("No way to tell who said it"),
    "malformed": _("Not a valid record of this format"),
    "other_file": _("Other files in the zip"),
    "assistant": _("Said by the assistant"),
    "other_person": _("From or about someone else"),
    "project_memory": _("Memories that belong to one of Claude's projects"),
    "expired": _("Expired"),
    "secret": _("Looks like a password, a key or a card number"),
    "no_companion": _("Needs a psychologist or an agent that this organization does not have"),
    "no_companion_named": _("Conversations, for which no companion was named"),
    "psychologist": _("Memories, which a psychologist does not keep"),
    "history": _("Collective history, which is restored only into an account with no memories"),
    "trace": _("Trace entries, which only the organization can restore"),
}
NOTICES = {
    "psychologist": _("Filed under a psychologist, so nothing is learnt from these messages"),
    "story": _("Imported as a story, so nothing is learnt from these messages"),
    "replaced_characters": _("Characters that cannot be stored were replaced with �"),
    "western_encoding": _("Not UTF-8, so read as Windows-1252; if accents look wrong, name the encoding"),
    "undated": _("No date in the file, so dated at the time of the import"),
    "future_date": _("Dated in the future, so dated at the time of the import"),
    "unread_date": _("The date could not be read, so dated like the message before"),
    "unread_memory_date": _("The date of a memory could not be read, so it stays in its text"),
    "speaker_absent": _("Chats in which the chosen speaker never wrote, so nothing is learnt from them"),
    "more_pages": _("The file is one page of a longer list; import the other pages too"),
    "off_record": _("Logged but not learnt from: marked “do not remember”, or memory was off"),
    "own_copy": _("Companions that this organization does not have were added as your own"),
}
_LEFT_OUT = "…"
_DATE_LIKE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[ tT][\d:.+ apmzAPMZ-]*)?")


def stored_form(problem: Unreadable) -> dict[str, Any]:
    """A report outlives its file and every deletion, and a cell that should hold a date may hold anything."""
    values = problem.values
    if "value" in values and not _DATE_LIKE.fullmatch(str(values["value"])):
        values = values | {"value": _LEFT_OUT}
    stored: dict[str, Any] = {"template": problem.template, "values": values, "member": problem.member}
    if isinstance(problem, Question):
        stored["question"] = {"option": problem.option, "choices": problem.choices}
    return stored


def without_names(stored: dict[str, Any]) -> dict[str, Any]:
    """The names of the file's speakers, users and members help only with the next try."""
    values = {key: _LEFT_OUT if key in ("names", "users") else value for key, value in stored["values"].items()}
    return {"template": stored["template"], "values": values, "member": ""}


def problem_text(stored: dict[str, Any]) -> str:
    text = gettext(stored["template"]) % stored["values"]
    return f"{stored['member']}: {text}" if stored["member"] else text


def error_of(job: Import) -> str:
    if not job.problem:
        return ""
    kept = {name: job.counts.get(name, 0) for name in ("messages", "memories")}
    if not any(kept.values()):
        return problem_text(job.problem) + " " + gettext("Nothing was added.")
    outcome = gettext(
        "What came before is kept (messages: %(messages)d, memories: %(memories)d). Importing again adds only the rest."
    )
    return f"{problem_text(job.problem)} {outcome % kept}"


def report_of(job: Import) -> dict[str, Any]:
    return reports_of([job])[0]


def reports_of(jobs: Sequence[Import]) -> list[dict[str, Any]]:
    """Of one person's imports. What was learnt is counted as it is now, so that it agrees with the memory page."""
    if not jobs:
        return []
    heard = Observation.objects.filter(person=jobs[0].person_id, imported_at__in=[job.created_at for job in jobs])
    learnt = dict(heard.values_list("imported_at").annotate(Count("memory", distinct=True)))
    return [_report(job, learnt.get(job.created_at, 0)) for job in jobs]


def _report(job: Import, learnt: int) -> dict[str, Any]:
    return {
        "id": str(job.uid),
        "format": job.format,
        "state": job.state,
        "progress": round(job.progress, 3),
        **{name: job.counts.get(name, 0) for name in ("conversations", "messages", "attachments", "memories")},
        "learnt": learnt,
        "skipped": _reasons(job.skipped, SKIPPED),
        "notices": _reasons(job.notices, NOTICES),
        "error": error_of(job) or None,
        "question": job.question,
        "created_at": job.created_at,
        "ended_at": job.ended_at,
        "undone_at": job.undone_at,
    }


def _reasons(counts: dict[str, int], details: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"reason": reason, "count": counts[reason], "detail": str(detail)}
        for reason, detail in details.items()
        if reason in counts
    ]
