from typing import Any

from django.core.management import CommandParser
from tqdm import tqdm

from companions.accounts.models import Person
from companions.conversations.models import Message
from companions.conversations.pending import pending_lines
from memory_admin.actions.people import request_reindex
from memory_admin.management.base import DataCommand
from memory_admin.management.people import add_people_arguments, chosen_people, work_off
from memory_admin.queue.jobs import Ticket


class Command(DataCommand):
    help = "Rebuilds search, topics, summaries and associations from the log. Memories are left as they are."

    def add_arguments(self, parser: CommandParser) -> None:
        add_people_arguments(parser)

    def handle(self, *, org: str | None, user: str | None, **options: Any) -> None:
        people = chosen_people(org, user)
        total, started = Message.objects.filter(person__in=people).count(), 0
        with tqdm(total=total, unit=" lines", disable=not options["verbosity"]) as bar:

            def start(person: Person) -> Ticket:
                nonlocal started
                started += person.messages.count()
                return request_reindex(person)

            def progress(person: Person) -> None:
                bar.update(started - pending_lines(person, "to_index").count() - bar.n)

            work_off(people, start, progress)
