// Passes several pivot rows at once. A store to shared memory costs a warp the same whether one of
// its threads takes part or four, and those stores are what limits elimination by a team.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::core {

template <class A>
inline constexpr bool wants_panels = !A::Team::solo && A::in_registers;

template <int Size, class A>
SHOAL_FN auto get_columns(A const& a, int first) {
  auto columns = make_matrix<typename A::Value>(a.team(), a.rows(), Fixed<Size>{});
  each_entry(columns, [&](int r, int j) { columns(r, j) = a(r, first + j); });
  return columns;
}

template <class A, class Columns>
SHOAL_FN void set_columns(A& a, int first, Columns const& columns) {
  each_entry(columns, [&](int r, int j) { a(r, first + j) = columns(r, j); });
}

/// The rows at positions [k, k + Size), from column `first` on, as a function of (row - k, column).
/// The team must have passed a barrier since it last read such rows.
template <int Size, class A, class RowMap>
SHOAL_FN auto share_panel(A const& a, RowMap const& rows, int k, int first) {
  using T = typename A::Value;
  Workspace const* const workspace = a.team().workspace;
  each(a.own_rows(), [&](int r) {
    int const place = row_of(a, rows, r) - k;
    if (static_cast<unsigned>(place) < Size) {
      T* const buffer = workspace->template panel_buffer<T>(place);
      each(first, a.cols(), [&](int j) { buffer[j] = a(r, j); });
    }
  });
  a.team().sync();
  return [workspace](int place, int j) { return workspace->template panel_buffer<T>(place)[j]; };
}

/// a(r, j - Shift) = a(r, j) - Σ weights(r, i) panel(i, j), for each own row and each j >= first.
template <int Shift = 0, class A, class Weights, class Panel>
SHOAL_FN void subtract_panel(A& a, Weights const& weights, Panel const& panel, int first) {
  each(first, a.cols(), [&](int j) {
    each(a.own_rows(), [&](int r) {
      auto entry = a(r, j);
      each(weights.cols(),
           [&](int i) { entry = minus_product(entry, weights(r, i), panel(i, j)); });
      a(r, j - Shift) = entry;
    });
  });
}

}  // namespace shoal::core
