// Matrices that a team holds, in registers or in its workspace. Each member holds whole rows:
// `a(r, j)` is entry j of its own r-th row. Where the team's size does not divide the number of
// rows, some members have a spare last row, which is computed with and never stored.
#pragma once

#include <shoal/core/complex.hpp>
#include <shoal/core/team.hpp>

namespace shoal::core {

/// How many of `rows` rows each member holds.
template <class Team, class Rows>
SHOAL_FN auto share_of(Rows rows) {
  if constexpr (is_bounded<Rows>) {
    return Fixed<ceil_div(capacity<Rows>, Team::size)>{};
  } else {
    return ceil_div(rows, Team::size);
  }
}

/// One thread's rows must be fixed, but a team's need only be bounded: the rest are spare.
template <class TeamType, class T, class RowsType, int N>
class InRegisters {
 public:
  using Team = TeamType;
  using Value = T;
  using Rows = RowsType;
  static constexpr bool in_registers = true;

  SHOAL_FN InRegisters(Team team, Rows rows) : team_(team), rows_(rows) {}

  SHOAL_FN Team team() const { return team_; }
  SHOAL_FN Rows rows() const { return rows_; }
  SHOAL_FN Fixed<N> cols() const { return {}; }
  SHOAL_FN auto own_rows() const { return share_of<Team>(rows_); }

  SHOAL_FN T& operator()(int r, int j) { return own_[r][j]; }
  SHOAL_FN T const& operator()(int r, int j) const { return own_[r][j]; }

 private:
  T own_[ceil_div(capacity<Rows>, Team::size)][N];
  Team team_;
  Rows rows_;
};

/// A handle: copies share their entries. The members' entries are interleaved, so a GPU team's
/// accesses coalesce, and for one thread the matrix is simply row-major.
template <class TeamType, class T, class RowsType = int, class Cols = int>
class InMemory {
 public:
  using Team = TeamType;
  using Value = T;
  using Rows = RowsType;
  static constexpr bool in_registers = false;

  SHOAL_FN InMemory(Team team, Rows rows, Cols cols, Offset pitch, T* data)
      : team_(team), rows_(rows), cols_(cols), pitch_(pitch), data_(data) {}

  SHOAL_FN InMemory(Team team, Rows rows, Cols cols)
      : team_(team), rows_(rows), cols_(cols), pitch_(padded(cols)) {
    data_ = team.workspace->template take<T>(own_rows() * pitch_ * Team::size) + team.rank();
  }

  SHOAL_FN Team team() const { return team_; }
  SHOAL_FN Rows rows() const { return rows_; }
  SHOAL_FN Cols cols() const { return cols_; }
  SHOAL_FN auto own_rows() const { return share_of<Team>(rows_); }
  SHOAL_FN Offset pitch() const { return pitch_; }

  SHOAL_FN T& operator()(int r, int j) const { return data_[(r * pitch_ + j) * Team::size]; }

  template <class Width>
  SHOAL_FN InMemory<Team, T, int, Width> block(int first_row, int first_col, int rows,
                                               Width cols) const {
    static_assert(Team::solo);
    return {team_, rows, cols, pitch_, &(*this)(first_row, first_col)};
  }

 private:
  /// A pitch that is a multiple of 8 would put a column into a few sets of a CPU's cache.
  SHOAL_FN static int padded(int cols) { return Team::solo && cols % 8 == 0 ? cols + 1 : cols; }

  Team team_;
  Rows rows_;
  Cols cols_;
  Offset pitch_;
  T* data_;
};

/// An uninitialised matrix: in registers if its extents allow, and otherwise in memory, which is
/// not given back until the team's next matrix.
template <class T, class Team, class Rows, class Cols>
SHOAL_FN auto make_matrix(Team team, Rows rows, Cols cols) {
  if constexpr (is_bounded<Rows> && is_fixed<Cols>) {
    return InRegisters<Team, T, Rows, Cols::value>(team, rows);
  } else {
    return InMemory<Team, T, Rows>(team, rows, cols);
  }
}

/// One T for each row of `a`, dealt out as the rows are.
template <class T, class A>
SHOAL_FN auto make_column(A const& a) {
  return make_matrix<T>(a.team(), a.rows(), Fixed<1>{});
}

/// An uninitialised matrix as wide as `a` and no taller, which in memory takes its place.
template <class A, class Rows>
SHOAL_FN auto room_over(A& a, Rows rows) {
  if constexpr (A::in_registers) {
    return make_matrix<typename A::Value>(a.team(), rows, a.cols());
  } else {
    return A(a.team(), rows, a.cols(), a.pitch(), &a(0, 0));
  }
}

/// Calls `body(r, j)` for each of this member's entries.
template <class A, class Body>
SHOAL_FN void each_entry(A const& a, Body const& body) {
  each(a.own_rows(), [&](int r) { each(a.cols(), [&](int j) { body(r, j); }); });
}

template <class A>
SHOAL_FN auto copy_of(A const& a) {
  auto copy = make_matrix<typename A::Value>(a.team(), a.rows(), a.cols());
  each_entry(a, [&](int r, int j) { copy(r, j) = a(r, j); });
  return copy;
}

template <class A>
SHOAL_FN void conjugate(A& a, bool wanted = true) {
  if constexpr (is_complex<typename A::Value>) {
    each_entry(a, [&](int r, int j) { a(r, j) = conj_if(wanted, a(r, j)); });
  }
}

/// Fills `a` with the columns of the identity, from `first` on.
template <class A>
SHOAL_FN void set_identity(A& a, int first = 0) {
  using T = typename A::Value;
  each_entry(a, [&](int r, int j) {
    int const i = a.team().row(r);
    a(r, j) = select(i - first == j && i < a.rows(), constant<T>(1), T{});
  });
}

/// Whatever adds up a column needs its spare rows to be zero.
template <class A>
SHOAL_FN void clear_spare_rows(A& a) {
  if constexpr (!A::Team::solo && !divides<A::Team::size, typename A::Rows>) {
    each(a.rows() / A::Team::size, a.own_rows(), [&](int r) {
      bool const is_spare = a.team().row(r) >= a.rows();
      each(a.cols(), [&](int j) { a(r, j) = select(is_spare, typename A::Value{}, a(r, j)); });
    });
  }
}

/// Zero if every entry of `a` is finite, and otherwise not finite. Every member gets the answer.
template <class A>
SHOAL_FN auto taint_of(A const& a) {
  using Real = RealOf<typename A::Value>;
  Real sum{};
  each_entry(a, [&](int r, int j) { sum = taint(sum, a(r, j)); });
  if constexpr (A::Team::solo) {
    return sum;
  } else {
    return Real(bit_cast<float>(a.team().max(sum == 0 ? 0U : ~0U)));
  }
}

}  // namespace shoal::core
