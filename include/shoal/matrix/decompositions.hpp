// QR, eigenvalues, the SVD and what is built on them, for one thread. Results and statuses are
// those of the batched calls, and Hermitian matrices are read from their lower triangles.
#pragma once

#include <shoal/matrix/algorithms.hpp>

namespace shoal {

template <class T, int N>
using RealVector = Vector<core::RealOf<T>, N>;

template <class T, int M, int N, int K = core::least(M, N)>
struct Qr {
  Matrix<T, M, K> q;
  Matrix<T, K, N> r;
};

template <Basis Size = Basis::reduced, class T, int M, int N>
SHOAL_FN auto qr(Matrix<T, M, N> const& a, int* status = nullptr) {
  Qr<T, M, N, Size == Basis::complete ? M : core::least(M, N)> result;
  front::on_values<op::Qr>(status, a)(result.q, result.r);
  return result;
}

/// The values ascend, and the vectors are columns.
template <class T, int N>
struct Eigh {
  RealVector<T, N> values;
  Matrix<T, N, N> vectors;
};

template <class T, int N>
SHOAL_FN Eigh<T, N> eigh(Matrix<T, N, N> const& a, int* status = nullptr) {
  Eigh<T, N> result;
  front::on_values<op::Eigh>(status, a)(result.values, result.vectors);
  return result;
}

template <class T, int N>
SHOAL_FN RealVector<T, N> eigvalsh(Matrix<T, N, N> const& a, int* status = nullptr) {
  RealVector<T, N> values;
  front::on_values<op::Eigvalsh>(status, a)(values);
  return values;
}

/// a v = w b v, where b is positive definite.
template <class T, int N>
SHOAL_FN Eigh<T, N> eigh(Matrix<T, N, N> const& a, Matrix<T, N, N> const& b,
                         int* status = nullptr) {
  Eigh<T, N> result;
  front::on_values<op::GeneralisedEigh>(status, a, b)(result.values, result.vectors);
  return result;
}

template <class T, int N>
SHOAL_FN RealVector<T, N> eigvalsh(Matrix<T, N, N> const& a, Matrix<T, N, N> const& b,
                                   int* status = nullptr) {
  RealVector<T, N> values;
  front::on_values<op::GeneralisedEigvalsh>(status, a, b)(values);
  return values;
}

template <class T, int M, int N, Basis Size = Basis::reduced>
struct Svd {
  Matrix<T, M, Size == Basis::complete ? M : core::least(M, N)> u;
  RealVector<T, core::least(M, N)> s;
  Matrix<T, Size == Basis::complete ? N : core::least(M, N), N> vh;
};

template <Basis Size = Basis::reduced, class T, int M, int N>
SHOAL_FN Svd<T, M, N, Size> svd(Matrix<T, M, N> const& a, int* status = nullptr) {
  Svd<T, M, N, Size> result;
  front::on_values<op::Svd>(status, a)(result.u, result.s, result.vh);
  return result;
}

template <class T, int M, int N>
SHOAL_FN RealVector<T, core::least(M, N)> svdvals(Matrix<T, M, N> const& a, int* status = nullptr) {
  RealVector<T, core::least(M, N)> s;
  front::on_values<op::Svdvals>(status, a)(s);
  return s;
}

template <class T, int M, int N, int K>
struct Lstsq {
  Matrix<T, N, K> x;
  RealVector<T, K> residuals{};  ///< filled only if M > N
  int rank;
  RealVector<T, core::least(M, N)> s;
};

/// A `cutoff` of 0 or more takes the place of the default.
template <class T, int M, int N, int K>
SHOAL_FN Lstsq<T, M, N, K> lstsq(Matrix<T, M, N> const& a, Matrix<T, M, K> const& b,
                                 int* status = nullptr, double cutoff = -1) {
  Lstsq<T, M, N, K> result;
  Vector<int, 1> rank;
  front::on_values(op::with_cutoff<op::Lstsq>(cutoff, cutoff >= 0), status, a, b)(
      result.x, result.residuals, rank, result.s);
  result.rank = rank[0];
  return result;
}

template <class T, int M, int N>
SHOAL_FN Matrix<T, N, M> pinv(Matrix<T, M, N> const& a, int* status = nullptr, double cutoff = -1) {
  Matrix<T, N, M> x;
  front::on_values(op::with_cutoff<op::Pinv>(cutoff, cutoff >= 0), status, a)(x);
  return x;
}

/// a = u p.
template <class T, int M, int N>
struct Polar {
  Matrix<T, M, N> u;
  Matrix<T, N, N> p;
};

template <class T, int M, int N>
SHOAL_FN Polar<T, M, N> polar(Matrix<T, M, N> const& a, int* status = nullptr) {
  Polar<T, M, N> result;
  front::on_values<op::Polar>(status, a)(result.u, result.p);
  return result;
}

/// u is the nearest rotation.
template <class T, int N>
SHOAL_FN Polar<T, N, N> proper_polar(Matrix<T, N, N> const& a, int* status = nullptr) {
  static_assert(!core::is_complex<T>, "only a real matrix has a nearest rotation");
  Polar<T, N, N> result;
  front::on_values(op::polar(/*proper=*/true), status, a)(result.u, result.p);
  return result;
}

template <class T, int N>
SHOAL_FN Matrix<T, N, N> funmh(Matrix<T, N, N> const& a, Function function, int* status = nullptr) {
  Matrix<T, N, N> result;
  front::on_values(op::funmh(function), status, a)(result);
  return result;
}

template <class T, int N>
SHOAL_FN Matrix<T, N, N> expm(Matrix<T, N, N> const& a, int* status = nullptr) {
  Matrix<T, N, N> result;
  front::on_values<op::Expm>(status, a)(result);
  return result;
}

}  // namespace shoal
