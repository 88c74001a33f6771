import pytest

from companions.errors import Invalid
from memory_admin.actions.access import caller_for
from memory_admin.actions.turns.exchange import prepare

HELLO = {"role": "user", "content": "Hello"}
QUOTING = {"role": "system", "content": "<chat_history>\nUSER: \ud800\n</chat_history>"}


@pytest.mark.parametrize(
    ("headers", "fields"), [({}, {"temperature": 1e999}), ({"X-Task": "title"}, {"messages": [QUOTING, HELLO]})]
)
def test_a_request_that_cannot_be_sent_on_is_refused_and_logs_nothing(me, headers, fields):
    body = {"model": "lena", "user": me.person.user_id, "messages": [HELLO], **fields}
    with pytest.raises(Invalid):
        prepare(caller_for(me.key), headers, body)
    assert not me.person.messages.exists()
