from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from tqdm import tqdm

from companions.accounts.models import Person
from memory_admin.actions.people import request_pass
from memory_admin.management.base import DataCommand
from memory_admin.management.people import add_people_arguments, chosen_people, work_off
from memory_admin.queue.jobs import Ticket


class Command(DataCommand):
    help = "Runs a consensus pass for everyone, or for those chosen."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("kind", choices=["incremental", "deep"])
        add_people_arguments(parser)

    def handle(self, *, kind: str, org: str | None, user: str | None, **options: Any) -> None:
        if not settings.COLLECTIVE_MEMORY_ENABLED:
            raise CommandError("COLLECTIVE_MEMORY_ENABLED is false, so no pass runs.")
        people = chosen_people(org, user)
        with tqdm(total=people.count(), unit=" people", disable=not options["verbosity"]) as bar:

            def start(person: Person) -> Ticket:
                bar.update()
                return request_pass(person, deep=kind == "deep")

            work_off(people, start)
