#include "python/variant.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <shoal/error.hpp>

#include "python/call.hpp"
#include "python/result.hpp"

namespace shoal::python {

using namespace detail;

namespace {

using namespace nb::literals;

template <auto Run>
nb::object run(Variant variant, nb::tuple const& inputs, nb::handle out, int raising,
               nb::handle info, nb::handle axes, bool vector, nb::handle stream) {
  variant.options.vector = vector;
  return Run(*variant.operation, inputs, {out, info, axes, stream}, raising, variant.options);
}

/// An array that has no memory.
Array stand_in(std::vector<Offset> const& shape, DType dtype) {
  if (shape.size() > max_ndim) throw std::invalid_argument("shoal: an array has too many axes");
  Array array;
  array.dtype = dtype;
  for (Offset const extent : shape) array.add_axis(extent, 0);
  return array;
}

/// A shape, and the name of a type.
using Spec = std::pair<std::vector<Offset>, std::string>;

nb::list describe(Variant const& variant, std::vector<Spec> const& specs) {
  Operation const& operation = *variant.operation;
  std::vector<Array> inputs;
  for (auto const& [shape, name] : specs) {
    auto const* const found = std::ranges::find(dtype_facts, name, &DTypeFacts::name);
    if (found == dtype_facts.end()) {
      throw TypeError(text("shoal.", operation.name, ": nothing can be computed in ", name));
    }
    inputs.push_back(stand_in(shape, static_cast<DType>(found - dtype_facts.begin())));
  }
  Call const call = make_call(variant, inputs);
  nb::list described;
  for (int i = 0; i < operation.signature.operand_count; ++i) {
    int const output = i - operation.signature.inputs;
    Dims const shape = output < 0 ? inputs[i].shape : call.describe_output(output).shape;
    described.append(nb::make_tuple(to_tuple(shape), facts(call.dtype_of(i)).name));
  }
  return described;
}

/// It checks the shapes, but the answer depends only on their ranks.
nb::list matrix_axes(Variant const& variant, std::vector<std::vector<Offset>> const& shapes,
                     nb::handle axes, bool vector) {
  Operation const& operation = *variant.operation;
  std::vector<Array> inputs;
  inputs.reserve(shapes.size());
  for (auto const& shape : shapes) inputs.push_back(stand_in(shape, DType::int32));
  Call const call = make_call(variant, inputs, import_axes(axes, operation.name), vector);
  nb::list places;
  for (int i = 0; i < operation.signature.operand_count; ++i) {
    nb::list place;
    for (int axis = 0; axis < operation.signature.operands[i].ndim; ++axis) {
      int const found = call.matrix_axis(i, axis);
      place.append(found < 0 ? nb::none() : nb::cast(found));
    }
    places.append(place);
  }
  return places;
}

/// The name and the number of matrix axes of each input, or of each output.
template <bool Inputs>
nb::dict operands(Variant const& variant) {
  Signature const& signature = variant.operation->signature;
  nb::dict found;
  for (int i = 0; i < signature.operand_count; ++i) {
    OperandSpec const& spec = signature.operands[i];
    if ((i < signature.inputs) == Inputs) found[nb::cast(spec.name)] = spec.ndim;
  }
  return found;
}

}  // namespace

Call make_call(Variant variant, std::span<Array const> inputs, Axes axes, bool vector) {
  SmallVector<Array const*, max_operands> pointers;
  for (Array const& input : inputs) pointers.push_back(&input);
  variant.options.vector = vector;
  return {*variant.operation, std::span(pointers.begin(), pointers.end()), std::move(axes),
          variant.options};
}

void bind_variants(nb::module_& module) {
  nb::class_<Variant>(module, "Variant")
      .def("__call__", run<call>, "inputs"_a, "out"_a.none(), "raising"_a, "info"_a.none(),
           "axes"_a.none(), "vector"_a, "stream"_a.none())
      .def_ro("operation", &Variant::operation)
      .def("describe", describe)
      .def("matrix_axes", matrix_axes, "shapes"_a, "axes"_a.none(), "vector"_a)
      .def_prop_ro("function", [](Variant const& self) { return self.operation->name; })
      .def_prop_ro("failures", [](Variant const& self) { return self.operation->failures; })
      .def_prop_ro("inputs", operands<true>)
      .def_prop_ro("outputs", operands<false>);
  module.def("try_call", run<try_call>, "variant"_a, "inputs"_a, "out"_a.none(), "raising"_a,
             "info"_a.none(), "axes"_a.none(), "vector"_a, "stream"_a.none());
}

}  // namespace shoal::python
