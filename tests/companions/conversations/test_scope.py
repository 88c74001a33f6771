from itertools import product

import numpy as np
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from companions.conversations.scope import Scope

EVERY_KIND_OF_LINE = [
    {"line": line, "conversation": conversation, "off_record": off_record, "withheld": withheld}
    for line, (conversation, off_record, withheld) in enumerate(product(range(4), [False, True], [False, True]))
]
scopes = st.builds(
    Scope, st.none() | st.integers(0, 4), st.frozensets(st.integers(0, 4)), st.frozensets(st.integers(0, 16))
)


@given(scopes)
@settings(max_examples=60, derandomize=True, deadline=None)
def test_the_form_for_arrays_agrees_with_the_rule(scope):
    lines, conversations, off_record, withheld = (
        np.array([line[name] for line in EVERY_KIND_OF_LINE]) for name in EVERY_KIND_OF_LINE[0]
    )
    allowed = scope.allows_each(lines=lines, conversations=conversations, off_record=off_record, withheld=withheld)
    assert allowed.tolist() == [scope.allows(**line) for line in EVERY_KIND_OF_LINE]


def test_the_sql_form_agrees_with_the_rule_but_for_hidden_and_withheld_lines(db):
    table = " UNION ALL ".join(
        "SELECT {line} AS line, {conversation} AS conversation_id, {off_record} AS off_record".format(**line)
        for line in EVERY_KIND_OF_LINE
    )

    @given(scopes)
    @settings(max_examples=60, derandomize=True, deadline=None)
    def check(scope):
        condition, values = scope.narrowing_sql()
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT line FROM ({table}) AS lines WHERE {condition}", values)
            kept = {line for (line,) in cursor.fetchall()}
        unhidden = Scope(scope.current, scope.others)
        assert kept == {line["line"] for line in EVERY_KIND_OF_LINE if unhidden.allows(**line | {"withheld": False})}

    check()
