"""A traced function's graph, with nothing in it twice or unused, in the order that it was built."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from shoal._fuse.graph import Node


@dataclass(frozen=True)
class Program:
    inputs: tuple[Node, ...]
    nodes: tuple[Node, ...]
    """All but the inputs."""

    outputs: tuple[Node, ...]

    names: Mapping[Node, str]
    """Of the variables that held some of them."""

    @classmethod
    def of(
        cls, inputs: Sequence[Node], outputs: Sequence[Node], names: Iterable[tuple[str, Node]]
    ) -> "Program":
        merged = {node: node for node in inputs}
        known: dict[object, Node] = {}
        for node in sorted(_reachable(outputs) - set(inputs), key=lambda node: node.serial):
            arguments = tuple(merged[x] for x in node.arguments)
            table = None if node.table is None else node.table.tobytes()
            key = node.code, node.form, node.raising, arguments, table
            merged[node] = known.setdefault(key, replace(node, arguments=arguments))
        return cls(
            tuple(inputs),
            tuple(known.values()),
            tuple(merged[x] for x in outputs),
            {merged[node]: name for name, node in names if node in merged},
        )

    def last_uses(self, order: Sequence[Node]) -> dict[Node, int]:
        """Return the place in `order` up to which each node's value is needed."""
        last = {x: place for place, node in enumerate(order) for x in (*node.arguments, node)}
        return last | dict.fromkeys(self.outputs, len(order))


def _reachable(outputs: Iterable[Node]) -> set[Node]:
    found, pending = set(outputs), list(outputs)
    while pending:
        new = set(pending.pop().arguments) - found
        found |= new
        pending += new
    return found
