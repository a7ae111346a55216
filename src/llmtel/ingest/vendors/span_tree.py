"""Which spans of a trace are calls. Frameworks wrap a call in spans that repeat its tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from llmtel.ingest.records.schema import Record

# Far deeper than real traces; it ends the walk when parents form a circle.
_MAX_DEPTH = 200


class Kind(Enum):
    MODEL = auto()
    BOUNDARY = auto()
    """A tool or an agent. A call inside it is not the call around it."""
    CHAIN = auto()
    """Any other step that is known not to be a call. Its tokens are a sum."""
    UNKNOWN = auto()


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    parent_id: str
    kind: Kind
    has_tokens: bool
    is_failed: bool
    labels: Record

    @property
    def may_be_call(self) -> bool:
        return self.kind is Kind.MODEL or (self.kind is Kind.UNKNOWN and self.has_tokens)


class Tree:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = {node.id: node for node in nodes if node.id}
        self._repeats: set[str] = set()
        for node in self._nodes.values():
            if node.may_be_call:
                self._mark_repeats(node)

    def is_call(self, node: Node) -> bool:
        return node.may_be_call and node.id not in self._repeats

    def labels(self, node: Node) -> Record:
        """Its own, and those that only a span around it has."""
        labels = node.labels
        for ancestor in self._ancestors(node):
            labels = ancestor.labels | labels
        return labels

    def _mark_repeats(self, inner: Node) -> None:
        is_same_call = True
        for outer in self._ancestors(inner):
            is_same_call &= outer.kind is not Kind.BOUNDARY
            if not outer.may_be_call or (outer.kind is Kind.MODEL and not is_same_call):
                continue
            if inner.has_tokens or not outer.has_tokens:
                self._repeats.add(outer.id)
            elif is_same_call and not inner.is_failed:  # A failed one is an attempt of its own.
                self._repeats.add(inner.id)

    def _ancestors(self, node: Node) -> Iterator[Node]:
        start = node.id
        for _ in range(_MAX_DEPTH):
            if node.parent_id == start or node.parent_id not in self._nodes:
                return
            node = self._nodes[node.parent_id]
            yield node
