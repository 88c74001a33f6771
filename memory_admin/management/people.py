"""Whom a command is about, and working them off."""

from collections.abc import Callable
from functools import partial

from django.core.management import CommandError, CommandParser
from django.db.models import QuerySet

from companions.accounts.models import Organization, Person
from companions.errors import NotFound, Unavailable
from memory_admin.queue.jobs import Ticket
from memory_admin.work.waiting import wait_for

FOR_EVER = float("inf")


def named_organization(slug: str) -> Organization:
    if organization := Organization.objects.filter(slug=slug).first():
        return organization
    raise CommandError(f"There is no organization “{slug}”. `createorg` makes one.")


def named_person(org: str, user: str) -> Person:
    if person := Person.objects.filter(organization__slug=org, user_id=user).first():
        return person
    raise CommandError(f"There is no user “{user}” in an organization “{org}”.")


def add_person_arguments(parser: CommandParser, *, required: bool = True) -> None:
    parser.add_argument("--org", required=required, default="", help="the organization's slug")
    parser.add_argument("--user", required=required, default="", help="the person's user id")


def add_people_arguments(parser: CommandParser) -> None:
    parser.add_argument("--org", metavar="SLUG", help="only this organization's people")
    parser.add_argument("--user", metavar="ID", help="only the person with this user id")


def chosen_people(org: str | None, user: str | None) -> QuerySet[Person]:
    given = {"organization__slug": org, "user_id": user}
    people = Person.objects.filter(**{field: value for field, value in given.items() if value}).order_by("pk")
    if (org or user) and not people.exists():
        raise CommandError("--org and --user match nobody.")
    return people


def work_off(
    people: QuerySet[Person],
    start: Callable[[Person], Ticket],
    progress: Callable[[Person], object] = lambda person: None,
) -> None:
    """In this process, so no server has to be running. One person's failure does not stop the others."""
    failures = []
    for pk in list(people.values_list("pk", flat=True)):
        if person := Person.objects.filter(pk=pk).first():
            try:
                wait_for(
                    start(person),
                    to_the_end=True,
                    in_process=True,
                    seconds=FOR_EVER,
                    on_progress=partial(progress, person),
                )
            except NotFound:
                continue
            except Unavailable as error:
                failures.append(f"person {pk}: {error}")
    if failures:
        raise CommandError("\n".join(failures))
