// The one type of value in a gufunc's body. A vector is a column, and a number is 1 x 1.
//
// Rows are dealt out to the team, and spare rows repeat the last. So every member has all of a
// matrix of one row, and broadcasting needs no exchange between them. The whole team makes every
// call.
#pragma once

#include <shoal/fused/context.hpp>

namespace shoal::fused {

template <Kind K, int M, int N>
struct Matrix;

template <int M, int N, Kind K, int Rows, int Cols>
SHOAL_FN Matrix<K, M, N> block(Matrix<K, Rows, Cols> const& a, int first_row, int first_col,
                               int row_step = 1, int col_step = 1);

template <Kind K, int M, int N>
struct Matrix {
  static_assert(M > 0 && N > 0, "a matrix needs at least one row and one column");

  Context* context;

  /// This member's rows.
  Either<is_large<M, N>, Large<Entry<K>, M, N>, Small<Entry<K>, M, N>> own;

  /// Uninitialised.
  SHOAL_FN explicit Matrix(Context& context) : context(&context), own(context) {}

  template <Kind Narrower, Require<(Narrower < K)> = 0>
  SHOAL_FN Matrix(Matrix<Narrower, M, N> const& a)  // NOLINT(*-explicit-constructor)
      : Matrix(*a.context) {
    core::each_entry(own, [&](int r, int j) { own(r, j) = widen<K, Narrower>(a.own(r, j)); });
  }

  // The results are const so that assigning to one, which would change nothing, is an error.
  SHOAL_FN Matrix<K, 1, 1> const operator()(int i, int j) const { return block<1, 1>(*this, i, j); }
  SHOAL_FN Matrix<K, 1, 1> const operator[](int i) const { return (*this)(i / N, i % N); }

  SHOAL_FN explicit operator bool() const {
    static_assert(M < 0, "a body cannot branch on its data: write select(condition, yes, no)");
    return false;
  }
};

template <int M = 1, int N = 1>
using Mask = Matrix<Kind::mask, M, N>;
template <int M = 1, int N = 1>
using Integer = Matrix<Kind::integer, M, N>;
template <int M = 1, int N = 1>
using Real = Matrix<Kind::real, M, N>;
template <int M = 1, int N = 1>
using Complex = Matrix<Kind::complex, M, N>;

/// Describes an operand, which is a matrix or else a plain number such as 0.5.
template <class Operand>
struct Facts {
  static constexpr bool is_matrix = false;
  static constexpr Kind kind = Kind::real;
  static constexpr int rows = 1;
  static constexpr int cols = 1;
};

template <Kind K, int M, int N>
struct Facts<Matrix<K, M, N>> {
  static constexpr bool is_matrix = true;
  static constexpr Kind kind = K;
  static constexpr int rows = M;
  static constexpr int cols = N;
};

template <class... Operands>
using WithAMatrix = Require<(Facts<Operands>::is_matrix || ...)>;

/// The kind that holds them all, and the one that they are computed in.
template <class... Operands>
inline constexpr Kind widest = most(Facts<Operands>::kind...);
template <class... Operands>
inline constexpr Kind floating = most(Kind::real, Facts<Operands>::kind...);

template <class First, class... Rest>
SHOAL_FN Context& context_of(First const& first, Rest const&... rest) {
  if constexpr (Facts<First>::is_matrix) {
    return *first.context;
  } else {
    return context_of(rest...);
  }
}

/// Entry j of a member's own r-th row of `x`, as if that were broadcast to any shape.
template <Kind To, class Operand>
SHOAL_FN Entry<To> own_entry(Operand const& x, int r, int j) {
  using Its = Facts<Operand>;
  if constexpr (Its::is_matrix) {
    return widen<To, Its::kind>(x.own(Its::rows == 1 ? 0 : r, Its::cols == 1 ? 0 : j));
  } else {
    return widen<To, Kind::real>(splat(x));
  }
}

/// The matrix whose own entries are `entry(r, j)`.
template <Kind K, int M, int N, class Function>
SHOAL_FN Matrix<K, M, N> generate_own(Context& context, Function const& entry) {
  Matrix<K, M, N> a(context);
  core::each_entry(a.own, [&](int r, int j) { a.own(r, j) = entry(r, j); });
  return a;
}

/// The row of M that a member holds as its own r-th.
template <int M>
SHOAL_FN int row_number(Context const& context, int r) {
  return M == 1 ? 0 : core::least(context.team.row(r), M - 1);
}

/// The matrix whose entries are `entry(i, j)`.
template <Kind K, int M, int N, class Function>
SHOAL_FN Matrix<K, M, N> generate(Context& context, Function const& entry) {
  return generate_own<K, M, N>(context,
                               [&](int r, int j) { return entry(row_number<M>(context, r), j); });
}

/// As `generate_own`, in the shape that the operands broadcast to.
template <Kind K, class Function, class... Operands>
SHOAL_FN auto broadcast(Function const& entry, Operands const&... operands) {
  constexpr int m = most(Facts<Operands>::rows...);
  constexpr int n = most(Facts<Operands>::cols...);
  static_assert(((Facts<Operands>::rows == 1 || Facts<Operands>::rows == m) && ...) &&
                    ((Facts<Operands>::cols == 1 || Facts<Operands>::cols == n) && ...),
                "these shapes do not broadcast");
  return generate_own<K, m, n>(context_of(operands...), entry);
}

/// Applies a function of entries of the kind `From`, which returns one of the kind `To`.
template <Kind To, Kind From, class Function, class... Operands>
SHOAL_FN auto map(Function const& function, Operands const&... operands) {
  return broadcast<To>([&](int r, int j) { return function(own_entry<From>(operands, r, j)...); },
                       operands...);
}

/// `a` itself if it has that kind, and otherwise a widened copy.
template <Kind To, Kind K, int M, int N>
SHOAL_FN Either<To == K, Matrix<K, M, N> const&, Matrix<To, M, N>> as(Matrix<K, M, N> const& a) {
  return a;
}

}  // namespace shoal::fused
