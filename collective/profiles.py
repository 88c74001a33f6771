"""The profile: a short text made from a person's active facts, in versions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.conf import settings

from collective.models import Fact, Profile
from companions.accounts.caching import PersonCache
from companions.accounts.models import Category, Organization, Person
from companions.memories.models import Memory

FACTS_A_CATEGORY = 8


def latest_profile(person: Person) -> Profile | None:
    return person.profiles.order_by("-version").first()


def regenerate_profile(person: Person) -> Profile:
    """Under the person's lock, in a pass that changed which facts are active."""
    previous = latest_profile(person)
    fact_ids = list(person.facts.filter(status=Fact.Status.ACTIVE).order_by("pk").values_list("pk", flat=True))
    return person.profiles.create(
        version=previous.version + 1 if previous else 1, fact_ids=fact_ids, to_write=bool(fact_ids)
    )


def profile_text(profile: Profile, facts: Mapping[int, Fact]) -> str:
    """Made from the facts as they are now, so an erased one is missing from every version."""
    if profile.prose:
        return profile.prose
    held = [facts[pk] for pk in profile.fact_ids if pk in facts and facts[pk].text]
    lines = []
    for category in Category:
        if texts := [fact.text.rstrip(". ") for fact in held if fact.category == category]:
            more = "; …" if len(texts) > FACTS_A_CATEGORY else "."
            lines.append(f"{category.label}: {'; '.join(texts[-FACTS_A_CATEGORY:])}{more}")
    return "\n".join(lines)


def erase_from_profiles(person: Person, memory_ids: Collection[int]) -> None:
    """Before the memories are deleted: prose is the one place in this layer that holds their words."""
    erased = {pk for pk, memory_id in person.facts.values_list("pk", "memory_id") if memory_id in memory_ids}
    for profile in person.profiles.exclude(prose=""):
        if erased.intersection(profile.fact_ids):
            profile.prose = ""
            profile.save(update_fields=["prose"])


@dataclass(frozen=True)
class Agreed:
    """What may be told as the person's collective memory right now, whether or not a pass has caught up."""

    memory_ids: frozenset[int] = frozenset()
    version: int | None = None
    prose: str = ""


_agreed: PersonCache[tuple[tuple[int, int], Agreed]] = PersonCache(share=0.03)


def agreed_about(person: Person) -> Agreed:
    if not settings.COLLECTIVE_MEMORY_ENABLED:
        return Agreed()
    counters = (person.epoch, person.memory_revision)
    cached = _agreed.get(person.pk)
    if cached is None or cached[0] != counters:
        cached = (counters, _read_agreed(person))
        _agreed.put(person.pk, cached, 500 + 80 * len(cached[1].memory_ids) + 2 * len(cached[1].prose))
    return cached[1]


def _read_agreed(person: Person) -> Agreed:
    profile = latest_profile(person)
    if profile is None:
        return Agreed()
    standing = person.facts.filter(
        status=Fact.Status.ACTIVE,
        memory__status=Memory.Status.CURRENT,
        memory__expires_at=None,
        memory__category__in=Organization.objects.get(pk=person.organization_id).promotable_categories,
    )
    memory_of = dict(standing.values_list("pk", "memory_id"))
    if set(memory_of) != set(profile.fact_ids):
        return Agreed(frozenset(memory_of.values()))
    return Agreed(frozenset(memory_of.values()), profile.version, profile.prose)
