from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from companions.accounts.keys import issue_key
from companions.accounts.models import Organization
from companions.accounts.validation import check_slug
from companions.errors import Refusal
from memory_admin.startup import migrate


class Command(BaseCommand):
    help = "Prints another API key for an organization. Its other keys go on working."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="createkey", help="what the key is for")

    def handle(self, *, slug: str, name: str, **options: Any) -> None:
        migrate()
        try:
            _, secret = issue_key(Organization.objects.get(slug=check_slug("slug", slug)), name=name)
        except Organization.DoesNotExist:
            raise CommandError(f"There is no organization “{slug}”. `createorg` makes one.") from None
        except Refusal as error:
            raise CommandError(error) from None
        self.stdout.write("Organization key (shown this once):")
        self.stdout.write(secret)
