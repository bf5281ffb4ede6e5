#include "api/lists.hpp"

#include <span>
#include <vector>

#include "cuda/constant.hpp"

namespace shoal::detail {
namespace {

/// With no more sizes than this, each gets a GPU kernel of its own, which is the fastest kind.
constexpr std::size_t few_sizes = 4;

/// Gives a back end's kernels their own copies of tables, for as long as they need them.
class Loans {
 public:
  explicit Loans(Backend const& backend) : backend_(&backend) {}

  template <class T>
  T const* view(Mirrored<T> const& items) {
    if (backend_->gpu == nullptr) return items.host.data();
    std::scoped_lock const lock(items.mutex);
    std::shared_ptr<void const>& copy = items.on_device[backend_->gpu->device().ordinal];
    if (!copy) {
      copy =
          cuda::upload_constant(items.host.data(), items.host.size() * sizeof(T), *backend_->gpu);
    }
    held_.push_back(copy);
    return static_cast<T const*>(copy.get());
  }

  /// Call this once the work is enqueued.
  void settle() {
    if (held_.empty()) return;
    cuda::hold_until_done(std::make_shared<decltype(held_)>(std::move(held_)), *backend_->gpu,
                          backend_->stream);
  }

 private:
  Backend const* backend_;
  std::vector<std::shared_ptr<void const>> held_;
};

bool is_ragged(Operand const& operand) {
  return operand.scatter != nullptr && operand.scatter->is_ragged();
}

/// The gufunc for the sizes that the job's inputs now have.
Gufunc const& gufunc_for(Job const& job, Specialiser const& specialise) {
  SmallVector<Value, max_operands> inputs;
  for (Operand const& input : std::span(job.operands, job.operation->signature.inputs)) {
    inputs.push_back({input.rows, input.cols, input.dtype});
  }
  return specialise({inputs.begin(), inputs.end()});
}

Failures run_ragged(Job& job, Schedule const& schedule, Backend const& backend,
                    Specialiser const* specialise, Loans& loans) {
  std::span const operands(job.operands, job.operand_count);
  Offset const* const numbers = loans.view(schedule.numbers);
  Failures failures;
  auto const run = [&](Schedule::Run const& part) {
    job.numbers = numbers + part.first;
    job.count = job.shape[0] = part.count;
    Failures const own = backend.run(job);
    for (Offset const place : own.indices) {
      failures.add(schedule.numbers.host[part.first + place], own.kinds);
    }
  };

  if (backend.gpu == nullptr || specialise != nullptr || schedule.groups.size() <= few_sizes) {
    for (Schedule::Run const& group : schedule.groups) {
      Offset const number = schedule.numbers.host[group.first];
      for (Operand& operand : operands) {
        if (is_ragged(operand)) static_cast<Form&>(operand) = operand.scatter->forms.host[number];
      }
      if (specialise != nullptr) job.operation = &gufunc_for(job, *specialise);
      run(group);
    }
    return failures;
  }

  for (Operand& operand : operands) {
    if (is_ragged(operand)) operand.forms = loans.view(operand.scatter->forms);
  }
  for (Schedule::SizeClass const& size_class : schedule.classes) {
    job.sizes = size_class.has_empty ? Sizes::bounded_or_empty : Sizes::bounded;
    for (int i = 0; i < job.operand_count; ++i) {
      if (is_ragged(operands[i])) static_cast<Form&>(operands[i]) = size_class.largest[i];
    }
    run(size_class);
  }
  return failures;
}

}  // namespace

Failures run_with_lists(Job& job, Schedule const* schedule, Backend const& backend,
                        Specialiser const* specialise) {
  Loans loans(backend);
  for (Operand& operand : std::span(job.operands, job.operand_count)) {
    if (operand.scatter == nullptr) continue;
    operand.table = operand.scatter->callers_table != nullptr ? operand.scatter->callers_table
                                                              : loans.view(operand.scatter->table);
  }
  Failures failures;
  try {
    failures = schedule == nullptr ? backend.run(job)
                                   : run_ragged(job, *schedule, backend, specialise, loans);
  } catch (...) {
    loans.settle();  // some of the work may have been enqueued
    throw;
  }
  loans.settle();
  return failures;
}

}  // namespace shoal::detail
