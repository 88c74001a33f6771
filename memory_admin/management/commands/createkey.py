from typing import Any

from django.core.management import CommandParser

from companions.accounts.keys import issue_key
from memory_admin.management.base import DataCommand
from memory_admin.management.people import named_organization


class Command(DataCommand):
    help = "Prints another API key for an organization. Its other keys go on working."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="createkey", help="what the key is for")

    def handle(self, *, slug: str, name: str, **options: Any) -> None:
        _, secret = issue_key(named_organization(slug), name=name)
        self.stdout.write("Organization key (shown this once):")
        self.stdout.write(secret)
