#include "python/call.hpp"

#include <nanobind/stl/vector.h>

#include <exception>
#include <span>
#include <vector>

#include "api/execute.hpp"
#include "python/import.hpp"
#include "python/list.hpp"
#include "python/numpy.hpp"
#include "python/result.hpp"
#include "python/stream_order.hpp"

namespace shoal::python {

using namespace detail;

namespace {

/// One call's arrays: the inputs, the outputs, and then `info`.
class Invocation {
 public:
  Invocation(Operation const& operation, nb::handle stream, bool may_decline)
      : operation_(&operation), may_decline_(may_decline), placement_(operation.name) {
    if (!stream.is_none()) asked_stream_ = import_stream(stream, operation.name);
  }

  nb::object run(nb::tuple const& inputs, Keywords const& keywords, int raising,
                 CallOptions const& options) {
    auto const [out, info, axes, stream] = keywords;
    Signature const& signature = operation_->signature;
    SmallVector<Array const*, max_operands> arrays;
    for (int i = 0; i < signature.inputs; ++i) {
      arrays.push_back(&import(i, inputs[i], signature.operands[i].name));
      if (has_declined_) return nb::not_implemented();
    }
    Call call(*operation_, std::span(arrays.begin(), arrays.end()),
              import_axes(axes, operation_->name), options);
    if (!out.is_none()) import_outputs(call, out);
    if (!info.is_none()) call.set_info(import(signature.operand_count, info, "info"));

    std::optional<cuda::ContextScope> scope;
    if (auto const& home = placement_.home()) {
      scope.emplace(*home);
    } else if (asked_stream_) {
      throw std::invalid_argument(
          call.message("stream= needs arrays on a GPU, but these are in host memory"));
    }
    allocate_outputs(call, scope ? &*scope : nullptr);

    try {
      execute_in_order(call, scope ? &*scope : nullptr, raising);
    } catch (LinAlgError const& error) {
      nb::object const type = nb::module_::import_("shoal._errors").attr("LinAlgError");
      nb::object const raised =
          type(error.what(), error.indices(), to_tuple(call.batch_shape()), collect_results());
      PyErr_SetObject(type.ptr(), raised.ptr());
      throw nb::python_error();
    }
    return collect_results();
  }

 private:
  struct Slot : Imported {
    nb::handle given;  ///< null for an output that is ours to allocate
    nb::object batch;  ///< the `Batch` that it is or stands for, if any
    nb::handle like;   ///< itself, or for a `Batch` one of its arrays
  };

  std::span<Slot> used_slots() {
    return {slots_, static_cast<std::size_t>(operation_->signature.operand_count + 1)};
  }

  Argument argument(std::string_view name, bool written) const {
    return {operation_->name, name, written, asked_stream_.value_or(nullptr)};
  }

  Array const& import(int position, nb::handle object, std::string_view name) {
    Slot& slot = slots_[position];
    slot.given = object;
    Argument const named = argument(name, position >= operation_->signature.inputs);
    // A plain list that is updated in place must stand for the same `Batch` both times.
    Slot const* const before = position > 0 ? &slots_[position - 1] : nullptr;
    slot.batch = before != nullptr && before->batch && before->given.is(object)
                     ? before->batch
                     : as_batch(object, named);
    if (slot.batch) {
      slot.like = import_list(list_of(slot.batch), named, slot);
    } else {
      slot.like = object;
      if (may_decline_ && !named.written) {
        has_declined_ = !try_import_array(object, named, slot);
        if (has_declined_) return slot.array;
      } else {
        import_array(object, named, slot);
      }
    }
    placement_.add(name, slot.home);
    return slot.array;
  }

  void import_outputs(Call& call, nb::handle out) {
    Signature const& signature = operation_->signature;
    bool const is_tuple = nb::isinstance<nb::tuple>(out);
    if ((is_tuple ? nb::len(out) : 1) != static_cast<std::size_t>(signature.outputs())) {
      throw TypeError(
          call.message("out must be ", signature.outputs() == 1
                                           ? "one array"
                                           : text("a tuple of ", signature.outputs(), " arrays")));
    }
    for (int i = 0; i < signature.outputs(); ++i) {
      nb::handle const array = is_tuple ? nb::handle(PyTuple_GET_ITEM(out.ptr(), i)) : out;
      if (!array.is_none()) {
        int const position = signature.inputs + i;
        call.set_output(
            i, import(position, array,
                      signature.outputs() == 1 ? signature.operands[position].name : "out"));
      }
    }
  }

  /// The first input whose library can allocate, or else the first.
  Slot const& leader() const {
    for (int i = 0; i < operation_->signature.inputs; ++i) {
      if (slots_[i].library->empty) return slots_[i];
    }
    return slots_[0];
  }

  void allocate_outputs(Call& call, cuda::ContextScope const* gpu) {
    Signature const& signature = operation_->signature;
    Slot const& like = leader();
    for (int i = 0; i < signature.outputs(); ++i) {
      Slot& slot = slots_[signature.inputs + i];
      if (slot.given) continue;
      slot.array = call.describe_output(i);
      // Ragged results lie end to end in one flat array.
      Array flat;
      flat.dtype = slot.array.dtype;
      flat.add_axis(
          slot.array.scatter != nullptr ? slot.array.scatter->bytes / size_of(flat.dtype) : 0,
          size_of(flat.dtype));
      Array& storage = slot.array.scatter != nullptr ? flat : slot.array;
      allocate_result(slot, storage, like, like.like, gpu, argument("out", true));
      slot.array.data = storage.data;
      call.adopt_output(i, slot.array);
    }
  }

  void execute_in_order(Call const& call, cuda::ContextScope const* gpu, int raising) {
    SmallVector<Imported const*, max_operands + 1> used;
    for (Slot const& slot : used_slots()) used.push_back(&slot);
    Arrays const arrays(used.begin(), used.end());
    std::optional<cuda::Stream> const chosen =
        choose_stream(arrays, asked_stream_, leader().stream);
    if (!chosen) throw std::invalid_argument(call.message(missed_by_graph));
    cuda::Stream const stream = *chosen;

    std::exception_ptr const error =
        enqueue_in_order(arrays, stream, [&] { execute(call, {gpu, stream}, raising); });
    bool const has_waited = !error && (call.operation().failures & raising) != 0;
    if (gpu != nullptr && !has_waited) keep_until_done(arrays, stream);
    if (error) std::rethrow_exception(error);
  }

  static nb::object finish(Slot& slot) {
    Library const& library = *slot.library;
    if (slot.given) {
      if (library.written) {
        bool const has_entries = slot.batch && list_of(slot.batch).storage.is_none();
        library.written(has_entries ? nb::handle(list_of(slot.batch).entries) : slot.like);
      }
      return nb::borrow(slot.given);
    }
    nb::object result = library.finish ? library.finish(slot.owner) : slot.owner;
    if (slot.array.is_list) return make_batch(std::move(result), slot.array);
    return library.empty ? result : as_numpy_result(std::move(result));
  }

  nb::object collect_results() {
    Signature const& signature = operation_->signature;
    if (Slot& info = slots_[signature.operand_count]; info.given) finish(info);
    if (signature.outputs() == 1) return finish(slots_[signature.inputs]);
    nb::list results;
    for (int i = signature.inputs; i < signature.operand_count; ++i) {
      results.append(finish(slots_[i]));
    }
    return nb::tuple(results);
  }

  Operation const* operation_;
  bool may_decline_;
  bool has_declined_ = false;
  Placement placement_;
  std::optional<cuda::Stream> asked_stream_;
  Slot slots_[max_operands + 1];
};

}  // namespace

Axes import_axes(nb::handle axes, std::string_view function) {
  if (axes.is_none()) return {};
  Axes result;
  result.lists.emplace_back();
  result.shared = nb::try_cast(axes, result.lists[0]);
  if (result.shared) return result;

  bool valid = nb::isinstance<nb::list>(axes) || nb::isinstance<nb::tuple>(axes);
  result.lists.resize(valid ? nb::len(axes) : 0);
  for (std::size_t i = 0; i < result.lists.size(); ++i) {
    std::vector<Offset>& list = result.lists[i];
    list.resize(1);
    valid &= nb::try_cast(axes[i], list[0]) || nb::try_cast(axes[i], list);
  }
  if (!valid) {
    throw TypeError(text("shoal.", function,
                         ": axes must be a pair of integers, or a list with a tuple of "
                         "them for each operand, but is ",
                         nb::repr(axes).c_str()));
  }
  return result;
}

nb::object call(Operation const& operation, nb::tuple const& inputs, Keywords const& keywords,
                int raising, CallOptions const& options) {
  return Invocation(operation, keywords.stream, /*may_decline=*/false)
      .run(inputs, keywords, raising, options);
}

nb::object try_call(Operation const& operation, nb::tuple const& inputs, Keywords const& keywords,
                    int raising, CallOptions const& options) {
  return Invocation(operation, keywords.stream, /*may_decline=*/true)
      .run(inputs, keywords, raising, options);
}

}  // namespace shoal::python
