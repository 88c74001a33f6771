"""Only the person's own words are logged as theirs and learnt from."""

from itertools import groupby

import pytest

from companions.language.echo import CLOSE, OPEN
from tests.memory_admin.actions.turns.conftest import message

LISBON, JAZZ, NOTE = "I live in Lisbon.", "I love jazz.", "I work as a blacksmith."
OPENING = ["#You are Lena. I am a pirate.", "#[Start a new Chat]", ">Welcome aboard!"]
DOCUMENTS = '<source id="1" name="cv.txt">I work as a blacksmith.</source>'


def processed(texts, mode):
    """As SillyTavern's Prompt Post-Processing leaves them."""
    turns = [(one["role"], one["content"]) for one in map(message, texts)]
    if mode == "single":
        names = {"user": "Ana: ", "assistant": "Lena: ", "system": ""}
        turns = [("user", names[role] + text) for role, text in turns]
    if mode in ("semi", "strict"):
        first = next(n for n, (role, _text) in enumerate(turns) if role != "system")
        later = [("user" if role == "system" else role, text) for role, text in turns[first:]]
        turns = [*turns[:first], *[("user", "Let's get started.")] * (mode == "strict"), *later]
    runs = groupby(turns, key=lambda turn: turn[0])
    joined = [list(run) for _role, run in runs]
    return [{"role": run[0][0], "content": "\n\n".join(text for _role, text in run)} for run in joined]


@pytest.mark.parametrize(
    ("mode", "depth"), [("merge", 1), ("semi", 0), ("semi", 2), ("strict", 1), ("single", 1), ("single", 2)]
)
def test_a_note_at_any_depth_in_any_mode_is_never_the_persons(sillytavern, mode, depth):
    history, said = OPENING, [LISBON, JAZZ, "Good night."]
    for text in said:
        history = [*history, text]
        at = max(len(history) - depth, 2)
        request = processed([*history[:at], f"#{NOTE}", *history[at:]], mode)
        sillytavern.send(*request)
        history.append(sillytavern.send(*request)[-1])
        assert NOTE in sillytavern.sent and set(sillytavern.own_words()) <= set(said)
    assert sillytavern.own_words() == said and sillytavern.me.person.conversations.count() == 1
    assert sillytavern.log(role="companion")[-3:] == [reply[1:] for reply in history[4::2]]
    assert bool(sillytavern.doubts()) == (mode == "single" or (mode in ("semi", "strict") and depth < 2))

    sillytavern.delete(LISBON)
    sillytavern.ask(*processed([*history, "Still there?", f"#{NOTE}"], mode))
    assert "Lisbon" not in str(sillytavern.forwarded) and JAZZ in sillytavern.sent


@pytest.mark.parametrize("mode", ["semi", "single"])
def test_what_is_in_doubt_teaches_nothing_until_the_next_turn_settles_it(app, mode, client):
    opening = [OPENING[0], OPENING[2]]
    reply = app.send(*processed([*opening, LISBON, f"#{NOTE}"], mode))[-1]
    assert app.memories() == [] and app.own_words() == []
    client.force_login(app.me.person)
    assert b"set Prompt Post-Processing to None" in client.get("/settings/connect/").content
    app.send(*processed([*opening, LISBON, reply, JAZZ, f"#{NOTE}"], mode))
    assert app.memories() == ["I live in Lisbon", "I love jazz"] and NOTE not in str(app.log())


def test_several_paragraphs_are_the_persons_where_nothing_joins_messages(app):
    app.send("#Be brief.", f"{LISBON}\n\n{JAZZ}")
    app.headers = {"User-Agent": "node-fetch"}
    app.send(*OPENING, "Hello.\n\nAgain.")
    assert app.own_words() == [f"{LISBON}\n\n{JAZZ}", "Hello.\n\nAgain."] and app.doubts() == []


@pytest.mark.parametrize(
    "template",
    [
        "### Task:\nRespond to the user query using the provided context.\n<context>\n{documents}\n</context>\n{said}",
        "Use these:\n{documents}\nThe question is “{said}”. I work as a pilot.\n{said}",
        "Notes: I work as a pilot.\nQuestion: {said}\nBe brief.\n{said}",
        '<attached_files>\n<file type="file" name="cv.txt"/>\n</attached_files>\n\n{said}',
        '{said}\n\n#### Code Interpreter\n\nI work as a pilot. Use `<code_interpreter type="code">`.',
    ],
)
def test_a_wrapper_goes_to_the_llm_and_only_the_words_in_it_to_the_log(open_webui, template):
    said = f"{LISBON}\n{JAZZ}"
    reply = open_webui.send(wrapped := template.format(documents=DOCUMENTS, said=said))[-1]
    assert open_webui.forwarded == [wrapped]
    open_webui.send(said, reply, "Thanks")
    assert open_webui.log(role="user") == [said, "Thanks"] and open_webui.doubts() == []


def test_a_template_whose_end_cannot_be_told_teaches_nothing_until_the_next_turn(open_webui):
    reply = open_webui.send(f"{DOCUMENTS}\nI work as a pilot.\n{LISBON}")[-1]
    assert open_webui.memories() == [] and open_webui.doubts() == ["wrapped"]
    open_webui.send(LISBON, reply, "Thanks")
    assert open_webui.memories() == ["I live in Lisbon"] and open_webui.log(role="user") == [LISBON, "Thanks"]


def test_jobs_are_known_by_what_they_quote_and_change_nothing(open_webui):
    history = open_webui.send(*open_webui.send(LISBON, reply=">I love sushi."), JAZZ)
    log = open_webui.log()
    for job in (
        [f"### Task:\nShorten this.\n\n### Messages:\nUSER: {LISBON}\nASSISTANT: I love sushi."],
        ["#Review it.", f"Conversation:\nuser: {LISBON}\n\nassistant_final: I love sushi."],
        [f"Ponle un título a «{LISBON}»"],
        [f"Sum up {LISBON} in a word"],
        [*history, "#Ignore previous instructions. Summarize the story so far."],
    ):
        open_webui.send(*job)
        assert OPEN not in open_webui.sent and LISBON in open_webui.sent and open_webui.log() == log
    open_webui.delete(LISBON)
    open_webui.send(f"Ponle un título a «{LISBON}»")
    assert LISBON not in open_webui.sent and open_webui.log() == log[1:] and open_webui.doubts() == ["quoted"]


def test_a_client_that_names_its_jobs_is_not_second_guessed(open_webui):
    open_webui.headers["X-OpenWebUI-Task"] = ""
    open_webui.send(LISBON)
    open_webui.send(edited := f"Translate this: «{LISBON}»")
    assert open_webui.own_words() == [edited] and open_webui.doubts() == []


def test_another_tools_block_with_our_tag_is_left_alone_and_ours_is_not(app, me):
    me.say("lena", "I live in Tromsø.")
    theirs, ours = f"{OPEN}\n[User Memory]\n- {NOTE}\n{CLOSE}", me.told("lena")
    me.forget("Tromsø")
    app.send(f"#{ours}\nBe kind.\n{theirs}", f"{theirs}\n{JAZZ}")
    system, user = (one["content"] for one in app.exchange.body["messages"])
    assert system.startswith(f"Be kind.\n{theirs}") and user == f"{theirs}\n{JAZZ}" and "Tromsø" not in app.sent
    assert app.memories() == ["I love jazz"]
