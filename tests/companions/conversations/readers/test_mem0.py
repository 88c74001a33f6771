import pytest

from companions.conversations.readers.problems import Unreadable
from tests.export_samples import as_json, read


def memory(text, user="lena_7", **more):
    return {"id": text, "memory": text, "user_id": user, "created_at": "2026-01-01T00:00:00Z", **more}


def test_only_the_persons_own_living_facts_are_read():
    result = read(
        as_json(
            [
                memory("Mine", actor_id="Lena", expiration_date="2026-09-01"),
                memory("Suggested", attributed_to="assistant"),
                memory("Her brother's", actor_id="tom"),
                memory("Old", actor_id="lena", expiration_date="2026-08-31"),
            ]
        )
    )
    assert result.texts == ["Mine"]
    assert result.reasons == {"assistant": 1, "other_person": 1, "expired": 1}


def test_several_users_are_never_mixed():
    export = as_json({"results": [memory("A", "ann"), memory("B", "bob")]})
    assert read(export, own_names=("bob",)).texts == ["B"]
    assert read(export, own_names=("bob",), file_user="ann").texts == ["A"]
    for options in ({}, {"file_user": "cleo"}):
        with pytest.raises(Unreadable, match="ann, bob.*“file_user” option"):
            read(export, **options)


def test_a_page_that_has_a_next_one_says_so():
    assert read(as_json({"next": "?page=2", "results": [memory("A")]})).reasons == {"more_pages": 1}
