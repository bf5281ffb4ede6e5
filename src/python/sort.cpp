#include "python/sort.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "api/sort.hpp"
#include "batch/overlap.hpp"
#include "cuda/sort.hpp"
#include "python/host/caller.hpp"
#include "python/numpy.hpp"
#include "python/result.hpp"
#include "python/stream_order.hpp"

namespace shoal::python {
namespace {

using namespace detail;
using namespace nb::literals;
using sort::Result;

constexpr std::array function_names{"sort", "argsort", "sort_by_key"};

nb::object helper(char const* module, char const* name) {
  return nb::module_::import_(module).attr(name);
}

Array with_axis_last(Array array, int axis) {
  std::rotate(&array.shape[axis], &array.shape[axis] + 1, array.shape.end());
  std::rotate(&array.strides[axis], &array.strides[axis] + 1, array.strides.end());
  return array;
}

/// One call's arrays: the keys and any values, and a result for each.
class Sort {
 public:
  Sort(Result result, nb::tuple const& inputs, nb::handle stream)
      : result_(result),
        count_(static_cast<int>(inputs.size())),
        function_(function_names.at(static_cast<int>(result))),
        placement_(function_) {
    if (!stream.is_none()) asked_stream_ = import_stream(stream, function_);
  }

  /// Returns false if an input's framework must see the call.
  bool import_inputs(nb::tuple const& inputs) {
    for (int i = 0; i < count_; ++i) {
      Slot& slot = inputs_[i];
      slot.given = inputs[i];
      if (!try_import_array(slot.given, argument(name_of_input(i), false), slot)) return false;
      placement_.add(name_of_input(i), slot.home);
    }
    if (is_complex(keys().dtype)) {
      refuse<TypeError>(name_of_input(0), " is ", facts(keys().dtype).name,
                        ", but must be real: complex numbers have no order");
    }
    if (count_ == 2 && inputs_[1].array.shape != keys().shape) {
      refuse("keys is ", to_string(keys().shape), ", so values must be too, but is ",
             to_string(inputs_[1].array.shape));
    }
    return true;
  }

  nb::object run(std::optional<Offset> axis, bool descending, nb::handle out) {
    if (axis && (*axis < -keys().ndim() || *axis >= keys().ndim())) {
      nb::object const type = helper("numpy.exceptions", "AxisError");
      PyErr_SetObject(type.ptr(), type(*axis, keys().ndim(), text("shoal.", function_)).ptr());
      throw nb::python_error();
    }
    if (axis) axis_ = *axis < 0 ? *axis + keys().ndim() : *axis;
    if (!out.is_none()) import_outputs(out);

    std::optional<cuda::ContextScope> gpu;
    if (auto const& home = placement_.home()) {
      gpu.emplace(*home);
    } else if (asked_stream_) {
      refuse("stream= needs arrays on a GPU, but these are in host memory");
    }
    for (int i = 0; i < count_; ++i) {
      if (Slot& slot = outputs_[i]; !slot.given) {
        slot.array = describe_output(i);
        allocate_result(slot, slot.array, inputs_[i], inputs_[i].given, gpu ? &*gpu : nullptr,
                        {function_, "out", true});
      }
    }

    if (element_count(keys().shape) > 0) {
      gpu ? run_on_gpu(make_job(descending), *gpu) : run_on_host(make_job(descending));
    }
    if (count_ == 1) return finish(outputs_[0]);
    return nb::make_tuple(finish(outputs_[0]), finish(outputs_[1]));
  }

 private:
  struct Slot : Imported {
    nb::handle given;  ///< null for an output that is ours to allocate
  };

  template <class Error = std::invalid_argument, class... Parts>
  [[noreturn]] void refuse(Parts const&... parts) const {
    throw Error(text("shoal.", function_, ": ", parts...));
  }

  Array const& keys() const { return inputs_[0].array; }
  char const* name_of_input(int i) const { return count_ == 1 ? "a" : i == 0 ? "keys" : "values"; }

  Argument argument(char const* name, bool written) const {
    return {function_, name, written, asked_stream_.value_or(nullptr)};
  }

  /// It keeps the order that the keys' axes have in memory, so that neither is read across.
  Array describe_output(int i) const {
    Array array;
    array.dtype = result_ == Result::indices ? DType::int64 : inputs_[i].array.dtype;
    array.shape = axis_ ? keys().shape : Dims{element_count(keys().shape)};
    bool const is_broadcast = std::ranges::count(keys().strides, 0) > 0;
    array.strides =
        !axis_ || is_packed(keys()) || is_broadcast
            ? dense_strides(array.shape, size_of(array.dtype))
            : dense_strides(array.shape, size_of(array.dtype), axes_by_stride(keys().strides));
    return array;
  }

  void import_outputs(nb::handle out) {
    bool const is_tuple = nb::isinstance<nb::tuple>(out);
    if (std::cmp_not_equal(is_tuple ? nb::len(out) : 1, count_)) {
      refuse<TypeError>("out must be ", count_ == 1 ? "one array" : "a tuple of 2 arrays");
    }
    for (int i = 0; i < count_; ++i) {
      nb::handle const object = is_tuple ? nb::handle(PyTuple_GET_ITEM(out.ptr(), i)) : out;
      if (object.is_none()) continue;
      outputs_[i].given = object;
      import_array(object, argument("out", true), outputs_[i]);
      placement_.add("out", outputs_[i].home);
      Array const& array = outputs_[i].array;
      Array const wanted = describe_output(i);
      if (array.dtype != wanted.dtype) {
        refuse<TypeError>("out must be ", facts(wanted.dtype).name, ", but is ",
                          facts(array.dtype).name);
      }
      if (array.shape != wanted.shape) {
        refuse("out must be ", to_string(wanted.shape), ", but is ", to_string(array.shape));
      }
      if (!array.writable) refuse("out is read-only");
      if (may_overlap_itself(array)) refuse("out has elements that share memory");
    }
    if (outputs_[0].given && outputs_[1].given &&
        may_overlap(outputs_[0].array, outputs_[1].array)) {
      refuse("the two arrays in out share memory");
    }
  }

  SortJob make_job(bool descending) const {
    SortJob job{result_,           descending,       keys(),
                outputs_[0].array, inputs_[1].array, outputs_[1].array};
    if (axis_) {
      for (Array* const array : job.arrays()) *array = with_axis_last(*array, *axis_);
    }
    return job;
  }

  void run_on_host(SortJob job) const {
    nb::list views;
    for (Array const* const array : job.arrays()) {
      views.append(helper("shoal", "from_pointer")(
          reinterpret_cast<std::uintptr_t>(array->data), to_tuple(array->shape),
          numpy_dtype(array->dtype), to_tuple(array->strides)));
    }
    helper("shoal._sort.host", function_)(*views, job.descending);
  }

  void run_on_gpu(SortJob const& job, cuda::ContextScope const& gpu) {
    host::Entry* const long_sorter =
        job.sorted.shape.back() > cuda::longest_short_row ? find_long_sorter(job, gpu) : nullptr;
    SmallVector<Imported const*, 4> used;
    for (int i = 0; i < count_; ++i) {
      used.push_back(&inputs_[i]);
      used.push_back(&outputs_[i]);
    }
    Arrays const arrays(used.begin(), used.end());
    std::optional<cuda::Stream> const stream =
        choose_stream(arrays, asked_stream_, inputs_[0].stream);
    if (!stream) refuse(missed_by_graph);

    Backend const backend{&gpu, *stream};
    std::exception_ptr const error = enqueue_in_order(arrays, *stream, [&] {
      sort_on_gpu(job, !axis_, backend, [&](sort::LongRows rows) {
        Caller caller(backend);
        void* const argument = &rows;
        long_sorter(caller, &argument, nullptr);
      });
    });
    keep_until_done(arrays, *stream);
    if (error) std::rethrow_exception(error);
  }

  static host::Entry* find_long_sorter(SortJob const& job, cuda::ContextScope const& gpu) {
    nb::object const address = helper("shoal._sort.radix", "find_entry")(
        order_name(job.keys.dtype, job.descending), job.result == Result::indices,
        job.has_values() ? size_of(job.values.dtype) : 0,
        job.sorted.shape.back() > std::numeric_limits<int>::max(), gpu.device().architecture);
    return reinterpret_cast<host::Entry*>(nb::cast<std::uintptr_t>(address));
  }

  static nb::object finish(Slot const& slot) {
    Library const& library = *slot.library;
    if (!slot.given) return library.finish ? library.finish(slot.owner) : slot.owner;
    if (library.written) library.written(slot.given);
    return nb::borrow(slot.given);
  }

  Result result_;
  int count_;
  char const* function_;
  Placement placement_;
  std::optional<cuda::Stream> asked_stream_;
  std::optional<int> axis_;  ///< nothing for all the elements as one row
  std::array<Slot, 2> inputs_;
  std::array<Slot, 2> outputs_;
};

}  // namespace

void bind_sort(nb::module_& module) {
  module.def(
      "sort",
      [](nb::tuple const& inputs, bool indices, std::optional<Offset> axis, bool descending,
         nb::handle out, nb::handle stream) {
        Result const result = indices              ? Result::indices
                              : inputs.size() == 1 ? Result::keys
                                                   : Result::keys_and_values;
        Sort sort(result, inputs, stream);
        return sort.import_inputs(inputs) ? sort.run(axis, descending, out) : nb::not_implemented();
      },
      "inputs"_a, "indices"_a, "axis"_a.none(), "descending"_a, "out"_a.none(), "stream"_a.none());
}

}  // namespace shoal::python
