"""A C++ body for one set of shapes and types, and the operation that the drivers make of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import NamedTuple

from shoal import _core
from shoal._fuse.form import Form, Kind
from shoal._fuse.signature import Binding

SPARE_VALUES = 16
"""More than any of the headers' functions holds at once of its own."""

_OPERATION = """\
#include <shoal/fused/body.hpp>
#ifdef __CUDACC__
#pragma nv_diag_error 940  // a missing return
#endif

namespace shoal::fused {{

struct Body : Scope {{
  using Scope::Scope;
{members}
  template <{view_types}>
  SHOAL_FN void run(double const* numbers, {views}) const {{
    auto const results = compute({arguments});
{stores}
  }}

{function}
}};

}}  // namespace shoal::fused

namespace shoal::op {{
using Gufunc = fused::Operation<fused::Body>;
}}
"""


class Step(NamedTuple):
    """As `Step` in src/batch/gufunc.hpp."""

    operation: _core.Operation | None
    raising: int
    exchanged: tuple[Form, ...]
    live: tuple[Form, ...]


@dataclass(frozen=True)
class Body:
    binding: Binding
    parameters: Sequence[str]
    statements: str
    outputs: Sequence[Form]
    steps: Collection[Step]

    most_values: int
    """A bound on how many matrices exist at once."""

    constants: Sequence[str] = ()
    """The extents that the statements may name."""

    @property
    def function(self) -> str:
        """The part that is worth reading."""
        returned = self.outputs[0].cpp if len(self.outputs) == 1 else "Results"
        declared = zip(self.binding.inputs, self.parameters, strict=True)
        parameters = ", ".join(f"{form.cpp} {name}" for form, name in declared)
        return f"SHOAL_FN {returned} compute({parameters}) const {{\n{self.statements}\n}}"

    def operation(self, by_value: Collection[int]) -> str:
        """Return all the source. The inputs at the positions `by_value` are Python numbers."""
        inputs = [f"in{i}" for i in range(len(self.parameters)) if i not in by_value]
        outputs = [f"out{i}" for i in range(len(self.outputs))]
        members = [f"static constexpr int {x} = {self.binding.extents[x]};" for x in self.constants]
        if len(outputs) > 1:
            fields = (f"{x.cpp} {name};" for x, name in zip(self.outputs, outputs, strict=True))
            members.append(f"struct Results {{ {' '.join(fields)} }};")
        stores = [f"{x}.write(results{f'.{x}' if len(outputs) > 1 else ''}.own);" for x in outputs]
        return _OPERATION.format(
            members=indent("".join(f"{line}\n" for line in members), "  "),
            view_types=", ".join(f"class {x.title()}" for x in inputs + outputs),
            views=", ".join(f"{x.title()} {x}" for x in inputs + outputs),
            arguments=", ".join(self._arguments(by_value)),
            stores=indent("\n".join(stores), "    "),
            function=self.function,
        )

    def _arguments(self, by_value: Collection[int]) -> Iterator[str]:
        numbers = (f"constant(numbers[{i}])" for i in range(_core.MOST_NUMBERS))
        for position, form in enumerate(self.binding.inputs):
            if position not in by_value:
                yield f"load<{form.cpp}>(in{position})"
            elif form.kind == Kind.COMPLEX:
                yield f"complex({next(numbers)}, {next(numbers)})"
            else:
                yield next(numbers)
