from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from companions.accounts.locking import Stale
from companions.accounts.models import Person
from companions.errors import NotFound
from companions.language.encoder import get_encoder
from companions.language.reader.networks import network_beside, word_network
from memory_admin.actions.people import request_pass
from memory_admin.management.base import DataCommand
from memory_admin.management.people import add_people_arguments, chosen_people, work_off
from memory_admin.work.relearning import Changes, relearn

ATTEMPTS = 3


class Command(DataCommand):
    help = "Reads the log again with today's reader. What was added or corrected by hand stays, and so do deletions."

    def add_arguments(self, parser: CommandParser) -> None:
        add_people_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")

    def handle(self, *, org: str | None, user: str | None, dry_run: bool, **options: Any) -> None:
        people = chosen_people(org, user)
        if network_beside(get_encoder(settings.ENCODER)) is word_network():
            raise CommandError("The reader's base model cannot be had. Words alone would lose good memories.")
        busy = []
        for pk in list(people.values_list("pk", flat=True)):
            try:
                self._relearn(pk, dry_run=dry_run)
            except Stale:
                busy.append(str(pk))
            except (NotFound, Person.DoesNotExist):
                continue
        if dry_run:
            self.stdout.write("This was a dry run: nothing was changed.")
        if busy:
            raise CommandError(f"The memories of person {', '.join(busy)} kept changing. Run it again to finish them.")

    def _relearn(self, pk: int, *, dry_run: bool) -> None:
        changes = Changes()
        for attempts_left in reversed(range(ATTEMPTS)):
            person = Person.objects.select_related("organization").get(pk=pk)
            name = f"{person.organization.slug}/{person.user_id}"
            if not person.memory_enabled:
                self.stdout.write(f"{name}: skipped, since memory is switched off")
                return
            try:
                relearn(person, changes, dry_run=dry_run)
                break
            except Stale:
                if not attempts_left:
                    raise
        # Counts only: whoever runs this may not read people's memories.
        self.stdout.write(
            f"{name}: {changes.lines} lines read, {changes.added} memories added, {changes.removed} removed, "
            f"{changes.confirmed} observations added to others, {changes.ended} ended"
        )
        if not dry_run and (changes.added or changes.removed or changes.confirmed or changes.ended):
            work_off(Person.objects.filter(pk=pk), lambda person: request_pass(person, deep=True))
