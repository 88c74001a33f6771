from typing import Any

from django.core.management import CommandError, CommandParser

from companions.accounts.models import Person
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.people import issue_password_link
from memory_admin.management.base import DataCommand
from memory_admin.management.people import add_person_arguments, named_person


class Command(DataCommand):
    help = "Prints a link with which one person chooses a password, and a login if they have none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("login", nargs="?", default="")
        add_person_arguments(parser, required=False)

    def handle(self, *, login: str, org: str, user: str, **options: Any) -> None:
        if bool(login) == bool(org) or bool(org) != bool(user):
            raise CommandError("Give a login, or else both --org and --user.")
        person = Person.objects.filter(login=login.lower()).first() if login else named_person(org, user)
        if person is None:
            raise CommandError(f"Nobody has the login “{login}”.")
        path = issue_password_link(person)
        self.stdout.write("Password link (works once, for an hour):")
        self.stdout.write(absolute_url(path))
