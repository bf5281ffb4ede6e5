// The extension module `shoal._core`. Its types are in python/shoal/_core.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <shoal/shoal.hpp>

#include "batch/builtins.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/threads.hpp"
#include "cuda/cublas.hpp"
#include "cuda/device.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/tuning.hpp"
#include "python/arguments/packer.hpp"
#include "python/call.hpp"
#include "python/device_memory.hpp"
#include "python/gufunc/binding.hpp"
#include "python/host/function.hpp"
#include "python/keep_alive.hpp"
#include "python/launch/compiler.hpp"
#include "python/launch/kernel.hpp"
#include "python/list.hpp"
#include "python/numpy.hpp"
#include "python/primitives.hpp"
#include "python/products.hpp"
#include "python/sort.hpp"
#include "python/variant.hpp"
#include "python/xla.hpp"

namespace shoal::python {
namespace {

using namespace nb::literals;
using NoGil = nb::call_guard<nb::gil_scoped_release>;

void translate(std::exception_ptr const& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (TypeError const& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (CudaError const& error) {
    PyErr_SetString(nb::module_::import_("shoal._errors").attr("CudaError").ptr(), error.what());
  }
}

void bind_operations(nb::module_& module) {
  nb::class_<detail::Operation> const type(module, "Operation");
  module.def("operation", &detail::builtin, nb::rv_policy::reference);
  module.def(
      "call",
      [](detail::Operation const& operation, nb::tuple const& inputs, nb::handle out, int raising,
         nb::handle info, nb::handle axes, bool vector, nb::handle stream) {
        return call(operation, inputs, {out, info, axes, stream}, raising, {.vector = vector});
      },
      "operation"_a, "inputs"_a, "out"_a.none(), "raising"_a, "info"_a.none(), "axes"_a.none(),
      "vector"_a, "stream"_a.none());
  module.attr("NOT_FINITE") = static_cast<int>(core::not_finite);
  module.def("set_num_threads", set_num_threads);
  module.def("get_num_threads", get_num_threads);
  module.def("limit_own_threads", cpu::limit_own_threads);
}

void bind_environment(nb::module_& module) {
  module.attr("VERSION") = SHOAL_VERSION;
  module.def("instruction_set", [] { return cpu::name_of(cpu::instruction_set()); });
  module.def(
      "driver_version",
      [] {
        int version = 0;
        cuda::check(cuda::api().cuDriverGetVersion(&version), "query the driver");
        return std::tuple{version / 1000, version % 1000 / 10};
      },
      NoGil());
  module.def(
      "devices",
      [] {
        std::vector<std::tuple<std::string, int, std::size_t>> found;
        for (cuda::Device const& device : cuda::devices()) {
          found.emplace_back(device.name, device.architecture, device.memory_bytes);
        }
        return found;
      },
      NoGil());
  module.def(
      "nvrtc_version",
      [] {
        cuda::NvrtcVersion const& version = cuda::nvrtc_version();
        return std::tuple{version.major, version.minor, std::filesystem::path(version.path)};
      },
      NoGil());
  module.def("cublas_path", cuda::cublas_path, NoGil());
  module.def(
      "override_tuning",
      [](std::optional<std::tuple<int, int, int>> const& numbers) {
        cuda::override_tuning(numbers ? std::optional(std::make_from_tuple<cuda::Tuning>(*numbers))
                                      : std::nullopt);
      },
      "tuning"_a.none());
}

void bind_cache(nb::module_& module) {
  module.def("cache_summary", [] {
    cuda::DiskCache const cache = cuda::DiskCache::of_user();
    std::vector<std::uintmax_t> sizes;
    for (auto const& entry : cache.entries()) sizes.push_back(entry.bytes);
    return std::tuple{cache.directory().empty() ? std::nullopt : std::optional(cache.directory()),
                      sizes, cache.limit()};
  });
  module.def("clear_cache", [] { cuda::DiskCache::of_user().clear(); });
}

void load_from_packages(char const* library) {
  nb::gil_scoped_acquire const gil;
  nb::module_::import_("shoal._toolkit").attr("load")(library);
}

}  // namespace
}  // namespace shoal::python

NB_MODULE(_core, module) {
  using namespace shoal::python;
  import_numpy_api();
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // libraries' hooks, and so the arrays' types, are kept for good
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(stop_releasing));
  shoal::cuda::set_nvrtc_loader([] { load_from_packages("nvrtc"); });
  shoal::cuda::set_cublas_loader([] { load_from_packages("cublas"); });
  bind_operations(module);
  bind_variants(module);
  bind_primitives(module);
  bind_products(module);
  bind_xla(module);
  bind_list(module);
  bind_device_memory(module);
  bind_environment(module);
  bind_cache(module);
  bind_arguments(module);
  bind_compiler(module);
  bind_kernels(module);
  bind_host_functions(module);
  bind_sort(module);
  bind_gufuncs(module);
}
