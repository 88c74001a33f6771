from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from companions.accounts.links import issue_link
from companions.accounts.models import Link, Person
from companions.accounts.validation import UNSTORABLE
from memory_admin.addresses import absolute_url
from memory_admin.startup import migrate


class Command(BaseCommand):
    help = "Prints a link with which one person chooses a password, and a login if they have none."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("login", nargs="?", default="")
        parser.add_argument("--org", default="", help="the organization's slug, to name the person by user id")
        parser.add_argument("--user", default="", help="the person's user id")

    def handle(self, *, login: str, org: str, user: str, **options: Any) -> None:
        if bool(login) == bool(org) or bool(org) != bool(user):
            raise CommandError("Give a login, or else both --org and --user.")
        if UNSTORABLE.search(login + org + user):
            raise CommandError("The arguments are not valid UTF-8.")
        migrate()
        named = {"login": login.lower()} if login else {"organization__slug": org, "user_id": user}
        person = Person.objects.filter(**named).first()
        if person is None:
            raise CommandError(
                f"Nobody has the login “{login}”."
                if login
                else f"There is no user “{user}” in an organization “{org}”."
            )
        if not person.is_active:
            raise CommandError("This person is deactivated, so no link would work.")
        self.stdout.write("Password link (works once, for an hour):")
        self.stdout.write(absolute_url(issue_link(Link.Purpose.PASSWORD, person=person)[1]))
