#include "python/gufunc/binding.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <utility>

#include "batch/variant.hpp"
#include "cpu/driver.hpp"
#include "cpu/gufunc.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/source.hpp"
#include "python/call.hpp"
#include "python/gufunc/stepwise.hpp"
#include "python/numpy.hpp"

namespace shoal::python {
namespace {

using namespace detail;
using namespace nb::literals;

using PythonValues = std::vector<std::tuple<int, int, nb::object>>;
using PythonStep = std::tuple<nb::object, int, PythonValues, PythonValues>;

constexpr std::size_t most_numbers = sizeof(kernel::Parameters) / sizeof(double);

DType import_dtype(nb::handle dtype) {
  if (std::optional<DType> const found = from_numpy_dtype(dtype)) return *found;
  throw nb::type_error("shoal: a gufunc cannot hold that type");
}

std::vector<Value> import_values(PythonValues const& given) {
  std::vector<Value> values;
  for (auto const& [rows, cols, dtype] : given) values.push_back({rows, cols, import_dtype(dtype)});
  return values;
}

std::vector<Step> import_steps(std::vector<PythonStep> const& given) {
  std::vector<Step> steps;
  steps.reserve(given.size());
  for (auto const& [operation, raising, exchanged, live] : given) {
    steps.push_back({operation.is_none() ? nullptr : nb::cast<Operation const*>(operation), raising,
                     import_values(exchanged), import_values(live)});
  }
  return steps;
}

CallOptions options_for(Specialiser const& specialise, std::vector<double> const& numbers) {
  if (numbers.size() > most_numbers) throw nb::type_error("shoal: a gufunc has too many numbers");
  CallOptions options{.specialise = &specialise};
  if (!numbers.empty()) {
    std::memcpy(options.parameters.bytes, numbers.data(), numbers.size() * sizeof(double));
  }
  return options;
}

/// `host.build(source)` gives the address of its CPU kernel, or 0 if there is no compiler, and then
/// `host.evaluate` does the work.
class PythonGufunc final : public Gufunc {
 public:
  PythonGufunc(std::string const& name, std::string const& signature, PythonValues const& operands,
               nb::handle precision, std::string source, std::vector<PythonStep> const& steps,
               int most_values, nb::object host)
      : Gufunc(name, signature, import_values(operands), import_dtype(precision),
               {std::move(source), import_steps(steps), most_values}),
        host_(std::move(host)) {}

  Failures run_on_cpu(Job const& job) const override {
    if (symbol_ == 0) {
      nb::gil_scoped_acquire const gil;
      auto const built = nb::cast<std::uintptr_t>(host_.attr("build")(cpu::library_source(*this)));
      if (built == 0) return run_stepwise(job, host_.attr("evaluate"));
      symbol_ = built;
    }
    return cpu::run(job, cpu::kernel_at(reinterpret_cast<void*>(symbol_.load())));
  }

  Variant variant(std::vector<double> const& numbers) const {
    return {this, options_for(itself_, numbers)};
  }

 private:
  Specialiser itself_ = [this](std::span<Value const> /*inputs*/) -> Gufunc const& {
    return *this;
  };
  nb::object host_;
  mutable std::atomic<std::uintptr_t> symbol_ = 0;
};

/// The source of a GPU's kernel for contiguous batches, and the bytes of a team's workspace and of
/// its rows. It needs no GPU.
std::tuple<std::string, Offset, Offset> plan_for_gpu(PythonGufunc const& gufunc, int architecture,
                                                     int shared_bytes) {
  Job job{};
  job.operation = &gufunc;
  job.dtype = gufunc.precision();
  job.count = job.shape[0] = 2;
  job.rank = 1;
  for (auto const& [rows, cols, dtype] : gufunc.operands) {
    Operand& operand = job.operands[job.operand_count++];
    Offset const size = size_of(dtype);
    static_cast<kernel::Form&>(operand) = {rows, cols, cols * size, size};
    operand.dtype = dtype;
    operand.batch_strides[0] = rows * cols * size;
  }
  cuda::Request const request = cuda::make_request(job, architecture, shared_bytes);
  auto const [bytes, row_bytes] =
      workspace_size(request, job.operands[0].rows, job.operands[0].cols);
  return {cuda::kernel_source(cuda::make_plan(request)), bytes, row_bytes};
}

nb::object call_gufunc(OpenGufunc const& open, nb::handle find, nb::tuple const& inputs,
                       std::vector<double> const& numbers, nb::handle out, int raising,
                       nb::handle info, nb::handle axes, nb::handle stream) {
  if (nb::len(inputs) != static_cast<std::size_t>(open.signature.inputs)) {
    throw nb::type_error("shoal: the arguments do not match the gufunc's signature");
  }
  Specialiser const specialise = [&](std::span<Value const> values) -> Gufunc const& {
    nb::gil_scoped_acquire const gil;
    nb::list key;
    for (auto const& [rows, cols, dtype] : values) {
      key.append(nb::make_tuple(rows, cols, numpy_dtype(dtype)));
    }
    return nb::cast<PythonGufunc const&>(find(nb::tuple(key)));
  };
  try {
    return try_call(open, inputs, {out, info, axes, stream}, raising,
                    options_for(specialise, numbers));
  } catch (cuda::CompileError const& error) {
    PyErr_SetString(nb::module_::import_("shoal._errors").attr("CompileError").ptr(), error.log());
    throw nb::python_error();
  }
}

}  // namespace

void bind_gufuncs(nb::module_& module) {
  module.attr("MOST_OPERANDS") = max_operands;
  module.attr("MOST_NUMBERS") = most_numbers;
  module.attr("LONGEST_SIDE") = max_size;
  nb::class_<PythonGufunc>(module, "Gufunc")
      .def(nb::init<std::string const&, std::string const&, PythonValues const&, nb::handle,
                    std::string, std::vector<PythonStep> const&, int, nb::object>())
      .def("variant", &PythonGufunc::variant)
      .def("plan_for_gpu", plan_for_gpu);
  nb::class_<OpenGufunc>(module, "OpenGufunc")
      .def(nb::init<std::string const&, std::string const&>())
      .def("variant", [](OpenGufunc const& open) { return Variant{&open, {}}; })
      .def("__call__", call_gufunc, "specialise"_a, "inputs"_a, "numbers"_a, "out"_a.none(),
           "raising"_a, "info"_a.none(), "axes"_a.none(), "stream"_a.none());
}

}  // namespace shoal::python
