// Pivoting for several threads: rows stay in their registers, and each has a label that says where
// it would be had the swaps been made. See row_order.hpp for the interface.
#pragma once

#include <shoal/core/pivot_search.hpp>

namespace shoal::core {

template <class Swaps, class Labels>
class LabelledRows {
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
    int const p = publish_pivot(a, *this, k, column, row);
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

  Labels labels_;
};

}  // namespace shoal::core
