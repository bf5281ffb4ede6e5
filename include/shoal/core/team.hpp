// A team is the threads that share one matrix, with the memory that they have in common.
#pragma once

#include <shoal/core/extent.hpp>

namespace shoal::core {

/// The pivots that a blocked algorithm deals with together.
inline constexpr int panel_size = 4;

/// A team's memory, which the driver provides afresh for each matrix. It starts with buffers for
/// passing rows between members, two for one row and one for a panel; `take` hands out the rest.
class Workspace {
 public:
  static constexpr Offset alignment = 16;
  static constexpr int buffered_rows = 2 + panel_size;

  Workspace() = default;
  SHOAL_FN Workspace(char* memory, Offset bytes, Offset row_bytes)
      : memory_(memory), bytes_(bytes), row_bytes_(row_bytes), used_(buffered_rows * row_bytes) {}

  /// The two buffers take turns, so one barrier between writing and reading a row is enough: by
  /// the time that a buffer is written again, its readers have passed the barrier of the other.
  template <class T>
  SHOAL_FN T* next_row_buffer() {
    turn_ = row_bytes_ - turn_;
    return reinterpret_cast<T*>(memory_ + turn_);
  }

  /// There is only one, so a barrier must come between reading it and writing it again.
  template <class T>
  SHOAL_FN T* panel_buffer(int row) const {
    return reinterpret_cast<T*>(memory_ + (2 + row) * row_bytes_);
  }

  /// The same buffers, as three of twice the length. Pair 0 is the two that take turns.
  template <class T>
  SHOAL_FN T* buffer_pair(int number) const {
    return reinterpret_cast<T*>(memory_ + 2 * number * row_bytes_);
  }

  template <class T>
  SHOAL_FN T* take(Offset count) {
    T* const taken = reinterpret_cast<T*>(memory_ + used_);
    used_ += round_up(count * static_cast<Offset>(sizeof(T)), alignment);
    if (used_ > bytes_) trap();  // the operation holds more than its `needs` declare
    return taken;
  }

 private:
  char* memory_ = nullptr;
  Offset bytes_ = 0;
  Offset row_bytes_ = 0;
  Offset used_ = 0;
  Offset turn_ = 0;
};

/// The smallest group of threads. Every group has these members, and every member must make the
/// same calls in the same order.
struct OneThread {
  static constexpr int size = 1;

  SHOAL_FN int rank() const { return 0; }

  /// Waits for the other members, and makes their writes visible.
  SHOAL_FN void sync() const {}

  /// The largest of the members' values.
  SHOAL_FN unsigned max(unsigned value) const { return value; }

  /// The sum of the members' values, with the same rounding for all of them.
  template <class T>
  SHOAL_FN T total(T value) const {
    return value;
  }

  /// `sync`, and whether `condition` holds for any member of this group or of one in step with it.
  SHOAL_FN bool sync_any(bool condition) const { return condition; }
};

/// Which of several teams this is, if they share one problem and so need not talk to each other.
struct Part {
  int number = 0;
  int count = 1;
};

/// A cheap handle, which every matrix that the team holds carries.
template <class Threads>
struct Team : Threads {
  static constexpr bool solo = Threads::size == 1;

  Workspace* workspace;

  SHOAL_FN Threads threads() const { return *this; }

  /// Rows are dealt out like cards: this is the row that a member holds as its own r-th.
  SHOAL_FN int row(int r) const { return this->rank() + r * Threads::size; }
};

}  // namespace shoal::core
