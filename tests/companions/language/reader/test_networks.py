from companions.language.encoder import DEFAULT_ENCODER
from companions.language.facts import describe, extract_facts
from companions.language.facts.extraction import with_current_frames
from companions.language.neural.store import original_folder
from companions.language.reader.labels import BEARINGS
from companions.language.reader.networks import TUNED_WEIGHTS, models_state, network_beside, word_network
from companions.language.reranker import DEFAULT_RERANKER
from training.bearings.examples import written_lines
from training.reader.examples import written_examples


def test_what_ships_is_under_30_megabytes_and_no_pickle():
    files = list(TUNED_WEIGHTS.parent.iterdir())
    assert sum(file.stat().st_size for file in files) < 30_000_000
    assert {file.suffix for file in files} == {".safetensors"}


def test_without_its_base_model_the_reader_goes_by_words_and_says_so(encoder, monkeypatch, tmp_path):
    assert models_state(DEFAULT_ENCODER) == "ready"
    monkeypatch.setenv("MEMORY_ADMIN_READER_BASE", str(tmp_path / "missing"))
    assert network_beside(encoder) is word_network()
    assert models_state(DEFAULT_ENCODER) == "unavailable"
    assert [fact.text for fact in extract_facts(["I live in Graz"], encoder)[0]] == ["I live in Graz"]


def test_another_model_is_refused_as_the_base(encoder, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("MEMORY_ADMIN_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("MEMORY_ADMIN_READER_BASE", str(original_folder(DEFAULT_RERANKER)))
    assert network_beside(encoder) is word_network()
    assert "it is not sentence-transformers/" in caplog.text


def test_what_words_alone_have_read_is_read_again_once_the_model_is_there(encoder):
    by_words = describe(["I live in Graz"], None)
    assert with_current_frames(by_words, None) == by_words
    assert with_current_frames(by_words, encoder) == describe(["I live in Graz"], encoder) != by_words


def test_every_written_example_is_well_labelled():
    examples = list(written_examples())
    assert {example.language for example in examples} == {"en", "es", "fr"}
    assert all(example.text[slice(*label.value)].strip() for example in examples for label in example.labels)


def test_every_written_bearing_is_well_labelled():
    pairs = [pair for line in written_lines() for pair in line.pairs]
    assert {pair.line.language for pair in pairs} == {"en", "es", "fr"}
    assert {pair.bearing for pair in pairs} == set(BEARINGS)
