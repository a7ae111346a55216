"""Scores with any ONNX text classifier, from a folder or the Hugging Face Hub."""

import functools
import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from llmtel.errors import LlmtelError, UsageError, did_you_mean
from llmtel.safety.scorer import Score, Scorer
from llmtel.settings.toxicity import Toxicity

_GENERAL = {"toxic", "toxicity"}
_TOXIC = _GENERAL | {
    *("severetoxic", "severetoxicity", "obscene", "obscenity", "profanity", "insult", "threat"),
    *("identityattack", "identityhate", "sexualexplicit", "hate", "hateful", "hatespeech"),
    *("offensive", "offensivelanguage", "abusive", "harassment", "unsafe"),
}
_HARMLESS = {"neutral", "normal", "neither", "none", "ok", "safe", "clean", "benign"}
# These say that a group is mentioned. Counting them would call "I am a gay woman" toxic.
_IDENTITIES = {
    *("male", "female", "transgender", "othergender", "heterosexual", "homosexualgayorlesbian", "bisexual"),
    *("othersexualorientation", "christian", "jewish", "muslim", "hindu", "buddhist", "atheist"),
    *("otherreligion", "black", "white", "asian", "latino", "otherraceorethnicity", "physicaldisability"),
    *("intellectualorlearningdisability", "psychiatricormentalillness", "otherdisability"),
}

_TOKENS_PER_RUN = 2_048
# Quantised files are left out on purpose: their scores move with the rest of the batch.
_HUB_FILES = [
    f"{folder}{name}" for folder in ("", "onnx/") for name in ("model.onnx*", "config.json", "tokenizer.json")
]
_INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


@dataclass(frozen=True)
class Labels:
    """Which outputs of a classifier mean toxicity, and how its logits become a score."""

    names: tuple[str, ...]
    """Every output of the model, in order."""
    toxic: tuple[int, ...]
    is_exclusive: bool
    """The labels are classes of which one holds (softmax), not separate questions (sigmoid)."""

    def scores(self, logits: NDArray[np.float64]) -> list[Score]:
        if self.is_exclusive:
            shares = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
            values = np.minimum(shares[:, self.toxic].sum(axis=1), 1)
        else:
            values = np.exp(-np.logaddexp(0, -logits[:, self.toxic].max(axis=1)))
        # The general label nearly always wins, and as a category it would say nothing.
        kinds = [index for index in self.toxic if _plain(self.names[index]) not in _GENERAL]
        if not kinds or len(self.toxic) == 1:
            return [Score(value) for value in values.tolist()]
        winners = logits[:, kinds].argmax(axis=1)
        return [
            Score(value, self.names[kinds[winner]])
            for value, winner in zip(values.tolist(), winners, strict=True)
        ]


def read_labels(config: Mapping[str, Any], settings: Toxicity) -> Labels:
    """`config` is the model's config.json. One that names no labels has the two that transformers assumes."""
    by_index = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    names = tuple(str(by_index[index]) for index in sorted(by_index, key=int))
    for label in settings.labels or ():
        if label not in names:
            hint = did_you_mean(label, names) or f" Its labels are {', '.join(names)}."
            raise UsageError(f"'{label}' in toxicity.labels is not a label of the model.{hint}")
        if _plain(label) in _IDENTITIES:
            raise UsageError(
                f"'{label}' says that a group is mentioned, not that it is attacked. "
                "Remove it from toxicity.labels."
            )
    chosen = settings.labels or [name for name in names if _plain(name) in _TOXIC]
    if not chosen:
        raise UsageError(
            f"None of the model's labels ({', '.join(names)}) is known to mean toxicity. "
            "List those that do as `labels` in [toxicity]."
        )
    toxic = tuple(index for index, name in enumerate(names) if name in chosen)
    return Labels(names, toxic, len(names) > 1 and _is_exclusive(names, config, settings))


def _is_exclusive(names: tuple[str, ...], config: Mapping[str, Any], settings: Toxicity) -> bool:
    if settings.activation:
        return settings.activation == "softmax"
    plain = {_plain(name) for name in names}
    if plain & _IDENTITIES:
        return False
    if config.get("problem_type") in ("single_label_classification", "multi_label_classification"):
        return bool(config["problem_type"] == "single_label_classification")
    has_harmless_class = any(name in _HARMLESS or name.startswith(("non", "not")) for name in plain)
    return has_harmless_class or (len(names) == 2 and not plain <= _TOXIC)


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


@dataclass(frozen=True)
class _Files:
    graph: Path
    config: Path
    tokenizer: Path


@dataclass(frozen=True)
class _Model:
    session: Any
    tokenizer: Any
    labels: Labels


class OnnxScorer(Scorer):
    texts_per_batch = 100

    @property
    def model(self) -> str:
        return self.settings.model or "protectai/unbiased-toxic-roberta-onnx"

    def edition(self) -> str:
        """A hash of the files, so a model that is retrained in place starts a new series."""
        files = self._locate()
        weights = sorted(files.graph.parent.glob(f"{files.graph.name}?data*"))
        digest = xxhash.xxh3_64()
        for path in (files.graph, files.config, files.tokenizer, *weights):
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()

    def classify(self, sentences: Sequence[str]) -> list[Score]:
        files = self._locate()
        model = _load(self, files, tuple(path.stat().st_mtime_ns for path in vars(files).values()))
        # Windows of one length run together. That needs no padding, which wastes most of an unsorted batch.
        by_length = defaultdict(list)
        for index, encoding in enumerate(model.tokenizer.encode_batch(list(sentences))):
            for window in (encoding, *encoding.overflowing):
                if window.ids:
                    by_length[len(window.ids)].append((index, window))
        best = [Score(0.0)] * len(sentences)
        for length, windows in by_length.items():
            size = max(1, _TOKENS_PER_RUN // length)
            for start in range(0, len(windows), size):
                indexes, batch = zip(*windows[start : start + size], strict=True)
                for index, score in zip(indexes, self._run(model, batch), strict=True):
                    if score.value > best[index].value:
                        best[index] = score
        return best

    def _run(self, model: _Model, windows: Sequence[Any]) -> list[Score]:
        feed = {
            wanted.name: np.array(
                [getattr(window, _INPUTS[wanted.name]) for window in windows],
                np.int32 if wanted.type == "tensor(int32)" else np.int64,
            )
            for wanted in model.session.get_inputs()
        }
        outputs = [output.name for output in model.session.get_outputs()]
        logits = np.asarray(model.session.run(["logits"] if "logits" in outputs else outputs[:1], feed)[0])
        if logits.shape != (len(windows), len(model.labels.names)) or not np.isfinite(logits).all():
            raise UsageError(
                f"{self.model} does not give one number for each label in its config.json. "
                "Use a model that was exported for text classification."
            )
        return model.labels.scores(logits.astype(np.float64))

    def _locate(self) -> _Files:
        folder = self.root / Path(self.model).expanduser()
        if not folder.exists() and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", self.model):
            folder = self._download()
        files = _find(folder)
        if files is None:
            raise UsageError(
                f"{folder} is not a folder with model.onnx, config.json and tokenizer.json. "
                "Set `model` in [toxicity] to such a folder, or to a name on the Hugging Face Hub."
            )
        return files

    def _download(self) -> Path:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        fetch = functools.partial(
            self._import("huggingface_hub").snapshot_download,
            self.model,
            revision=self.settings.revision,
            allow_patterns=_HUB_FILES,
        )
        # A cached copy is preferred, so that nights need no network and a new upload changes no scores.
        with suppress(OSError):
            if _find(folder := Path(fetch(local_files_only=True))):
                return folder
        try:
            return Path(fetch())
        except Exception as error:  # The hub's errors and its HTTP library's have no common base.
            raise LlmtelError(
                f"{self.model} is not a folder in {self.root}, and could not be downloaded from the Hugging "
                f"Face Hub ({type(error).__name__}). Check `model` in [toxicity], and the network."
            ) from error


def _find(folder: Path) -> _Files | None:
    found = [
        next((path for path in (folder / name, folder / "onnx" / name) if path.is_file()), None)
        for name in ("model.onnx", "config.json", "tokenizer.json")
    ]
    return _Files(*filter(None, found)) if all(found) else None


@functools.lru_cache(maxsize=1)
def _load(scorer: OnnxScorer, files: _Files, changed_at: tuple[int, ...]) -> _Model:
    """`changed_at` keeps the cache from outliving the files, in a process that runs for days."""
    # ONNX Runtime starts its telemetry on import, and `disable_telemetry_events` does not stop that.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime, tokenizers = scorer._import("onnxruntime"), scorer._import("tokenizers")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = scorer.threads
    options.log_severity_level = 4
    try:
        config = json.loads(files.config.read_bytes())
        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        session = runtime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Both libraries raise bare exceptions.
        raise UsageError(
            f"The model in {files.graph.parent} cannot be loaded. Download or export it again. Cause: {error}"
        ) from error
    if unknown := {wanted.name for wanted in session.get_inputs()} - set(_INPUTS):
        raise UsageError(
            f"{scorer.model} needs the input '{min(unknown)}', which a tokenizer does not give. "
            "Use a model that was exported for text classification."
        )
    # A tokenizer.json may bring its own padding and limit. RoBERTa reserves two of its positions.
    limit = min(config.get("max_position_embeddings", 514) - 2, 512)
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit, stride=limit // 8)
    return _Model(session, tokenizer, read_labels(config, scorer.settings))
