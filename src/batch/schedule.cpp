#include "batch/schedule.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <numeric>
#include <string>
#include <tuple>
#include <unordered_map>

namespace shoal::detail {
namespace {

bool is_ragged(Array const* array) {
  return array != nullptr && array->scatter != nullptr && array->scatter->is_ragged();
}

void append_bytes(std::string& key, auto const& value) {
  key.append(reinterpret_cast<char const*>(&value), sizeof value);
}

struct Group {
  Forms forms;
  Offset count = 0;
};

/// Returns the groups in the order in which they first appear, and fills in each matrix's.
std::vector<Group> find_groups(RaggedCall const& call, std::vector<int>& group_of) {
  std::vector<Group> groups;
  std::unordered_map<std::string, int> known;
  std::string key;
  for (Offset number = 0; number < call.count; ++number) {
    key.clear();
    for (Array const* const array : call.arrays) {
      if (is_ragged(array)) append_bytes(key, array->scatter->forms.host[number]);
    }
    auto const [place, is_new] = known.try_emplace(key, groups.size());
    if (is_new) groups.push_back({call.check(number)});
    group_of[number] = place->second;
    ++groups[place->second].count;
  }
  return groups;
}

/// Whether a matrix has an empty operand, and bounds on the sides of what its team holds. Small
/// matrices get a square bound, so that there are few classes.
std::tuple<bool, unsigned, unsigned> class_of(Operation const& operation, Forms const& forms) {
  Signature const& signature = operation.signature;
  Form const& held = forms[operation.is_product() ? signature.inputs : 0];
  unsigned const least = std::clamp(std::max(held.rows, held.cols), 4, 32);
  auto const bound = [&](unsigned side) { return std::bit_ceil(std::max(side, least)); };
  bool const has_empty =
      std::any_of(forms.begin(), forms.begin() + signature.operand_count,
                  [](Form const& form) { return form.rows == 0 || form.cols == 0; });
  return {has_empty, bound(held.rows), bound(held.cols)};
}

/// Fills in the groups and classes, and returns where each group starts.
std::vector<Offset> arrange(Operation const& operation, std::vector<Group> const& groups,
                            Schedule& schedule) {
  auto const class_at = [&](int group) { return class_of(operation, groups[group].forms); };
  std::vector<int> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](int group) {  // the longest work starts first
    return std::pair{class_at(group), groups[group].forms[0].rows};
  });

  std::vector<Offset> starts(groups.size());
  Offset placed = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    Group const& group = groups[order[i]];
    if (i == 0 || class_at(order[i]) != class_at(order[i - 1])) {
      schedule.classes.push_back({{placed, 0}, group.forms, std::get<bool>(class_at(order[i]))});
    }
    Schedule::SizeClass& size_class = schedule.classes.back();
    size_class.count += group.count;
    for (int operand = 0; operand < max_operands; ++operand) {
      Form& largest = size_class.largest[operand];
      largest.rows = std::max(largest.rows, group.forms[operand].rows);
      largest.cols = std::max(largest.cols, group.forms[operand].cols);
    }
    schedule.groups.push_back({placed, group.count});
    starts[order[i]] = std::exchange(placed, placed + group.count);
  }
  return starts;
}

/// Row-major matrices, one after another. Null if they turn out to be alike.
std::shared_ptr<Scatter const> lay_out(std::vector<Group> const& groups,
                                       std::vector<int> const& group_of, int operand, Offset size,
                                       bool is_transposed) {
  std::vector<Offset> offsets;
  std::vector<Form> forms;
  Offset bytes = 0;
  for (int const group : group_of) {
    Form const& seen = groups[group].forms[operand];
    int const rows = is_transposed ? seen.cols : seen.rows;
    int const cols = is_transposed ? seen.rows : seen.cols;
    forms.push_back({rows, cols, rows > 1 ? cols * size : 0, cols > 1 ? size : 0});
    offsets.push_back(bytes);
    bytes += element_count({rows, cols}) * size;
    element_count({bytes / size});  // throws before the sum can overflow
  }
  auto const scatter = std::make_shared<Scatter>(std::move(offsets), std::move(forms));
  scatter->bytes = bytes;
  return scatter->is_ragged() ? scatter : nullptr;
}

std::shared_ptr<Schedule const> make_schedule(RaggedCall const& call) {
  auto schedule = std::make_shared<Schedule>();
  std::vector<int> group_of(call.count);
  std::vector<Group> const groups = find_groups(call, group_of);
  std::vector<Offset> next = arrange(*call.operation, groups, *schedule);
  schedule->numbers.host.resize(call.count);
  for (Offset number = 0; number < call.count; ++number) {
    schedule->numbers.host[next[group_of[number]]++] = number;
  }
  for (int i = 0; i < std::ssize(call.arrays); ++i) {
    if (call.arrays[i] != nullptr) continue;
    schedule->results[i] =
        lay_out(groups, group_of, i, size_of(call.dtypes[i]), (call.options[1] >> i & 1U) != 0);
  }
  return schedule;
}

/// All that a schedule depends on. It goes by the sizes and not by the batches, so that a loop
/// which feeds results back in finds its schedules again.
std::string key_of(RaggedCall const& call) {
  std::string key;
  append_bytes(key, reinterpret_cast<std::uintptr_t>(call.operation));
  append_bytes(key, call.options);
  for (int i = 0; i < std::ssize(call.arrays); ++i) {
    append_bytes(key, call.dtypes[i]);
    Array const* const array = call.arrays[i];
    append_bytes(key, array == nullptr ? -1 : array->ndim());
    if (array == nullptr) continue;
    append_bytes(key, array->is_list);
    for (Offset const extent : array->shape) append_bytes(key, extent);
    append_bytes(key, is_ragged(array) ? array->scatter->digest : 0);
  }
  return key;
}

struct Kept {
  std::string key;
  std::weak_ptr<Scatter const> sponsor;  ///< an operand of the call that made it
  std::shared_ptr<Schedule const> schedule;
};

struct Shelf {
  static constexpr std::size_t capacity = 64;
  static constexpr int always_kept = 4;  ///< for a loop that drops each operand for its result

  std::mutex mutex;
  std::list<Kept> latest_first;
};

Shelf& shelf() {
  static auto& only = *new Shelf;  // other threads may outlive exit
  return only;
}

}  // namespace

std::shared_ptr<Schedule const> find_schedule(RaggedCall const& call) {
  std::string key = key_of(call);
  std::list<Kept>& kept = shelf().latest_first;
  {
    std::scoped_lock const lock(shelf().mutex);
    if (auto const found = std::ranges::find(kept, key, &Kept::key); found != kept.end()) {
      kept.splice(kept.begin(), kept, found);
      return found->schedule;
    }
  }

  std::shared_ptr<Schedule const> schedule = make_schedule(call);
  Scatter const& sponsor = *(*std::ranges::find_if(call.arrays, is_ragged))->scatter;
  std::list<Kept> dropped;  // destroyed after the lock is released, since that comes back here
  std::scoped_lock const lock(shelf().mutex);
  kept.push_front({std::move(key), sponsor.weak_from_this(), schedule});
  if (kept.size() > Shelf::capacity) dropped.splice(dropped.end(), kept, std::prev(kept.end()));
  return schedule;
}

void forget_unused_schedules() {
  std::list<Kept> dropped;  // likewise
  std::scoped_lock const lock(shelf().mutex);
  std::list<Kept>& kept = shelf().latest_first;
  for (auto next = std::ranges::next(kept.begin(), Shelf::always_kept, kept.end());
       next != kept.end();) {
    if (auto const here = next++; here->sponsor.expired()) {
      dropped.splice(dropped.end(), kept, here);
    }
  }
}

}  // namespace shoal::detail
