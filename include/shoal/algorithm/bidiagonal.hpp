// The SVD of a square matrix, after Golub and Kahan: reduction to a real bidiagonal matrix by
// reflectors, and the QR iteration on that. The whole team calls every function here.
#pragma once

#include <shoal/algorithm/reflector.hpp>
#include <shoal/algorithm/sweeps.hpp>

namespace shoal::core {

/// Finds the band of Qᴴ a P. It leaves the reflectors of Q in `a` and those of P in `p`, and
/// returns det(Q P) if they are real.
template <class A, class P, class Column>
SHOAL_FN auto bidiagonalise(A& a, P& p, Band<A>& band, Column& room) {
  using T = typename A::Value;
  using Real = RealOf<T>;
  auto const team = a.team();
  Real determinant = constant<Real>(1);
  Real off{};
  each_step(a, a.cols(), [&](Step k) {
    Reflector<Column> left(room, k);
    BandEntry<Real> const entry{left.annihilate(column_of(a, k)), off};
    if (team.rank() == 0) band[k] = entry;
    left.store(a, k);
    left.reflect_columns(a, k.plus(1), a.cols(), /*adjoint=*/true);
    determinant = determinant * left.determinant();
    if (!k.is_below(a.cols() - 1)) return;

    Reflector<Column> right(room, k.plus(1));
    auto const row = share_row(a, Natural{}, k, k.low + 1);
    each(right.top(), a.own_rows(), [&](int r) {
      int const j = team.row(r);
      room(r, 0) = k < j && j < a.cols() ? conj(row[j]) : T{};
    });
    off = right.annihilate([&](int r) { return room(r, 0); });
    if constexpr (is_wanted<P>) right.store(p, k);
    right.reflect_rows(a);
    determinant = determinant * right.determinant();
  });
  return determinant;
}

/// One step of the QR iteration with an implicit shift. It finds a rotation for the right vectors,
/// and then one for the left.
template <class Real>
struct BidiagonalChase {
  Real f;         ///< what the next right rotation turns the bulge onto
  Real diagonal;  ///< of the current row
  Real c, s;      ///< the last left rotation

  /// The shift is the smaller singular value of the last two rows.
  template <class AnyBand>
  SHOAL_FN static BidiagonalChase start(AnyBand const& band, CoupledBlock<AnyBand> const& block) {
    auto const [bottom, off] = block.get(band, block.last);
    Real const a = abs(block.get(band, block.last - 1).diagonal);
    Real const b = abs(bottom);
    auto const hypot = [](Real x, Real y) {
      Real const square = x * x + y * y;
      return square * Traits<Real>::rsqrt(square);
    };
    Real const shift =
        2 * a * (b * Traits<Real>::reciprocal(hypot(a + b, off) + hypot(a - b, off)));
    // The first column of BᵀB - shift², divided by |top| + shift to keep its squares in range.
    Real const top = block.get(band, block.first).diagonal;
    Real const s = top * Traits<Real>::reciprocal(abs(top) + shift);
    return {abs(top) - shift, top, constant<Real>(1), s};
  }

  SHOAL_FN BandEntry<Real> advance(BandEntry<Real> next, Rotation<Real>* turns) {
    auto& right = turns[0];
    auto& left = turns[1];
    Real const done_off = rotate_onto_first(f, s * next.off, right);
    Real off = c * next.off;
    right.apply(diagonal, off);
    Real const done = rotate_onto_first(diagonal, right.s * next.diagonal, left);
    f = off;
    diagonal = right.c * next.diagonal;
    left.apply(f, diagonal);
    c = left.c;
    s = left.s;
    return {done, done_off};
  }

  SHOAL_FN BandEntry<Real> finish() const { return {diagonal, f}; }
};

/// Demmel and Kahan's step with no shift. A zero on the diagonal stops any other bulge, but this
/// moves it to the last row and uncouples that.
template <class Real>
struct UnshiftedChase {
  Real diagonal;  ///< of the current row, after the last right rotation
  Real c, s;      ///< the last left rotation

  template <class AnyBand>
  SHOAL_FN static UnshiftedChase start(AnyBand const& band, CoupledBlock<AnyBand> const& block) {
    return {block.get(band, block.first).diagonal, constant<Real>(1), Real{}};
  }

  SHOAL_FN BandEntry<Real> advance(BandEntry<Real> next, Rotation<Real>* turns) {
    auto& right = turns[0];
    auto& left = turns[1];
    Real const length = rotate_onto_first(diagonal, next.off, right);
    BandEntry<Real> const done{rotate_onto_first(c * length, right.s * next.diagonal, left),
                               s * length};
    diagonal = right.c * next.diagonal;
    c = left.c;
    s = left.s;
    return done;
  }

  SHOAL_FN BandEntry<Real> finish() const { return {diagonal * c, diagonal * s}; }
};

/// Whether a diagonal entry of the block is as good as zero beside the coupling after it.
template <class AnyBand>
SHOAL_FN auto has_zero(AnyBand const& band, CoupledBlock<AnyBand> const& block) {
  using Real = typename AnyBand::Real;
  IndexOf<Real> found{};
  each_coupling(band, block.highest, [&](int i) {
    Real const negligible = abs(band[i].off) * constant<Real>(64 * epsilon<Real>);
    found = select(abs(band[i - 1].diagonal) < negligible, index<Real>(i), found);
  });
  return last_in(band.team(), found) > block.first;
}

/// Makes the band diagonal, and applies the same rotations to the columns of `u` and `v`.
template <class AnyBand, class Z, class T>
SHOAL_FN void diagonalise_bidiagonal(AnyBand& band, Z& u, Z& v, Status<T>& status) {
  using Real = RealOf<T>;
  auto const team = band.team();
  Rotator<Z> left(u, Shelf::fleeting);
  Rotator<Z> right(v, Shelf::second);
  // The shift is only good to a few roundings, so it cannot tell closer values apart.
  iterate(band, 2 * epsilon<T>, status, [&](auto const& whole) {
    auto const is_stuck = has_zero(band, whole);
    each(team.sync_any(any(is_stuck)) ? 0 : 1, 2, [&](int is_shifted) {
      auto const block = whole.where(is_shifted != 0 ? !is_stuck : is_stuck);
      if (team.rank() == 0 && any(block.is_left())) {
        if (is_shifted != 0) {
          block.sweep(band, BidiagonalChase<Real>::start(band, block), right, left);
        } else {
          block.sweep(band, UnshiftedChase<Real>::start(band, block), right, left);
        }
      }
      block.finish_sweep(team, right, left);
      if (is_shifted == 0) team.sync();
    });
  });
}

/// Leaves the singular values of `a`, which is square and normalised, on the diagonal of the band,
/// in no order. Unless `v` is `NoVectors`, it leaves their vectors in the columns of `a` and `v`,
/// and if those are real, returns det(a v).
template <class A, class V, class T>
SHOAL_FN RealOf<T> find_singular_values(A& matrix, V& v, Band<A>& band, Status<T>& status) {
  using Real = RealOf<T>;
  Real determinant;
  compiled_once(matrix, [&](A& a) {
    auto room = make_column<T>(a);
    if constexpr (is_wanted<V>) each_entry(v, [&](int r, int j) { v(r, j) = T{}; });
    determinant = bidiagonalise(a, v, band, room);
    if constexpr (is_wanted<V>) {
      multiply_reflectors<0>(a, a.cols(), room);
      multiply_reflectors<1>(v, v.cols(), room);
      diagonalise_bidiagonal(band, a, v, status);
      each(a.cols(), [&](int j) {
        Real const sign = select(band[j].diagonal < 0, constant<Real>(-1), constant<Real>(1));
        each(a.own_rows(), [&](int r) { a(r, j) = a(r, j) * sign; });
        determinant = determinant * sign;
      });
    } else {
      diagonalise_bidiagonal(band, v, v, status);
    }
    a.team().sync();
    each_own_row(band, 0, [&](int /*r*/, int i) { band[i].diagonal = abs(band[i].diagonal); });
    a.team().sync();
  });
  return determinant;
}

}  // namespace shoal::core
