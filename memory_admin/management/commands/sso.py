import sys
from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from companions.accounts.models import Identity, Provider
from memory_admin.actions.addresses import absolute_url
from memory_admin.actions.sign_on.accounts import provider_of, unlink
from memory_admin.actions.sign_on.protocol import callback_url
from memory_admin.actions.sign_on.providers import SETTINGS, remove_provider, set_provider
from memory_admin.management.base import DataCommand
from memory_admin.management.people import named_organization, named_person


class Command(DataCommand):
    help = "Shows or changes an organization's OpenID Connect provider. What is not given stays as it is."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--issuer", metavar="URL")
        add("--client-id")
        add("--client-secret-file", metavar="FILE", help="- for standard input; a public client needs none")
        add("--scopes", help='"openid profile email" at first')
        add("--groups-claim", metavar="NAME", help='"groups" at first; a path such as realm_access.roles works too')
        add("--admin-groups", nargs="*", metavar="GROUP", help="their people are admins, and nobody else is")
        add("--member-groups", nargs="*", metavar="GROUP", help="only their people and the admins may sign in")
        add("--anyone", action=BooleanOptionalAction, help="give an account to whoever the provider signs in")
        add("--required", action=BooleanOptionalAction, help="a password no longer signs anyone in")
        add("--unlink", metavar="USER_ID", help="forget who this person is at the provider, and sign them out")
        add("--remove", action="store_true", help="turn single sign-on off")

    def handle(self, *, slug: str, client_secret_file: str | None, remove: bool, **options: Any) -> None:
        organization = named_organization(slug)
        given = {name: options[name] for name in SETTINGS if options[name] is not None}
        if client_secret_file:
            given["client_secret"] = self._read(client_secret_file)
        if remove and given:
            raise CommandError("--remove goes with no other setting.")
        if remove:
            remove_provider(organization)
        elif given:
            set_provider(organization, given)
        if options["unlink"]:
            unlink(named_person(slug, options["unlink"]), by=None)
        if provider := provider_of(organization.pk):
            self._show(provider)
        else:
            self.stdout.write("Single sign-on is off. --issuer and --client-id turn it on.")
        self.stdout.write(f"Redirect URI for the provider: {callback_url(Provider(organization=organization))}")

    def _read(self, name: str) -> str:
        """Not an argument, which other users of the machine could read."""
        try:
            return (sys.stdin.read() if name == "-" else Path(name).read_text(encoding="utf-8-sig")).strip()
        except (OSError, UnicodeError) as error:
            raise CommandError(f"--client-secret-file: {getattr(error, 'strerror', 'It is not UTF-8 text.')}") from None

    def _show(self, provider: Provider) -> None:
        for name in SETTINGS:
            self.stdout.write(f"{name.replace('_', '-')}: {getattr(provider, name)}")
        linked = Identity.objects.filter(organization=provider.organization, issuer=provider.issuer).count()
        self.stdout.write(f"Linked accounts: {linked}")
        self.stdout.write(f"People sign in at: {absolute_url(provider.sign_in_path)}")
