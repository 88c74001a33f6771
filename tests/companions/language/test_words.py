import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import companions
from companions.language.concepts import kind_of, phrases
from companions.language.guessing import guess_language
from companions.language.lexicon import LEXICONS
from companions.language.words import CODES, FOLDER

PORTUGUESE = {
    "lexicon.toml": """
name = "Portuguese"
own_name = "Português"
stop_words = "a o os as um uma de do da em com eu meu minha nao tenho voce muito"
letters = "ãõ"
leads = { Sou = 10 }
endings = "avam aram"
plurals = { "" = "s" }
genders = { "@" = ["o", "a"] }
""",
    "concepts.txt": "[pet]\ndog: cachorr@,cao\n",
    "time.toml": """
months = "janeiro; fevereiro; marco; abril; maio; junho; julho; agosto; setembro; outubro; novembro; dezembro"
words = { "today:-1" = "ontem" }
""",
    "secrets.toml": 'always = "senha"\ngives_value = "e"\n',
    "salience.txt": "acho 90 0\n",
    "imports.toml": 'columns = { text = "mensagem" }\n',
    "facts.toml": 'sentences = { home = "Moro em {}" }\n',
}
WITH_PORTUGUESE = """
from datetime import UTC, datetime

from companions.conversations.readers.words import COLUMNS, MONTHS
from companions.language.facts.phrasing import plain_sentence
from companions.language.facts.wording import Wording
from companions.language.reader.heads import Mark
from companions.language.salience import SMALL_TALK, salience
from companions.language.secrets import holds_secret
from companions.language.terms import guess_language, stems
from companions.language.time_phrases import parse_query

assert guess_language("eu não tenho muito") == "pt"
assert guess_language("I have a dog") == "en"
assert stems("minha cozinharam") == stems("cozinhavam")
assert "#dog" in [key.key for key in Wording("eu tenho cachorras").keys]
assert parse_query("bolo ontem", now=datetime(2024, 3, 14, tzinfo=UTC), language="pt").window.start.day == 13
assert salience(*stems("acho"), "acho") < SMALL_TALK
assert holds_secret("a minha senha é girassol")
assert (COLUMNS["mensagem"][0], MONTHS["outubro"]) == ("text", 10)
assert plain_sentence(Mark("Braga", "home", language="pt")) == "Moro em Braga"
"""


def test_a_language_is_added_by_adding_its_folder(tmp_path):
    copy = tmp_path / "companions"
    shutil.copytree(Path(companions.__file__).parent, copy, ignore=shutil.ignore_patterns("*.safetensors"))
    folder = copy / "language" / "words" / "pt"
    folder.mkdir()
    for name, text in PORTUGUESE.items():
        (folder / name).write_text(text, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-c", WITH_PORTUGUESE], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr


def test_each_lead_has_a_place_of_its_own_in_the_readers_weights():
    places = sorted(place for lexicon in LEXICONS.values() for place in lexicon.leads.values())
    assert places == list(range(1, len(places) + 1))


def test_concepts_are_spelt_as_the_rules_see_words():
    lines = [line for file in FOLDER.rglob("concepts.txt") for line in file.read_text().splitlines()]
    assert len(lines) > 1000
    assert [line for line in lines if not re.fullmatch(r"|[#\[].*|([a-z0-9 ]+: )?[a-z0-9@+, ]+", line)] == []


@pytest.mark.parametrize("code", CODES[1:])
def test_every_translation_is_of_a_concept_that_english_has(code):
    english = (FOLDER / "en" / "concepts.txt").read_text() + (FOLDER / "concepts.txt").read_text()
    labels = {line.split(",")[0] for line in english.splitlines()}
    assert {key.lstrip("#") for key in phrases(code).values()} <= labels


def test_a_concept_is_found_in_either_gender_and_number():
    assert phrases("es")["profesoras"] == phrases("fr")["enseignantes"] == phrases("en")["teachers"] == "#teacher"
    assert kind_of("#teacher") == "job"


def test_the_text_around_settles_only_what_a_text_leaves_open():
    assert guess_language("Norvik", around="je travaille chez eux") == "fr"
    assert guess_language("I work at the Norvik plant", around="je travaille chez eux") == "en"
    assert guess_language("Norvik", default="") == ""


def test_the_wholes_and_their_kinds_are_known_concepts():
    rows = [row.split(": ") for row in (FOLDER / "wholes.txt").read_text().splitlines()[1:]]
    assert rows
    assert [word for whole, kinds in rows for word in (whole, *kinds.split(",")) if not kind_of(f"#{word}")] == []
