"""Marking a conversation as a story, or as real after all."""

from companions.accounts.models import Person
from companions.conversations.models import Conversation, Message
from memory_admin.erasure import unlearn_lines
from memory_admin.erasure.lines import change_lines
from memory_admin.erasure.residue import erasing


def mark_story(person: Person, conversation: Conversation, story: bool) -> None:
    """A story teaches nothing, so what it has taught is taken back. Once it is unmarked, its lines are read."""
    with erasing(person):
        Conversation.objects.filter(pk=conversation.pk).update(fiction=story)
        conversation.fiction = story
        cast = list(conversation.cast.all())
        if not story and any(companion.fiction for companion in cast):
            return
        changing = list(conversation.messages.filter(fiction=not story).values_list("pk", flat=True))
        if story:
            unlearn_lines(person, conversation.messages.all())
            conversation.messages.update(to_learn=False)
        elif not any(companion.is_psychologist for companion in cast):
            conversation.sessions.update(fiction=False)
            said = conversation.messages.filter(role=Message.Role.USER, kind=Message.Kind.UTTERANCE, fiction=True)
            said.filter(off_record=False, withheld=False).update(to_learn=True)
        change_lines(person, changing, fiction=story)
