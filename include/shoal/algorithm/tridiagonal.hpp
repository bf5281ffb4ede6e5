// The Hermitian eigenproblem: reduction to a real tridiagonal matrix by reflectors, and the QR
// iteration on that. The whole team calls every function here.
#pragma once

#include <shoal/algorithm/reflector.hpp>
#include <shoal/algorithm/sweeps.hpp>

namespace shoal::core {

/// a = Hᴴ a H, in the rows and columns from the pivot on. `w` is room for a column.
template <class A, class Column>
SHOAL_FN void reflect_both_sides(A& a, Reflector<Column> const& h, Column& w) {
  using T = typename A::Value;
  auto const v_entry = share_entries(h.v, h.top());
  in_strips(h.top(), a.own_rows(), [&](auto rows) {
    auto const sums = dot_rows(a, rows, h.pivot, v_entry);
    rows([&](int place, int r) {
      w(r, 0) = select(a.team().row(r) >= h.pivot, sums[place] * h.tau, T{});
    });
  });
  T const overlap = sum_down<T>(
      w, h.top(), [&](T sum, int r) { return plus_product(sum, conj(w(r, 0)), h.v(r, 0)); });
  T const half = overlap * h.tau * constant<RealOf<T>>(0.5);
  each(h.top(), w.own_rows(), [&](int r) { w(r, 0) = minus_product(w(r, 0), half, h.v(r, 0)); });

  auto const w_entry = share_entries(w, h.top());
  in_strips(h.top(), a.own_rows(), [&](auto rows) {
    auto own_v = zeros_for<T>(rows);
    auto own_w = own_v;
    rows([&](int place, int r) {
      own_v[place] = h.v(r, 0);
      own_w[place] = w(r, 0);
    });
    each_column_from(a, h.pivot, [&](int j) {
      T const v_j = conj(v_entry(j));
      T const w_j = conj(w_entry(j));
      auto const updated = [&](int place, int r) {
        return minus_product(minus_product(a(r, j), own_v[place], w_j), own_w[place], v_j);
      };
      update_strip(rows, updated, [&](int r, T entry) { a(r, j) = entry; });
    });
  });
  a.team().sync();  // both buffers were in use
}

/// Finds the band of Qᴴ a Q, and leaves the reflectors of Q in `a`. `v` is room for a column.
template <class A, class Column>
SHOAL_FN void tridiagonalise(A& matrix, Band<A>& band, Column& v) {
  compiled_once(matrix, [&](A& a) {
    auto w = make_column<typename A::Value>(a);
    RealOf<typename A::Value> off{};
    each_step(a, a.cols(), [&](Step k) {
      auto const column = column_of(a, k);
      typename Band<A>::Entry const entry{real(at_row(a, k, column)), off};
      if (a.team().rank() == k % A::Team::size) band[k] = entry;
      if (!k.is_below(a.cols() - 1)) return;
      Reflector<Column> h(v, k.plus(1));
      off = h.annihilate(column);
      h.store(a, k);
      if (h.is_needed()) reflect_both_sides(a, h, w);
    });
  });
}

/// One step of the QR iteration, with an explicit shift that is added back as it goes, in the form
/// of Pal, Walker and Kahan. Each rotation waits for only a few operations of the one before.
template <class Real>
struct TridiagonalChase {
  Real shift;
  Real pivot;  ///< of the shifted matrix, in the current row
  Real gamma;  ///< pivot * c
  Real c, s;
  Real keeps_last;  ///< 0 for a block of two with an exact shift, and otherwise 1

  /// Wilkinson's shift: the eigenvalue of the last two rows that is nearer to the last entry.
  /// Unless it `is_exact`, its distance from that entry is an estimate, which converges as fast.
  template <class AnyBand>
  SHOAL_FN static TridiagonalChase start(AnyBand const& band, CoupledBlock<AnyBand> const& block,
                                         bool is_exact) {
    auto const [bottom, off] = block.get(band, block.last);
    Real const half = (block.get(band, block.last - 1).diagonal - bottom) * constant<Real>(0.5);
    Real const square = half * half + off * off;
    Real const pull = select(half < 0, off * off, -(off * off));
    Real const one = constant<Real>(1);
    Real shift;
    Real keeps_last = one;
    if (is_exact) {
      shift = bottom +
              pull * Traits<Real>::reciprocal(abs(half) + square * Traits<Real>::rsqrt(square));
      keeps_last = select(block.last - block.first > 1, one, Real{});
    } else {
      Real const root =
          Traits<Real>::rough_rsqrt(abs(half) + square * Traits<Real>::rough_rsqrt(square));
      shift = bottom + pull * root * root;
    }
    Real const pivot = block.get(band, block.first).diagonal - shift;
    return {shift, pivot, pivot, one, Real{}, keeps_last};
  }

  SHOAL_FN BandEntry<Real> advance(BandEntry<Real> next, Rotation<Real>* turn) {
    Real const off = s * rotate_onto_first(pivot, next.off, *turn);
    Real const old_gamma = gamma;
    pivot = turn->c * (next.diagonal - shift) - turn->s * (c * next.off);
    c = turn->c;
    s = turn->s;
    gamma = c * pivot;
    return {old_gamma + (next.diagonal - gamma), off};
  }

  SHOAL_FN BandEntry<Real> finish() const { return {gamma + shift, s * pivot * keeps_last}; }
};

/// Makes the band diagonal, and applies the same rotations to the columns of `z`.
template <class AnyBand, class Z, class T>
SHOAL_FN void diagonalise_tridiagonal(AnyBand& band, Z& z, Status<T>& status) {
  Rotator<Z> rotator(z, Shelf::second);
  auto const improve = [&](auto const& block) {
    if (band.team().rank() == 0 && any(block.is_left())) {
      bool const is_exact = !AnyBand::in_registers || block.highest == 1;
      block.sweep(band, TridiagonalChase<RealOf<T>>::start(band, block, is_exact), rotator);
    }
    block.finish_sweep(band.team(), rotator);
  };
  if constexpr (AnyBand::in_registers) {
    iterate_by_rows(band, epsilon<T> / 2, status, improve);
  } else {
    iterate(band, epsilon<T> / 2, status, improve);
  }
}

/// Leaves the eigenvalues of `a`, which is Hermitian and normalised, on the diagonal of the band,
/// in no order. If `Vectors`, it leaves their vectors in the columns of `a`.
template <bool Vectors, class A, class T>
SHOAL_FN void find_eigenvalues(A& matrix, Band<A>& band, Status<T>& status) {
  compiled_once(matrix, [&](A& a) {
    auto room = make_column<T>(a);
    tridiagonalise(a, band, room);
    if constexpr (Vectors) {
      multiply_reflectors<1>(a, a.cols(), room);
      diagonalise_tridiagonal(band, a, status);
    } else {
      NoVectors none;
      diagonalise_tridiagonal(band, none, status);
    }
  });
}

}  // namespace shoal::core
