"""Writes a traced program as the C++ body that a person might have."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from shoal._fuse.body import SPARE_VALUES, Body, Step
from shoal._fuse.form import Form
from shoal._fuse.graph import Node, Precedence
from shoal._fuse.program import Program
from shoal._fuse.signature import Binding

_LONGEST_NESTED = 60
"""The characters in an expression that may go inside another."""


def write_body(program: Program, binding: Binding, parameters: Sequence[str]) -> Body:
    writer = _Writer(program, binding, parameters)
    for node in program.nodes:
        writer.add(node)
    returned = ", ".join(writer.use(x) for x in program.outputs)
    writer.finish(f"return {{{returned}}};" if len(program.outputs) > 1 else f"return {returned};")
    return Body(
        binding,
        parameters=[writer.texts[x] for x in program.inputs],
        statements=indent("\n".join(writer.lines), "  "),
        outputs=[x.form for x in program.outputs],
        steps=dict.fromkeys(_steps(program, writer.order)),
        most_values=writer.variables + writer.most_temporaries + SPARE_VALUES,
    )


class _Writer:
    """A constant, or a value used once, goes inside its user's expression. Others get names."""

    def __init__(self, program: Program, binding: Binding, parameters: Sequence[str]) -> None:
        self._program, self._precision = program, binding.precision
        self._uses = Counter([x for node in program.nodes for x in node.arguments])
        self._uses.update(program.outputs)
        self._taken: set[str] = set()
        self._nested: set[Node] = set()
        self._settled = 0

        self.texts = {
            x: self._name(name) for x, name in zip(program.inputs, parameters, strict=True)
        }
        self.lines: list[str] = []
        self.order: list[Node] = []
        self.variables = len(program.inputs) + len(program.outputs)
        self.most_temporaries = 0

    def add(self, node: Node) -> None:
        if node.arguments and node.arguments[0].results:
            return  # it was named along with the other results
        text = self._expression(node)
        is_brief = self._uses[node] == 1 and len(text) <= _LONGEST_NESTED
        is_anonymous = not (node.operation or node.results or node in self._program.names)
        if not node.arguments or (is_brief and is_anonymous):
            self.texts[node] = text
            self._nested.add(node)
            return
        self._place(node)
        self.finish(f"auto const {self._declare(node)} = {text};")

    def use(self, node: Node) -> str:
        if node in self._nested:
            self._place(node)
        return self.texts[node]

    def finish(self, statement: str) -> None:
        self.lines.append(statement)
        self.most_temporaries = max(self.most_temporaries, len(self.order) - self._settled)
        self._settled = len(self.order)

    def _place(self, node: Node) -> None:
        for argument in node.arguments:
            self.use(argument)
        self.order.append(node)

    def _declare(self, node: Node) -> str:
        self.variables += len(node.results) or 1
        if not node.results:
            return self.texts.setdefault(node, self._name(self._program.names.get(node)))
        parts = {x.code: x for x in self._program.nodes if x.arguments == (node,)}
        names = []
        for position in range(len(node.results)):
            part = parts.get(f"result {position}")
            names.append(self._name(self._program.names.get(part) if part else None))
            if part is not None:
                self.texts[part] = names[-1]
                self.order.append(part)
        return f"[{', '.join(names)}]"

    def _expression(self, node: Node) -> str:
        arguments = []
        for position, x in enumerate(node.arguments):
            is_left = position == 0 and node.precedence in (Precedence.SUM, Precedence.PRODUCT)
            binds = x.precedence > node.precedence or (is_left and x.precedence == node.precedence)
            is_bare = x not in self._nested or node.precedence == Precedence.CALL or binds
            arguments.append(self.texts[x] if is_bare else f"({self.texts[x]})")
        return node.code.format(*arguments, table=self._declare_table(node))

    def _declare_table(self, node: Node) -> str:
        if node.table is None:
            return ""
        type_ = "int" if node.table.dtype.kind == "i" else "Float"
        rows = node.table if type_ == "int" else node.table.astype(self._precision)
        name = self._name(None, "k")
        entries = ", ".join(f"{{{', '.join(map(str, row))}}}" for row in rows)
        sides = "".join(f"[{side}]" for side in node.table.shape)
        self.lines.append(f"static constexpr {type_} {name}{sides} = {{{entries}}};")
        return name

    def _name(self, wanted: str | None, letter: str = "t") -> str:
        """No keyword, macro or function is one letter, nor ends in an underscore."""
        name = None
        if wanted and re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", wanted):
            name = wanted if len(wanted) == 1 else f"{wanted}_"
        if name is None or name in self._taken:
            name = f"{letter}{len(self._taken)}"
        self._taken.add(name)
        return name


def _steps(program: Program, order: Sequence[Node]) -> Iterator[Step]:
    for form in _forms([*program.inputs, *order]):
        yield Step(None, 0, (form,), ())

    order = [node for node in order if node.arguments]  # constants are made afresh for each use
    last_use = program.last_uses(order)
    live = {x for x in program.inputs if x in last_use}
    for place, node in enumerate(order):
        live.add(node)
        kept = {x for x in live if last_use[x] > place}
        if node.operation is not None:
            exchanged = _forms([*node.arguments, node])
        else:
            exchanged = _forms(node.arguments) if node.is_product else ()
        # Anything else can put its result in the registers of arguments that it has finished with.
        held = live.union(node.arguments) if exchanged else kept
        yield Step(node.operation, node.raising, exchanged, tuple(sorted(_forms(held))))
        live = kept


def _forms(nodes: Iterable[Node]) -> tuple[Form, ...]:
    return tuple(form for node in nodes for form in node.results or (node.form,))
