// QR, eigenvalues, the SVD and what is built on them, for a gufunc's body. Hermitian matrices are
// read from their lower triangles.
#pragma once

#include <shoal/fused/call.hpp>
#include <shoal/operation/all.hpp>

namespace shoal::fused {

/// How many vectors a basis has, along one side of a matrix.
template <Basis Size, int Side, int Other>
inline constexpr int vectors_in = Size == Basis::complete ? Side : core::least(Side, Other);

template <Basis Size = Basis::reduced, Kind K, int M, int N>
SHOAL_FN auto qr(Matrix<K, M, N> const& a, Check check = checked) {
  constexpr int k = vectors_in<Size, M, N>;
  return call<Matrix<K, M, k>, Matrix<K, k, N>>(op::Qr{}, check, a);
}

template <Kind K, int M, int N>
SHOAL_FN auto qr_r(Matrix<K, M, N> const& a, Check check = checked) {
  return call<Matrix<K, core::least(M, N), N>>(op::QrR{}, check, a);
}

/// The values, which ascend, and the vectors.
template <Kind K, int N>
SHOAL_FN auto eigh(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Real<N>, Matrix<K, N, N>>(op::Eigh{}, check, a);
}

template <Kind K, int N>
SHOAL_FN auto eigvalsh(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Real<N>>(op::Eigvalsh{}, check, a);
}

/// a v = w b v, where b is positive definite.
template <Kind Left, Kind Right, int N>
SHOAL_FN auto generalised_eigh(Matrix<Left, N, N> const& a, Matrix<Right, N, N> const& b,
                               Check check = checked) {
  constexpr Kind kind = most(Left, Right);
  return call<Real<N>, Matrix<kind, N, N>>(op::GeneralisedEigh{}, check, as<kind>(a), as<kind>(b));
}

template <Kind Left, Kind Right, int N>
SHOAL_FN auto generalised_eigvalsh(Matrix<Left, N, N> const& a, Matrix<Right, N, N> const& b,
                                   Check check = checked) {
  constexpr Kind kind = most(Left, Right);
  return call<Real<N>>(op::GeneralisedEigvalsh{}, check, as<kind>(a), as<kind>(b));
}

template <Basis Size = Basis::reduced, Kind K, int M, int N>
SHOAL_FN auto svd(Matrix<K, M, N> const& a, Check check = checked) {
  using U = Matrix<K, M, vectors_in<Size, M, N>>;
  using Vh = Matrix<K, vectors_in<Size, N, M>, N>;
  return call<U, Real<core::least(M, N)>, Vh>(op::Svd{}, check, a);
}

template <Kind K, int M, int N>
SHOAL_FN auto svdvals(Matrix<K, M, N> const& a, Check check = checked) {
  return call<Real<core::least(M, N)>>(op::Svdvals{}, check, a);
}

/// x, the residuals, the rank and the singular values. The residuals mean nothing unless `a` is
/// tall. A `cutoff` of 0 or more takes the place of the default.
template <Kind Left, Kind Right, int M, int N, int Cols>
SHOAL_FN auto lstsq(Matrix<Left, M, N> const& a, Matrix<Right, M, Cols> const& b,
                    Check check = checked, double cutoff = -1) {
  constexpr Kind kind = most(Left, Right);
  return call<Matrix<kind, N, Cols>, Real<Cols>, Integer<>, Real<core::least(M, N)>>(
      op::with_cutoff<op::Lstsq>(cutoff, cutoff >= 0), check, as<kind>(a), as<kind>(b));
}

template <Kind K, int M, int N>
SHOAL_FN auto pinv(Matrix<K, M, N> const& a, Check check = checked, double cutoff = -1) {
  return call<Matrix<K, N, M>>(op::with_cutoff<op::Pinv>(cutoff, cutoff >= 0), check, a);
}

template <Function Which, Kind K, int N>
SHOAL_FN auto funmh(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, N, N>>(op::funmh(Which), check, a);
}

template <Kind K, int N>
SHOAL_FN auto expm(Matrix<K, N, N> const& a, Check check = checked) {
  return call<Matrix<K, N, N>>(op::Expm{}, check, a);
}

}  // namespace shoal::fused
