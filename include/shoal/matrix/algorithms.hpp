// The library's operations, for one thread. Each takes an optional place for its status: 0 for
// success, k > 0 if pivot k fails, -1 for input that is not finite, -2 for an iteration that did
// not converge, and -3 for bad pivots.
#pragma once

#include <shoal/matrix/operation.hpp>
#include <shoal/matrix/type.hpp>
#include <shoal/operation/all.hpp>

namespace shoal {
namespace front {

/// As `operation`, but for one thread and its own matrices.
template <class Op, class... Inputs>
SHOAL_FN auto on_values(Op op, int* status, Inputs const&... inputs) {
  return [&, op, status](auto&... outputs) {
    int const code = operation(op, alone(), view_of(inputs)...)(view_of(outputs)...);
    if (status != nullptr) *status = code;
  };
}

template <class Op, class... Inputs>
SHOAL_FN auto on_values(int* status, Inputs const&... inputs) {
  return on_values(Op{}, status, inputs...);
}

}  // namespace front

template <class T, int N>
SHOAL_FN Matrix<T, N, N> inv(Matrix<T, N, N> const& a, int* status = nullptr) {
  Matrix<T, N, N> x;
  front::on_values<op::Inv>(status, a)(x);
  return x;
}

/// a⁻¹ b, by LU with partial pivoting.
template <class T, int N, int K>
SHOAL_FN Matrix<T, N, K> solve(Matrix<T, N, N> const& a, Matrix<T, N, K> const& b,
                               int* status = nullptr) {
  Matrix<T, N, K> x;
  front::on_values<op::Solve>(status, a, b)(x);
  return x;
}

template <class T, int N, class V, front::Require<front::is_cuda_vector<V, T, N>> = 0>
SHOAL_FN V solve(Matrix<T, N, N> const& a, V const& b, int* status = nullptr) {
  return solve(a, Vector<T, N>(b), status);
}

/// Zero for a singular matrix, which is no failure.
template <class T, int N>
SHOAL_FN T det(Matrix<T, N, N> const& a, int* status = nullptr) {
  Vector<T, 1> result;
  front::on_values<op::Det>(status, a)(result);
  return result[0];
}

template <class T>
struct Slogdet {
  T sign;
  core::RealOf<T> logabsdet;
};

template <class T, int N>
SHOAL_FN Slogdet<T> slogdet(Matrix<T, N, N> const& a, int* status = nullptr) {
  Vector<T, 1> sign;
  Vector<core::RealOf<T>, 1> logabsdet;
  front::on_values<op::Slogdet>(status, a)(sign, logabsdet);
  return {sign[0], logabsdet[0]};
}

/// LAPACK's format, with 0-based pivots.
template <class T, int M, int N>
struct LuFactors {
  Matrix<T, M, N> lu;
  Vector<int, core::least(M, N)> piv;
};

/// A singular matrix gets valid factors.
template <class T, int M, int N>
SHOAL_FN LuFactors<T, M, N> lu_factor(Matrix<T, M, N> const& a, int* status = nullptr) {
  LuFactors<T, M, N> factors;
  front::on_values<op::LuFactor>(status, a)(factors.lu, factors.piv);
  return factors;
}

/// Solves A x = b; or Aᵀ x = b if `Trans` is 1, and Aᴴ x = b if it is 2.
template <int Trans = 0, class T, int N, int K>
SHOAL_FN Matrix<T, N, K> lu_solve(LuFactors<T, N, N> const& factors, Matrix<T, N, K> const& b,
                                  int* status = nullptr) {
  static_assert(0 <= Trans && Trans <= 2, "lu_solve's template argument must be 0, 1 or 2");
  Matrix<T, N, K> x;
  front::on_values<op::LuSolve<Trans>>(status, factors.lu, factors.piv, b)(x);
  return x;
}

/// L, where a = L Lᴴ. It reads only the lower triangle.
template <class T, int N>
SHOAL_FN Matrix<T, N, N> cholesky(Matrix<T, N, N> const& a, int* status = nullptr) {
  Matrix<T, N, N> l;
  front::on_values<op::Cholesky>(status, a)(l);
  return l;
}

/// Solves L Lᴴ x = b.
template <class T, int N, int K>
SHOAL_FN Matrix<T, N, K> cho_solve(Matrix<T, N, N> const& l, Matrix<T, N, K> const& b,
                                   int* status = nullptr) {
  Matrix<T, N, K> x;
  front::on_values<op::ChoSolve>(status, l, b)(x);
  return x;
}

using core::Triangle;

/// Solves t x = b, reading only one triangle of t.
template <Triangle Part, class T, int N, int K>
SHOAL_FN Matrix<T, N, K> solve_triangular(Matrix<T, N, N> const& t, Matrix<T, N, K> const& b,
                                          int* status = nullptr) {
  Matrix<T, N, K> x;
  front::on_values<op::SolveTriangular<Part == Triangle::lower>>(status, t, b)(x);
  return x;
}

}  // namespace shoal
