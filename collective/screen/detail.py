"""One person's profile and facts, with nothing that did not reach consensus."""

from dataclasses import dataclass
from datetime import datetime

from django.core.paginator import Page, Paginator

from collective.models import Fact, PersonRollup, Profile
from collective.profiles import profile_text
from collective.reading import CollectiveMemory, collective_memory
from collective.screen.agents import Agent, agent_for
from collective.screen.charts import Lane, timeline
from collective.screen.people import Row, with_agents

FACTS_A_PAGE = 20
VERSIONS_AROUND = 3


@dataclass(frozen=True)
class Shown:
    fact: Fact
    lanes: list[tuple[Agent, Lane]]


@dataclass(frozen=True)
class Facts:
    page: Page
    shown: list[Shown]


@dataclass(frozen=True)
class Version:
    profile: Profile
    text: str
    latest: int
    # Against the version before.
    added: list[Fact]
    removed: list[Fact]

    @property
    def neighbours(self) -> list[int]:
        """The versions to link to: those around this one, and both ends."""
        here = self.profile.version
        around = range(max(1, here - VERSIONS_AROUND), min(self.latest, here + VERSIONS_AROUND) + 1)
        return sorted({1, *around, self.latest}, reverse=True)


@dataclass(frozen=True)
class Detail:
    row: Row
    version: Version | None
    active: Facts
    history: Facts


def detail_of(rollup: PersonRollup, *, version: int | None, facts_page: int | None, history_page: int | None) -> Detail:
    known = collective_memory(rollup.person)
    active = sorted(known.active, key=lambda fact: (fact.confidence, fact.last_confirmed), reverse=True)
    # A fact that was erased a moment ago has no date yet, and is the latest.
    history = sorted(known.invalidated, key=lambda fact: (not fact.invalidated_at, fact.invalidated_at), reverse=True)
    return Detail(
        row=with_agents([rollup])[0],
        version=_version(rollup, known, version),
        active=_facts(known, active, facts_page),
        history=_facts(known, history, history_page),
    )


def _version(rollup: PersonRollup, known: CollectiveMemory, wanted: int | None) -> Version | None:
    if known.profile is None:
        return None
    latest = known.profile.version
    profile, *earlier = rollup.person.profiles.filter(version__lte=wanted or latest).order_by("-version")[:2]
    now, before = set(profile.fact_ids), set(earlier[0].fact_ids if earlier else profile.fact_ids)
    return Version(
        profile=profile,
        text=profile_text(profile, known.facts),
        latest=latest,
        added=[fact for pk, fact in known.facts.items() if pk in now and pk not in before],
        removed=[fact for pk, fact in known.facts.items() if pk in before and pk not in now],
    )


def _facts(known: CollectiveMemory, facts: list[Fact], number: int | None) -> Facts:
    page = Paginator(facts, FACTS_A_PAGE).get_page(number)
    return Facts(page, [Shown(fact, _lanes(known, fact)) for fact in page])


def _lanes(known: CollectiveMemory, fact: Fact) -> list[tuple[Agent, Lane]]:
    heard = [(witness["companion"], datetime.fromisoformat(witness["at"])) for witness in fact.evidence]
    lanes = timeline(heard, fact.first_confirmed, fact.last_confirmed)
    return [(agent_for(known.companions.get(lane.companion)), lane) for lane in lanes]
