// A view is a strided matrix in memory that a team loads from or stores to. Operations get their
// operands as views. The CPU's `LaneView` has the same members.
#pragma once

#include <shoal/core/rows.hpp>

namespace shoal::core {

/// Strides count elements, and are `Fixed` or `Offset`.
template <class T, class Rows, class Cols, class RowStride = Offset, class ColStride = Offset>
struct View {
  using Value = T;

  T* data;
  Rows rows;
  Cols cols;
  RowStride row_stride;
  ColStride col_stride;

  SHOAL_FN T& operator()(int i, int j) const { return data[i * row_stride + j * col_stride]; }

  SHOAL_FN View<T, Cols, Rows, ColStride, RowStride> transposed() const {
    return {data, cols, rows, col_stride, row_stride};
  }

  /// Up to `count` columns, from `first` on.
  SHOAL_FN View<T, Rows, int, RowStride, ColStride> columns(int first, int count) const {
    // CUDA 13.0's ptxas gives `least(count, cols - first)` the wrong sign, if it learns from a
    // caller that `cols` is a constant.
    int const end = least(first + count, cols);
    return {&(*this)(0, first), rows, end - first, row_stride, col_stride};
  }

  /// Fills `a`, with zeros in any columns that the view lacks. Spare rows repeat the last row.
  template <class A, class RowMap = Natural>
  SHOAL_FN void read(A& a, RowMap const& row_map = {}) const {
    each(a.own_rows(), [&](int r) {
      int i = row_of(a, row_map, r);
      if (is_spare(a, i)) i = rows - 1;
      each_moved(
          0, a.cols(), [&](int j) { return j < cols ? (*this)(i, j) : T{}; },
          [&](int j, T entry) { a(r, j) = entry; });
    });
  }

  /// Stores `a`, once every member has finished reading what this overwrites.
  template <class A, class RowMap = Natural, class ColMap = Natural>
  SHOAL_FN void write(A const& a, RowMap const& row_map = {}, ColMap const& col_map = {}) const {
    a.team().sync();
    each(a.cols(), [&](int j) {
      int column = j;
      if constexpr (!is_same<ColMap, Natural>) column = col_map[j];
      each(a.own_rows(), [&](int r) {
        int const i = row_of(a, row_map, r);
        if (j < cols && !is_spare(a, i)) (*this)(i, column) = a(r, j);
      });
    });
  }

  /// Stores a scalar result that every member has.
  template <class Team>
  SHOAL_FN void write_scalar(Team team, T value) const {
    team.sync();
    if (team.rank() == 0) *data = value;
  }

 private:
  template <class A>
  SHOAL_FN bool is_spare(A const& /*a*/, int i) const {
    return !divides<A::Team::size, Rows> && static_cast<unsigned>(i) >= static_cast<unsigned>(rows);
  }
};

template <class Team, class Source>
SHOAL_FN auto load(Team team, Source const& source) {
  auto a = make_matrix<typename Source::Value>(team, source.rows, source.cols);
  source.read(a);
  return a;
}

/// Room in the workspace through which the members can rearrange a matrix of the shape of `a`.
template <class A>
SHOAL_FN auto make_scratch(A const& a) {
  using T = typename A::Value;
  Offset const pitch = a.cols() | 1;
  return View<T, decltype(a.rows()), decltype(a.cols()), Offset, Fixed<1>>{
      a.team().workspace->template take<T>(a.rows() * pitch), a.rows(), a.cols(), pitch, {}};
}

/// The most columns of a streamed operand that a team holds at once.
SHOAL_FN constexpr int column_block_width(bool solo_in_memory) { return solo_in_memory ? 16 : 4; }

/// A matrix through which to stream columns of `rows` entries, however many there are.
template <class T, class Team, class Rows, class Cols>
SHOAL_FN auto make_column_block(Team team, Rows rows, Cols cols) {
  if constexpr (!is_bounded<Rows>) {
    int const blocks = ceil_div<int>(cols, column_block_width(Team::solo));
    return make_matrix<T>(team, rows, blocks > 0 ? ceil_div<int>(cols, blocks) : 0);
  } else if constexpr (is_fixed<Cols>) {
    return make_matrix<T>(team, rows, least(cols, Fixed<column_block_width(false)>{}));
  } else {
    return make_matrix<T>(team, rows, Fixed<column_block_width(false)>{});
  }
}

template <class Team, class Source>
SHOAL_FN auto make_column_block(Team team, Source const& source) {
  return make_column_block<typename Source::Value>(team, source.rows, source.cols);
}

/// Calls `body(from, to)` with matching parts of two views, each as wide as `block`.
template <class Block, class From, class To, class Body>
SHOAL_FN void each_column_block(Block const& block, From const& from, To const& to,
                                Body const& body) {
  if constexpr (Block::in_registers && is_same<decltype(block.cols()), decltype(from.cols)>) {
    body(from, to);
  } else {
    int const cols = from.cols;
    SHOAL_NO_UNROLL
    for (int first = 0; first < cols; first += block.cols()) {
      body(from.columns(first, block.cols()), to.columns(first, block.cols()));
    }
  }
}

}  // namespace shoal::core
