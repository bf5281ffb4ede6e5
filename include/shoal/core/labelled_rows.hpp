// Pivoting for several threads: rows stay in their registers, and each has a label that says where
// it would be had the swaps been made. See row_order.hpp for the interface.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::core {

/// The least `position` among the members whose `size` is the largest. A negative one is no offer.
template <class Threads, class Size>
SHOAL_OUTLINE int first_of_largest(Threads threads, Size size, int position) {
  bool tied = position >= 0;
  for (int shift = 8 * sizeof size - 32; shift >= 0; shift -= 32) {
    unsigned const word = tied ? static_cast<unsigned>(size >> shift) : 0;
    tied = threads.max(word) == word && tied;
  }
  return static_cast<int>(~threads.max(tied ? ~static_cast<unsigned>(position) : 0));
}

template <class Swaps, class Labels>
class LabelledRows {
  using Team = typename Swaps::Team;

 public:
  Swaps swaps;

  template <class A>
  SHOAL_FN LabelledRows(A const& a, Swaps const& swaps)
      : swaps(swaps), labels_(make_column<int>(a)) {
    each(a.own_rows(),
         [&](int r) { labels_(r, 0) = a.team().row(r) < a.rows() ? a.team().row(r) : spare; });
  }

  SHOAL_FN void replay_swaps() {
    each(swaps.rows(), [&](int k) { relabel(k, share_row(swaps, Natural{}, k)[0]); });
  }

  template <class A>
  SHOAL_FN auto choose_pivot(A const& a, int k, int column) {
    using T = typename A::Value;
    T* const row = a.team().workspace->template next_row_buffer<T>();
    int p = spare;
    bool certain = false;
    if constexpr (A::in_registers) certain = guess_pivot(a, k, column, row, p);
    if (!SHOAL_LIKELY(certain)) {
      p = find_pivot(a, k, column);
      publish_row(a, [&](int r) { return (*this)[r] == p; }, column, row);
      a.team().sync();
    }
    each(swaps.own_rows(), [&](int r) { swaps(r, 0) = a.team().row(r) == k ? p : swaps(r, 0); });
    relabel(k, p);
    return Pivot<T const*, int>{row, p};
  }

  template <class A, class Body>
  SHOAL_FN void each_below(A const& a, int k, Body const& body) const {
    each(a.own_rows(), [&](int r) {
      if ((*this)[r] > k) body(r);
    });
  }

  template <class A, class Body>
  SHOAL_FN void each_above(A const& a, int k, Body const& body) const {
    each(a.own_rows(), [&](int r) {
      if ((*this)[r] < k) body(r);
    });
  }

  template <class A, class Body>
  SHOAL_FN void each_at(A const& a, int k, Body const& body) const {
    each(a.own_rows(), [&](int r) {
      if ((*this)[r] == k) body(r);
    });
  }

  template <class A>
  SHOAL_FN auto diagonal_entry(A const& a, int r) const {
    typename A::Value entry{};
    each(a.cols(), [&](int j) { entry = select((*this)[r] == j, a(r, j), entry); });
    return entry;
  }

  SHOAL_FN LabelledRows const& positions() const { return *this; }
  SHOAL_FN int operator[](int r) const { return labels_(r, 0); }

  template <class B>
  SHOAL_FN void permute(B& /*b*/) const {}

  template <class B>
  SHOAL_FN void unpermute(B& /*b*/) const {}

  template <class A>
  SHOAL_FN int const* unpermute_columns(A& a) const {
    int* const origins = a.team().workspace->template next_row_buffer<int>();
    each(a.own_rows(), [&](int r) {
      if ((*this)[r] != spare) origins[(*this)[r]] = a.team().row(r);
    });
    a.team().sync();
    return origins;
  }

 private:
  static constexpr int spare = -1;

  SHOAL_FN void relabel(int k, int p) {
    each(labels_.own_rows(), [&](int r) {
      int const label = labels_(r, 0);
      labels_(r, 0) = label == p ? k : (label == k ? p : label);
    });
  }

  /// The bits of a magnitude, which sort as it does, with NaN last.
  template <class T>
  SHOAL_FN static auto size_of(T x) {
    if constexpr (is_complex<T>) {
      return size_of(magnitude(x));
    } else if constexpr (sizeof x == sizeof(unsigned)) {
      return bit_cast<unsigned>(x) << 1U >> 1U;
    } else {
      return bit_cast<unsigned long long>(x) << 1U >> 1U;
    }
  }

  /// Finds the pivot by one reduction, over keys that hold the sizes' leading bits and then the
  /// position, and publishes its row. Returns false if two rows were too close to tell apart.
  template <class A>
  SHOAL_FN bool guess_pivot(A const& a, int k, int column, typename A::Value* row, int& p) const {
    constexpr unsigned position_bits = low_mask(decltype(a.rows())::value);
    constexpr unsigned candidate = 1U << 31U;
    unsigned keys[decltype(a.own_rows())::value];
    unsigned best = 0;
    each(a.own_rows(), [&](int r) {
      auto const size = size_of(a(r, column));
      auto const leading = static_cast<unsigned>(size >> (8 * sizeof size - 32));
      keys[r] = (*this)[r] > k - 1 ? (leading | candidate | position_bits) - (*this)[r] : 0;
      best = keys[r] > best ? keys[r] : best;
    });
    best = a.team().max(best);
    publish_row(a, [&](int r) { return keys[r] == best; }, column, row);
    p = static_cast<int>(~best & position_bits);

    unsigned margin = ~0U;  // over the runner-up, less one; the winner's own wraps around
    each(a.own_rows(),
         [&](int r) { margin = best + ~keys[r] < margin ? best + ~keys[r] : margin; });
    return !a.team().sync_any(margin < position_bits);
  }

  /// The first row from position k on that has the largest entry in `column`, as in LAPACK.
  template <class A>
  SHOAL_FN int find_pivot(A const& a, int k, int column) const {
    using Size = decltype(size_of(a(0, 0)));
    Size largest = 0;
    int position = spare;
    each(a.own_rows(), [&](int r) {
      Size const size = size_of(a(r, column));
      int const label = (*this)[r];
      bool const earlier = static_cast<unsigned>(label) < static_cast<unsigned>(position);
      if (label >= k && (size > largest || (size == largest && earlier))) {
        largest = size;
        position = label;
      }
    });
    return first_of_largest(a.team().threads(), largest, position);
  }

  /// The least mask of low bits that covers every number below `count`.
  SHOAL_FN static constexpr unsigned low_mask(int count) {
    return count <= 1 ? 0 : 2 * low_mask(ceil_div(count, 2)) + 1;
  }

  Labels labels_;
};

}  // namespace shoal::core
