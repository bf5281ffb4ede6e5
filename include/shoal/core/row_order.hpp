// The order that pivoting puts rows in. A row's *position* is its number after the swaps so far.
// One thread moves the rows and a larger team labels them, behind one interface:
//
//   swaps                      LAPACK's pivots, 0-based: step k swapped positions k and swaps(k, 0)
//   replay_swaps()             adopts the order that `swaps` has been filled with
//   choose_pivot(a, k, j)      brings the row with the largest entry in column j, from position k
//                              on, to position k, and shares it from column j on as a `Pivot`
//   each_below(a, k, body)     calls body(r) for the own rows after position k; likewise
//                              each_above and each_at
//   diagonal_entry(a, r)       the entry of an own row in the column of its position
//   positions()                the row map with which to share, read or write rows by position
//   permute(b), unpermute(b)   takes the rows of b from their natural order to this one, and back
//   unpermute_columns(a)       undoes the swaps on columns: write `a` with the map that it returns
#pragma once

#include <shoal/core/labelled_rows.hpp>
#include <shoal/core/swapped_rows.hpp>

namespace shoal::core {

/// The natural order of the rows of `a`, ready for min(rows, cols) steps of pivoting.
template <class A>
SHOAL_FN auto make_row_order(A const& a) {
  using Index = IndexOf<typename A::Value>;
  auto swaps = make_matrix<Index>(a.team(), least(a.rows(), a.cols()), Fixed<1>{});
  each(swaps.own_rows(), [&](int r) { swaps(r, 0) = Index{}; });
  if constexpr (A::Team::solo) {
    return SwappedRows<decltype(swaps)>(a, swaps);
  } else {
    return LabelledRows<decltype(swaps), decltype(make_column<int>(a))>(a, swaps);
  }
}

}  // namespace shoal::core
