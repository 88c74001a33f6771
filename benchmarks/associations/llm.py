"""With an LLM of your own: does priming help it guess the words of the person's next line?

It sends lines of the data set to LLM_BASE_URL, two requests a turn.
"""

from collections.abc import Iterator
from itertools import islice

from django.conf import settings
from django.test import override_settings

from benchmarks.associations.histories import Corpora
from benchmarks.associations.turns import Turn, unseen_turns
from benchmarks.associations.verdicts import Verdict, paired
from companions.language.llm import configured, sync_client
from companions.language.terms import stems

TURNS = 200
TASK = "The user has just sent this message. Write the message that they are most likely to send next, and only that."


def next_line_guessed(data: Corpora) -> Iterator[Verdict]:
    endpoint = configured(settings)
    if endpoint is None:
        raise SystemExit("The llm experiment needs LLM_BASE_URL and LLM_MODEL.")
    client, model = sync_client(endpoint), endpoint.model

    def share(turn: Turn, prompt: str) -> float:
        messages = [{"role": "system", "content": f"{prompt}\n\n{TASK}"}, {"role": "user", "content": turn.said}]
        reply = client.chat.completions.create(model=model, messages=messages, temperature=0, max_tokens=120)
        return turn.share(set(stems(reply.choices[0].message.content or "")))

    # The histories are learnt as in the other experiments, which also spares a request for every line.
    with override_settings(LLM_BASE_URL=""):
        chosen = {corpus: list(islice(turns, TURNS)) for corpus, turns in unseen_turns(data)}
    for corpus, turns in chosen.items():
        scores = ((share(turn, turn.primed.prompt), share(turn, turn.plain.prompt)) for turn in turns)
        yield paired(f"priming helps {model}, {corpus}", scores)
