"""The demo organization. Its people are fictional. Only their lines are written; the pipeline does the rest."""

from django.contrib.auth.hashers import make_password

from companions.accounts.models import Organization, Person, Role
from companions.conversations.cast import find_cast, put_companion
from memory_admin.actions.messages import receive
from memory_admin.actions.organizations import create_organization
from memory_admin.management.demo.script import CAST, Character, chapters, characters
from memory_admin.work.waiting import wait_for

SLUG = "demo"


def seed_demo() -> dict[str, Person]:
    """Returns whom to offer a sign-in link for. Lines have fixed ids, so a seeding that was cut short goes on."""
    organization = Organization.objects.filter(slug=SLUG).first() or create_organization(SLUG, "Harbour Lights (demo)")
    everyone = characters()
    if not organization.people.filter(user_id="demo-admin").exists():
        for slug, (name, kind, persona) in CAST.items():
            put_companion(organization.pk, slug, name=name, kind=kind, persona=persona)
        for character in everyone:
            _converse(_person(organization, character), character)
    admin, _ = organization.people.get_or_create(
        user_id="demo-admin",
        defaults={
            "name": "Demo admin",
            "role": Role.ORGANIZATION_ADMIN,
            "is_staff": True,
            "password": make_password(None),
        },
    )
    return {"an admin": admin, "a member": _person(organization, everyone[0])}


def _person(organization: Organization, character: Character) -> Person:
    details = {"name": character.name, "timezone": character.timezone, "language": character.language}
    return organization.people.get_or_create(
        user_id=character.user_id, defaults={**details, "password": make_password(None)}
    )[0]


def _converse(person: Person, character: Character) -> None:
    # Worked off chapter by chapter, so that facts rise, are reinforced and fall as they would have over the months.
    for chapter in chapters(character):
        for sitting in chapter:
            cast = find_cast(person, sitting.cast)
            _, ticket = receive(person, conversation="-".join(sitting.cast), cast=cast, lines=sitting.lines)
        wait_for(ticket, in_process=True)
