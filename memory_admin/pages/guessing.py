"""Limits on guessing a password. Each attempt is counted before it is checked, so that parallel ones count too."""

from django.utils.translation import gettext as _

from companions.accounts.models import Person
from companions.accounts.throttling import Buckets
from companions.errors import TooMany

attempts = Buckets()


def count_address(address: str) -> None:
    _count(f"address:{address}", burst=60, a_minute=30)


def count_sign_in(login: str, address: str) -> None:
    count_address(address)
    _count(f"login:{Person.normalize_username(login).strip().lower()}")


def forget_sign_ins(person: Person) -> None:
    attempts.refill(f"login:{person.login}")


def count_confirmation(person: Person) -> None:
    """Apart from sign-ins, or a stranger's guesses there would keep the person from changing their password."""
    _count(f"person:{person.pk}")


def _count(name: str, *, burst: int = 10, a_minute: int = 1) -> None:
    if wait := attempts.take(name, burst=burst, a_minute=a_minute):
        raise TooMany(_("Too many attempts. Try again in %(seconds)s seconds.") % {"seconds": wait}, wait)
