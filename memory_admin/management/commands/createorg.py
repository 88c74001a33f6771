from typing import Any

from django.core.management import CommandParser

from companions.accounts.keys import issue_key
from companions.accounts.models import Role
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.organizations import create_organization, invite
from memory_admin.management.base import DataCommand


class Command(DataCommand):
    help = "Creates an organization, and prints an invitation for its first admin and then its API key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="")

    def handle(self, *, slug: str, name: str, **options: Any) -> None:
        organization = create_organization(slug, name)
        _, path = invite(organization, Role.ORGANIZATION_ADMIN)
        self.stdout.write(f"Invitation for its first admin (works once, for a week): {absolute_url(path)}")
        self.stdout.write("Organization key (shown this once):")
        self.stdout.write(issue_key(organization, name="createorg")[1])
