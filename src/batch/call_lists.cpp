// The part of `Call` that deals with lists. The rest of it sees only each list's first entry.
#include "batch/call.hpp"

namespace shoal::detail {

void Call::check_list(int operand, Array const& list) const {
  if (!axes_.lists.empty()) refuse("axes= does not apply to a Batch. Transpose its entries.");
  constexpr std::array kinds{"numbers", "vectors", "matrices"};
  if (list.ndim() - 1 != matrix_ndim(operand)) {
    refuse(signature().operands[operand].name, " must be a Batch of ",
           kinds.at(matrix_ndim(operand)), ", but holds ", kinds.at(list.ndim() - 1));
  }
  bool const is_ragged = list.scatter != nullptr && list.scatter->is_ragged();
  if (is_ragged && matrix_ndim(operand) == 1 && lacks(operand, 0)) {
    refuse(
        "vectors of several lengths or strides cannot be on the left. Make them rows, of shape (1, "
        "k).");
  }
}

void Call::refuse_counts(std::string_view name, Offset count, std::string_view other_name,
                         Offset other_count) const {
  refuse(other_name, " has ", other_count, " entries, but ", name, " has ", count, ", so ",
         count > other_count ? name : other_name, "[", std::min(count, other_count),
         "] has no partner");
}

Forms Call::check_entry(Offset number) const {
  SmallVector<Array, max_operands> arrays;
  SmallVector<Array const*, max_operands> pointers;
  for (int i = 0; i < signature().operand_count; ++i) {
    Array& array = arrays.grow();
    pointers.push_back(&array);
    if (i >= signature().inputs && !is_callers(i)) continue;
    array = *bound_[i].array;
    if (array.scatter == nullptr || !array.scatter->is_ragged()) continue;
    std::ranges::copy(entry_of(array, number).shape, array.shape.begin() + 1);
  }

  Call entry(*operation_, std::span(pointers.begin(), signature().inputs), {},
             {.vector = vector_,
              .dtype = asked_,
              .transposed = transposed_,
              .specialise = specialise_,
              .entry = number});
  entry.has_lists_ = true;
  entry.batch_shape_ = batch_shape_;
  entry.check_terms();
  Forms forms{};
  for (int i = 0; i < signature().operand_count; ++i) {
    if (is_callers(i)) entry.check_shape(i, arrays[i]);
    OperandSpec const& spec = signature().operands[i];
    auto const extent = [&](int axis) {
      return axis < spec.ndim ? static_cast<int>(entry.extents_[spec.extents[axis]]) : 1;
    };
    forms[i] = {extent(0), extent(1), 0, 0};
  }
  return forms;
}

Schedule const* Call::schedule() const {
  if (!has_lists_ || schedule_) return schedule_.get();
  std::array<Array const*, max_operands> arrays{};
  bool is_ragged = false;
  for (int i = 0; i < signature().operand_count; ++i) {
    if (i >= signature().inputs && !is_callers(i)) continue;
    arrays[i] = bound_[i].array;
    is_ragged |= arrays[i]->scatter != nullptr && arrays[i]->scatter->is_ragged();
  }
  if (!is_ragged) return nullptr;
  std::size_t const count = signature().operand_count;
  schedule_ = find_schedule({operation_,
                             batch_shape_[0],
                             {vector_ ? 1U : 0U, transposed_},
                             {arrays.data(), count},
                             {dtypes_.data(), count},
                             [&](Offset number) { return check_entry(number); }});
  return schedule_.get();
}

}  // namespace shoal::detail
