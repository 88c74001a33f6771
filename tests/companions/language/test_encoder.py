import json
import math
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from companions.language.encoder import DEFAULT_ENCODER, Encoder, encoder_state, get_encoder, peek_encoder
from companions.language.neural import registry, transformer
from companions.language.neural.store import converted_folder
from companions.language.neural.weights import Weights
from companions.language.reranker import get_reranker, reranker_state

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "red", "green", "apple"]
SIZE, HEADS = 32, 2
LAYER = "encoder.layer.0"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_ADMIN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def exact(monkeypatch):
    """How far int8 sums stray depends on the processor, and in a model this narrow it would hide a wrong weight."""
    monkeypatch.setattr(transformer, "ARITHMETIC", "float32")


def write_model(folder, *, model_type="bert", head=False):
    """A one-layer BERT with random weights, in the files that the hub would give."""
    chance = np.random.default_rng(0)
    tables = {"word": len(VOCABULARY), "position": 16, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, SIZE) for name, rows in tables.items()}
    linears = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in [f"{LAYER}.{part}" for part in (*linears, "intermediate.dense", "output.dense")] + ["pooler.dense"]:
        shapes |= {f"{name}.weight": (SIZE, SIZE), f"{name}.bias": (SIZE,)}
    for name in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (SIZE,), f"{name}.LayerNorm.bias": (SIZE,)}
    if head:
        shapes |= {"classifier.weight": (1, SIZE), "classifier.bias": (1,)}
    weights = {name: chance.normal("Norm.weight" in name, 0.2, shape).astype("<f4") for name, shape in shapes.items()}

    entries, data = {}, b""
    for name, array in weights.items():
        entries[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    header = json.dumps(entries).encode()
    config = {"model_type": model_type, "hidden_act": "relu", "hidden_size": SIZE, "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": 1, "num_attention_heads": HEADS, "type_vocab_size": 2}
    pieces = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {**pieces, "max_input_chars_per_word": 100, "vocab": {w: n for n, w in enumerate(VOCABULARY)}},
    }
    folder.mkdir()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights


def linear(weights, name, x):
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def reference_states(weights, ids, types):
    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": list(range(len(ids))), "token_type": types}
    x = norm("embeddings", sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items()))
    q, k, v = (
        linear(weights, f"{LAYER}.attention.self.{part}", x).reshape(len(ids), HEADS, -1).swapaxes(0, 1)
        for part in ("query", "key", "value")
    )
    attention = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(SIZE / HEADS))
    mixed = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
    x = norm(f"{LAYER}.attention.output", x + linear(weights, f"{LAYER}.attention.output.dense", mixed))
    hidden = np.maximum(linear(weights, f"{LAYER}.intermediate.dense", x), 0)
    return norm(f"{LAYER}.output", x + linear(weights, f"{LAYER}.output.dense", hidden))


def test_a_converted_folder_computes_what_its_weights_say(cache, exact, tmp_path):
    weights = write_model(tmp_path / "model")
    with ThreadPoolExecutor(3) as pool:
        [encoder] = set(pool.map(get_encoder, [str(tmp_path / "model")] * 3))
    expected = reference_states(weights, [2, 4, 6, 3], [0] * 4).mean(axis=0)
    assert encoder.encode(["red apple"])[0] @ expected / np.linalg.norm(expected) > 0.999
    assert encoder.encode(["red " * 500]).shape == (1, SIZE)
    assert get_reranker(str(tmp_path / "model")) is None


def test_a_converted_cross_encoder_computes_what_its_weights_say(cache, exact, tmp_path):
    weights = write_model(tmp_path / "model", head=True)
    first = reference_states(weights, [2, 4, 3, 5, 6, 3], [0, 0, 0, 1, 1, 1])[0]
    expected = linear(weights, "classifier", np.tanh(linear(weights, "pooler.dense", first)))
    assert get_reranker(str(tmp_path / "model")).score("red", ["green apple"]) == pytest.approx(expected, abs=0.05)


def test_peeking_does_not_wait_for_a_conversion_but_starts_it(cache, tmp_path):
    write_model(tmp_path / "model")
    source = str(tmp_path / "model")
    assert encoder_state(source) == "loading"
    assert peek_encoder(source) is None
    while encoder_state(source) == "loading":
        time.sleep(0.02)
    # It is ready once it is on disk, a moment before it is loaded.
    assert encoder_state(source) == "ready" and get_encoder(source) is peek_encoder(source)
    assert peek_encoder(source).dimensions == SIZE


def test_a_missing_model_is_tried_again_only_after_a_rest(cache, tmp_path, monkeypatch, caplog):
    source = str(tmp_path / "model")
    assert get_encoder(source) is None
    assert "neither a folder nor" in caplog.text
    write_model(tmp_path / "model")
    assert get_encoder(source) is None
    assert encoder_state(source) == "unavailable"
    monkeypatch.setattr(registry, "RETRY_SECONDS", 0)
    assert get_encoder(source) is not None


def test_a_failed_conversion_names_its_cause_and_leaves_no_folder(cache, tmp_path, caplog):
    write_model(tmp_path / "model", model_type="gpt2")
    assert get_encoder(str(tmp_path / "model")) is None
    assert "only BERT and XLM-RoBERTa" in caplog.text
    assert not [path for path in converted_folder(str(tmp_path / "model")).parent.iterdir() if path.is_dir()]


@pytest.mark.parametrize("source", ["", "none", "None"])
def test_a_model_can_be_turned_off(source):
    assert (get_encoder(source), peek_encoder(source), get_reranker(source)) == (None, None, None)
    assert encoder_state(source) == reranker_state(source) == "off"


def test_the_default_encoder_matches_meaning_across_languages():
    english, spanish, other = get_encoder().encode(["I have a dog", "Tengo un perro", "The invoice is late"])
    assert english.dtype == np.float32
    assert np.linalg.norm(english) == pytest.approx(1)
    assert english @ spanish > 0.9
    assert english @ other < 0.3


def test_int8_on_this_processor_stays_close_to_exact_arithmetic(monkeypatch):
    texts = ["I have a dog", "Trabajo de noche en un hospital de Quito", "Je déteste la coriandre, mais pas le persil"]
    served = get_encoder().encode(texts)
    monkeypatch.setattr(transformer, "ARITHMETIC", "float32")
    exact = Encoder(DEFAULT_ENCODER, converted_folder(DEFAULT_ENCODER)).encode(texts)
    assert (served * exact).sum(axis=1).min() > 0.99


def test_a_vector_does_not_depend_on_its_batch():
    texts = ["I have a dog", "I have a cat", "", "🙂", "broken \ud800", "A much longer line about the garden. " * 40]
    encoder = get_encoder()
    alone = [encoder.encode([text])[0] for text in texts]
    # Padding can move a last digit, and with it the rounding of an int8.
    assert (encoder.encode(texts) * alone).sum(axis=1).min() > 0.9995
    assert encoder.encode([]).shape == (0, encoder.dimensions)


def test_the_default_reranker_prefers_the_answer_across_languages():
    answer, other = get_reranker().score("Where does my sister live?", ["Mi hermana vive en Quito.", "I like soup."])
    assert answer > other + 3


def test_weights_in_bfloat16_are_read(tmp_path):
    data = (np.array([1.5, -2.0], "<f4").view("<u4") >> 16).astype("<u2").tobytes()
    header = json.dumps({"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}).encode()
    (tmp_path / "w.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    assert Weights(tmp_path / "w.safetensors")["w"].tolist() == [1.5, -2.0]
