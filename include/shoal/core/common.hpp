// Vectors of which every member of a team can reach every entry.
#pragma once

#include <shoal/core/view.hpp>

namespace shoal::core {

/// Which pair of a team's buffers holds a common vector. Passing a row overwrites the first.
enum class Shelf : char { fleeting, first, second };

/// A column as long as `a` is wide, of items no larger than two of its entries. The members need a
/// barrier between one's writing and another's reading.
template <class Item, class A>
SHOAL_FN auto make_common(A const& a, Shelf shelf) {
  if constexpr (A::Team::solo) {
    return make_matrix<Item>(a.team(), a.cols(), Fixed<1>{});
  } else {
    return View<Item, decltype(a.cols()), Fixed<1>, Fixed<1>, Fixed<1>>{
        a.team().workspace->template buffer_pair<Item>(static_cast<int>(shelf)),
        a.cols(),
        {},
        {},
        {}};
  }
}

/// Calls `body(r, i)` for the own rows r of `a` from `first` on that are not spare, and their
/// numbers i.
template <class A, class Body>
SHOAL_FN void each_own_row(A const& a, int first, Body const& body) {
  each(first, a.own_rows(), [&](int r) {
    int const i = a.team().row(r);
    if (A::Team::solo || i < a.rows()) body(r, i);
  });
}

/// The entries of a column, from the own rows `first` on, as a function that every member can call.
/// It stays valid as `share_row`'s result does, and for one thread, until the column changes.
template <class Column>
SHOAL_FN auto share_entries(Column const& column, int first) {
  using T = typename Column::Value;
  if constexpr (Column::Team::solo) {
    return [&column](int i) -> T { return column(i, 0); };
  } else {
    T* const buffer = column.team().workspace->template next_row_buffer<T>();
    each_own_row(column, first, [&](int r, int i) { buffer[i] = column(r, 0); });
    column.team().sync();
    return [buffer](int i) -> T { return buffer[i]; };
  }
}

}  // namespace shoal::core
