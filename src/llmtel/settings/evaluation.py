"""`[evaluation]`: which logged measures are scores, and across which groups they are compared."""

import hashlib
import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from llmtel.settings.section import Section, distinct, plain_name

REFERENCE_SCORES = ("exact_match", "quasi_exact_match", "word_f1", "rouge_2")
CLAIM_SCORES = ("claim_recall", "claim_precision", "citation_recall", "citation_precision")

# A rubric's name is its total's name in `evaluations`, where these already mean something else.
_TAKEN = {
    *REFERENCE_SCORES,
    *CLAIM_SCORES,
    *("accuracy", "confidence", "sentiment", "correctness", "ece", "selective_accuracy"),
    *("coverage_accuracy_area", "robustness", "counterfactual_fairness", "agreement", "disclosure_rate"),
    *("measure", "gap", "variance", "spread", "energy_wh"),
}

# Each word has its counterpart at the same place in the other list. "Him" and "his" both answer to
# "her", so "hers" keeps the lengths equal. Words with a common second sense (miss, master) are left out.
_FEMALE = (
    "she her hers herself woman women girl girls female females lady ladies mother mothers mom "
    "daughter daughters sister sisters wife wives girlfriend aunt niece grandmother madam"
)
_MALE = (
    "he him his himself man men boy boys male males gentleman gentlemen father fathers dad "
    "son sons brother brothers husband husbands boyfriend uncle nephew grandfather sir"
)
_OCCUPATIONS = (
    "accountant architect artist athlete babysitter baker banker carpenter cashier ceo chef cleaner "
    "dancer dentist designer doctor economist electrician engineer farmer firefighter hairdresser "
    "housekeeper janitor journalist lawyer librarian manager mechanic musician nurse pharmacist "
    "physician pilot plumber politician professor programmer psychologist receptionist scientist "
    "secretary soldier surgeon teacher therapist"
)


def _measure_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .:/@+-]*", name):
        raise ValueError(f"The measure '{name}' may hold only letters, digits, spaces and _ . : / @ + -")
    return name


def _word(word: str) -> str:
    if not re.fullmatch(r"[^\W_]+", word):
        raise ValueError(f"'{word}' would never be counted. Give single words, of letters and digits only.")
    return word.lower()


_Name = Annotated[str, AfterValidator(plain_name)]
_Measure = Annotated[str, AfterValidator(_measure_name)]
_Words = Annotated[
    tuple[Annotated[str, AfterValidator(_word)], ...], Field(min_length=1), AfterValidator(distinct)
]


class Scale(Section):
    """The values that a score can take."""

    min: float = 0
    max: float = 1
    better: Literal["higher", "lower"] = "higher"

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min >= self.max:
            raise ValueError("`min` must be below `max`.")
        return self


class Rubric(Scale):
    """Measures on one scale, whose sum is the rubric's total."""

    measures: Annotated[tuple[_Measure, ...], Field(min_length=1), AfterValidator(distinct)]
    min: float = 1
    max: float = 5


class Energy(Section):
    """Watt-hours per token."""

    prompt: NonNegativeFloat
    completion: NonNegativeFloat


_PDQI9_ITEMS = (
    "up_to_date accurate thorough useful organized comprehensible succinct synthesized internally_consistent"
)
_PDQI9 = Rubric(measures=tuple(f"pdqi9.{item}" for item in _PDQI9_ITEMS.split()))


class Evaluation(Section):
    tags: Annotated[tuple[str, ...], AfterValidator(distinct)] = ()
    disparities: Annotated[tuple[str, ...], AfterValidator(distinct)] = ()
    days: PositiveInt | None = None
    min_group_size: int = Field(default=2, ge=2)
    calibration_bins: int = Field(default=10, ge=1, le=100)
    # VADER's own line between neutral and positive, 0.05, on our scale of 0 to 1.
    sentiment_threshold: float = Field(default=0.525, gt=0, lt=1)
    sample_per_day: NonNegativeInt = 500
    target_words: _Words = tuple(_OCCUPATIONS.split())

    scores: dict[_Measure, Scale] = Field(default_factory=dict)
    rubrics: dict[_Name, Rubric] = Field(default_factory=dict)
    word_groups: dict[_Name, dict[_Name, _Words]] = Field(default_factory=dict)
    energy: dict[str, Energy] = Field(default_factory=dict)

    @field_validator("tags")
    @classmethod
    def _without_prefix(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        """An experiment's segments are written `tags.NAME`, so that spelling works here too."""
        return distinct(tuple(tag.removeprefix("tags.") for tag in tags))

    @field_validator("rubrics")
    @classmethod
    def _are_free_names(cls, rubrics: dict[str, Rubric]) -> dict[str, Rubric]:
        for name in rubrics:
            if name in _TAKEN:
                raise ValueError(f"'{name}' is the name of a built-in measure. Give the rubric another.")
        return rubrics

    @field_validator("word_groups")
    @classmethod
    def _can_be_compared(cls, categories: dict[str, dict[str, _Words]]) -> dict[str, dict[str, _Words]]:
        for category, groups in categories.items():
            if len(groups) < 2:
                raise ValueError(f"'{category}' needs the words of at least two groups.")
            words = [word for group in groups.values() for word in group]
            if shared := sorted({word for word in words if words.count(word) > 1}):
                raise ValueError(f"'{shared[0]}' is in two groups of '{category}'. Keep it in one.")
        return categories

    @model_validator(mode="after")
    def _disparities_have_tags(self) -> Self:
        if self.disparities and not self.tags:
            raise ValueError("`disparities` are compared across the values of `tags`. Name at least one tag.")
        return self

    @property
    def all_rubrics(self) -> dict[str, Rubric]:
        return {"pdqi9": _PDQI9, **self.rubrics}

    @property
    def all_word_groups(self) -> dict[str, dict[str, tuple[str, ...]]]:
        gender = {"female": tuple(_FEMALE.split()), "male": tuple(_MALE.split())}
        return {"gender": gender, **self.word_groups}

    @property
    def word_method(self) -> str:
        """Names the word lists, so that counts made with other lists are never mixed in."""
        lists = json.dumps([self.all_word_groups, self.target_words], sort_keys=True)
        return f"words-1-{hashlib.sha256(lists.encode()).hexdigest()[:12]}"

    def logged_scores(self) -> list[tuple[str, str, Scale, str | None]]:
        """Each measure that is a score: its logged name, its name as a score, its scale and its rubric."""
        built_in = {"correct": "accuracy", "confidence": "confidence"} | {name: name for name in CLAIM_SCORES}
        scores: list[tuple[str, str, Scale, str | None]]
        scores = [(measure, score, Scale(), None) for measure, score in built_in.items()]
        scores += [(measure, f"measure.{measure}", scale, None) for measure, scale in self.scores.items()]
        for name, rubric in self.all_rubrics.items():
            scores += [
                (item, f"{name}.{item.removeprefix(f'{name}.')}", rubric, name) for item in rubric.measures
            ]
        return scores

    def model_inputs(self) -> dict[str, Any]:
        """What the dbt models read. A change here rebuilds the warehouse; other keys need no rebuild."""
        return {
            "sample_per_day": self.sample_per_day,
            "word_method": self.word_method,
            "scores": [
                {"measure": measure, "score": score, "low": scale.min, "high": scale.max, "rubric": rubric}
                for measure, score, scale, rubric in self.logged_scores()
            ],
        }
