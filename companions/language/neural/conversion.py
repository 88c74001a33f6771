"""Turns a BERT or XLM-R checkpoint into an int8 CTranslate2 model, with numpy alone."""

import json
import shutil
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec

from companions.language.neural.store import BASE_MODEL, ModelError
from companions.language.neural.weights import Weights, is_base_model

_ACTIVATIONS = {"gelu": common_spec.Activation.GELU, "relu": common_spec.Activation.RELU}


def convert(original: Path, target: Path, tuning: Path | None = None) -> None:
    """The weights in `tuning` replace the checkpoint's own, and the layers above them are left out."""
    for needed in ("config.json", "model.safetensors", "tokenizer.json"):
        if not (original / needed).is_file():
            raise ModelError(f"it has no {needed}")
    config = _read(original / "config.json")
    if config.get("model_type") not in ("bert", "xlm-roberta") or config.get("hidden_act") not in _ACTIVATIONS:
        raise ModelError("only BERT and XLM-RoBERTa models are supported")
    files: list[Any] = [Weights(path) for path in (tuning, original / "model.safetensors") if path]
    weights = ChainMap(*files)
    if tuning:
        if not is_base_model(str(original)):
            raise ModelError(f"it is not {BASE_MODEL}")
        config["num_hidden_layers"] = 1 + max(
            int(name.split(".")[2]) for name in files[0] if name.startswith("encoder.")
        )

    spec = transformer_spec.TransformerEncoderModelSpec(_encoder_spec(config, weights))
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.register_vocabulary([str(token) for token in range(spec.get_vocabulary_size())])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    # We pass token ids, so CTranslate2's own copy of the vocabulary would only take up memory.
    (target / "vocabulary.json").write_text('["<unk>"]')

    _copy_tokenizer(original, target)
    _save_head(weights, target)
    positions = len(spec.encoder.position_encodings.encodings.numpy())
    pooling = _read(original / "1_Pooling" / "config.json")
    description = {
        "dimensions": config["hidden_size"],
        "max_tokens": min(positions, _read(original / "sentence_bert_config.json").get("max_seq_length", positions)),
        "first_token_pooling": bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls",
        "token_types": config["type_vocab_size"],
    }
    (target / "description.json").write_text(json.dumps(description))


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _encoder_spec(config: dict[str, Any], weights: Mapping[str, np.ndarray]) -> transformer_spec.TransformerEncoderSpec:
    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=_ACTIVATIONS[config["hidden_act"]],
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    # RoBERTa counts positions from just after its padding id.
    first = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"][first:]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        linear(layer.self_attention.linear[0], *(f"{name}.attention.self.{p}" for p in ("query", "key", "value")))
        linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    return encoder


def _copy_tokenizer(original: Path, target: Path) -> None:
    tokenizer = _read(original / "tokenizer.json")
    pieces = original / "sentencepiece.bpe.model"
    if pieces.is_file() and tokenizer["model"].get("unk_id") == 3:
        shutil.copyfile(pieces, target / "sentencepiece.model")
    else:
        (target / "tokenizer.json").write_text(json.dumps({**tokenizer, "padding": None, "truncation": None}))


def _save_head(weights: Mapping[str, np.ndarray], target: Path) -> None:
    """Keep a cross-encoder's two scoring layers, which run in numpy."""
    for hidden, output in (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier")):
        if f"{output}.weight" in weights:
            np.savez(
                target / "head.npz",
                hidden_weight=weights[f"{hidden}.weight"],
                hidden_bias=weights[f"{hidden}.bias"],
                output_weight=weights[f"{output}.weight"][-1],
                output_bias=weights[f"{output}.bias"][-1],
            )
            return
