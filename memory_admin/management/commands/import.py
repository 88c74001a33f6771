import sys
from argparse import BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from companions.conversations.pending import Stage, pending_lines
from companions.conversations.readers import archive
from companions.conversations.readers.dates import DATE_ORDERS
from companions.conversations.readers.upload import READERS
from memory_admin.management.base import DataCommand
from memory_admin.management.people import FOR_EVER, add_person_arguments, named_organization
from memory_admin.queue import spool
from memory_admin.queue.jobs import Ticket
from memory_admin.queue.models import Job
from memory_admin.transfer import importing, uploads
from memory_admin.transfer.models import Import
from memory_admin.transfer.newcomers import person_for_upload
from memory_admin.transfer.report import report_of
from memory_admin.work.waiting import wait_for


class Command(DataCommand):
    help = "Imports chats, memories, documents or a Memory Admin export for one person, who is created if need be."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_person_arguments(parser)
        parser.add_argument("--companion", default="", help="whom to file it under")
        parser.add_argument("--format", default="", choices=READERS, help="overrides detection")
        parser.add_argument("--encoding", default="")
        parser.add_argument("--date-order", default="", choices=DATE_ORDERS)
        parser.add_argument("--file-user", default="", help="which user of a mem0 file to import")
        parser.add_argument("--speaker", default="", help="the person's name among the file's speakers")
        parser.add_argument(
            "--fiction", action=BooleanOptionalAction, help="whether its chats are stories; by default, role-play is"
        )

    def handle(self, *, file: Path, org: str, user: str, companion: str, **options: Any) -> None:
        organization = named_organization(org)
        options["name"] = file.name.encode(errors="replace").decode()
        choices = uploads.Choices(**{field.name: options[field.name] for field in fields(uploads.Choices)})
        try:
            with file.open("rb") as stream:
                if file.stat().st_size > archive.MAX_BYTES:
                    raise uploads.refusal(archive.too_large())
                with person_for_upload(organization.pk, user) as person:
                    job, ticket = uploads.start(
                        person,
                        iter(lambda: stream.read(spool.CHUNK_BYTES), b""),
                        companion=uploads.named_companion(person, companion),
                        choices=choices,
                        trusted=True,
                    )
            self._work(job, ticket, quiet=options["verbosity"] == 0)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}") from None
        self._report(job)

    def _work(self, job: Import, ticket: Ticket, *, quiet: bool) -> None:
        bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        with tqdm(total=1, desc="Importing", bar_format=bar_format, file=sys.stderr, disable=quiet or None) as bar:

            def show() -> None:
                bar.update(_share_done(job) - bar.n)

            try:
                wait_for(ticket, to_the_end=True, in_process=True, seconds=FOR_EVER, on_progress=show)
            except KeyboardInterrupt:
                # Or the next run would wait for this one's lease to expire.
                Job.objects.filter(pk=ticket.job_id).update(lease=None, lease_until=None)
                raise CommandError("Interrupted. It resumes when the server runs, or this command again.") from None
            show()

    def _report(self, job: Import) -> None:
        report = report_of(job)
        counts = ", ".join(
            f"{name}: {report[name]}" for name in ("conversations", "messages", "attachments", "memories")
        )
        self.stdout.write(f"Read as {report['format']}. New {counts}")
        if report["learnt"]:
            self.stdout.write(f"Memories learnt: {report['learnt']}")
        for label, section in (("Skipped", "skipped"), ("Note", "notices")):
            for entry in report[section]:
                self.stdout.write(f"{label}: {entry['detail']} ({entry['count']})")
        # The file is at hand, so no copy need wait for an answer.
        importing.stop_waiting(job)
        if report["error"]:
            raise CommandError(report["error"])


def _share_done(job: Import) -> float:
    """Reading the file is the quick part: a line is done once it is indexed and learnt from."""
    job.refresh_from_db()
    stored = job.counts.get("messages", 0) + job.counts.get("attachments", 0)
    waiting = max(pending_lines(job.person, stage).count() for stage in get_args(Stage))
    return job.progress * (1 - min(waiting / stored, 1) if stored else 1)
