from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from companions.accounts.keys import issue_key
from companions.accounts.links import issue_link
from companions.accounts.models import Link, Role
from companions.errors import Refusal
from memory_admin.actions.organizations import create_organization
from memory_admin.addresses import absolute_url
from memory_admin.startup import migrate


class Command(BaseCommand):
    help = "Creates an organization, and prints an invitation for its first admin and then its API key."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="")

    def handle(self, *, slug: str, name: str, **options: Any) -> None:
        migrate()
        try:
            organization = create_organization(slug, name)
        except Refusal as error:
            raise CommandError(error) from None
        _, path = issue_link(Link.Purpose.INVITATION, organization=organization, role=Role.ORGANIZATION_ADMIN)
        self.stdout.write(f"Invitation for its first admin (works once, for a week): {absolute_url(path)}")
        self.stdout.write("Organization key (shown this once):")
        self.stdout.write(issue_key(organization, name="createorg")[1])
