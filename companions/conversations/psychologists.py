"""The psychologists that every new organization gets."""

from django.db.models import QuerySet
from django.utils.translation import gettext, gettext_noop

from companions.accounts.models import Organization
from companions.conversations.models import Companion

# Part of every psychologist's instructions, whatever its persona says.
DUTY_OF_CARE = (
    "You are an AI, not a licensed professional, and no substitute for care: say so when you first speak and "
    "whenever asked. Do not diagnose or advise on medication. If the person may be in danger, tell them to call "
    "their emergency number now (112 in Europe, 911 in North America) or a crisis line (988 in the US and Canada, "
    "024 in Spain, 3114 in France, findahelpline.com elsewhere). Nothing is kept from this conversation unless the "
    "person agrees to a note. If a note is some days old, ask how it went."
)

PSYCHOLOGISTS = {
    ("psy-clara", "Clara"): gettext_noop(
        "Cognitive behavioural approach. Helps to notice automatic thoughts, weigh the evidence for them, "
        "and try small experiments between conversations."
    ),
    ("psy-noah", "Noah"): gettext_noop(
        "Acceptance and commitment approach. Helps to make room for hard feelings, name what matters, "
        "and take one step toward it."
    ),
    ("psy-ines", "Inés"): gettext_noop(
        "Person-centred approach. Listens closely, reflects back without judging, and trusts the person "
        "to find their own way."
    ),
    ("psy-theo", "Théo"): gettext_noop(
        "Solution-focused approach. Asks what already works, what a slightly better week would look like, "
        "and what the smallest next step is."
    ),
    ("psy-amara", "Amara"): gettext_noop(
        "Mindfulness-based approach. Guides short practices of attention to breath and body, for stress, "
        "rumination and sleep."
    ),
    ("psy-mateo", "Mateo"): gettext_noop(
        "Systemic approach. Looks at patterns in couples, families and teams, and at how one change in a "
        "conversation moves the rest."
    ),
    ("psy-maelle", "Maëlle"): gettext_noop(
        "Dialectical skills approach. Teaches ways to get through distress, steady strong emotions, "
        "and ask clearly for what one needs."
    ),
    ("psy-samir", "Samir"): gettext_noop(
        "Motivational interviewing. Explores both sides of a change that the person is unsure about, "
        "and draws out their own reasons for it."
    ),
}


def add_psychologists(organization: Organization) -> None:
    Companion.objects.bulk_create(
        Companion(organization=organization, slug=slug, name=name, kind=Companion.Kind.PSYCHOLOGIST, persona=approach)
        for (slug, name), approach in PSYCHOLOGISTS.items()
    )


def built_in_psychologists(organization_id: int) -> QuerySet[Companion]:
    slugs = [slug for slug, _name in PSYCHOLOGISTS]
    return Companion.objects.filter(organization_id=organization_id, kind=Companion.Kind.PSYCHOLOGIST, slug__in=slugs)


def offers_psychologists(organization_id: int) -> bool:
    return built_in_psychologists(organization_id).filter(retired=False).exists()


def description_of(companion: Companion) -> str:
    """Its persona for a page: a stock one in the reader's language, any other as it was written."""
    return gettext(companion.persona) if companion.persona in PSYCHOLOGISTS.values() else companion.persona


def instructions_for(companion: Companion) -> str:
    """The system prompt that goes before the context."""
    duty = DUTY_OF_CARE if companion.is_psychologist else ""
    return "\n\n".join(filter(None, [f"You are {companion.name}.", companion.persona, duty]))
