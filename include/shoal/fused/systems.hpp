// Inverses, determinants and linear systems, for a gufunc's body. Those that read a triangle read
// the lower one.
#pragma once

#include <shoal/fused/call.hpp>
#include <shoal/operation/all.hpp>

namespace shoal::fused {

template <Kind K, int N>
SHOAL_FN auto inv(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, N, N>>(op::Inv{}, check, a);
}

template <Kind K, int N>
SHOAL_FN auto det(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, 1, 1>>(op::Det{}, check, a);
}

/// The sign, and the logarithm of the modulus.
template <Kind K, int N>
SHOAL_FN auto slogdet(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, 1, 1>, Real<>>(op::Slogdet{}, check, a);
}

/// The factors and the pivots.
template <Kind K, int M, int N>
SHOAL_FN auto lu_factor(Matrix<K, M, N> const& a, Check check = checked) {
  return call<Matrix<K, M, N>, Integer<core::least(M, N)>>(op::LuFactor{}, check, a);
}

template <Kind K, int N>
SHOAL_FN auto cholesky(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, N, N>>(op::Cholesky{}, check, a);
}

/// Solves a system by `op`, in the wider of the two kinds.
template <class Op, Kind Left, Kind Right, int N, int Rows, int Cols, class... Between>
SHOAL_FN auto solve_by(Op op, Check check, Matrix<Left, N, N> const& a,
                       Matrix<Right, Rows, Cols> const& b, Between const&... between) {
  static_assert(Rows == N, "a right-hand side needs as many rows as its matrix has");
  constexpr Kind kind = most(Left, Right, Kind::real);
  return call<Matrix<kind, N, Cols>>(op, check, as<kind>(a), between..., as<kind>(b));
}

template <class A, class B>
SHOAL_FN auto solve(A const& a, B const& b, Check check = checked) {
  return solve_by(op::Solve{}, check, a, b);
}

/// For a Hermitian positive definite `a`.
template <class A, class B>
SHOAL_FN auto solve_positive(A const& a, B const& b, Check check = checked) {
  return solve_by(op::SolvePositive{}, check, a, b);
}

template <class L, class B>
SHOAL_FN auto cho_solve(L const& l, B const& b, Check check = checked) {
  return solve_by(op::ChoSolve{}, check, l, b);
}

template <class L, class B>
SHOAL_FN auto solve_lower(L const& l, B const& b, Check check = checked) {
  return solve_by(op::SolveTriangular<true>{}, check, l, b);
}

template <class U, class B>
SHOAL_FN auto solve_upper(U const& u, B const& b, Check check = checked) {
  return solve_by(op::SolveTriangular<false>{}, check, u, b);
}

/// `Trans` is 1 for the transposed system, and 2 for the conjugate transposed.
template <int Trans = 0, Kind K, int N, class B>
SHOAL_FN auto lu_solve(Matrix<K, N, N> const& lu, Integer<N> const& piv, B const& b,
                       Check check = checked) {
  return solve_by(op::LuSolve<Trans>{}, check, lu, b, piv);
}

}  // namespace shoal::fused
