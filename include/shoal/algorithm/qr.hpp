// The QR factorisation, by Householder reflectors. The whole team calls every function here.
#pragma once

#include <shoal/algorithm/reflector.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Whether A is known to be square when it is compiled.
template <class A>
inline constexpr bool is_always_square = false;
template <class Team, class T, int N>
inline constexpr bool is_always_square<InRegisters<Team, T, Fixed<N>, N>> = true;

/// Fills `block` with one part after another of the identity's columns from `start` on, and calls
/// `body(first)` with the number of the part's first.
template <class Block, class Body>
SHOAL_FN void stream_units(Block& block, int start, Body const& body) {
  each(0, ceil_div<int>(block.rows() - start, block.cols()), [&](int part) {
    int const first = start + part * block.cols();
    set_identity(block, first);
    body(first);
  });
}

/// A = Q R, where R lies above the diagonal, and Q's reflectors on and below it.
template <class A>
class HouseholderQr {
  using T = typename A::Value;
  using Column = decltype(make_column<T>(declared<A>()));
  using Diagonal = decltype(make_column<RealOf<T>>(declared<A>()));

 public:
  /// A, until it is factored.
  A factors;

  SHOAL_FN explicit HouseholderQr(A const& a)
      : factors(a), room_(make_column<T>(a)), diagonal_(make_column<RealOf<T>>(a)) {}

  /// The spare rows of `a` must be clear.
  SHOAL_FN void factor() {
    compiled_once(factors, [&](A& a) {
      each(a.own_rows(), [&](int r) { diagonal_(r, 0) = RealOf<T>{}; });
      each_step(a, steps(), [&](Step k) {
        Reflector<Column> h(room_, k);
        auto const column = column_of(a, k);
        auto const beta = h.annihilate(column);
        h.store(a, k, column);
        h.reflect_columns(a, k.plus(1), a.cols(), /*adjoint=*/true);
        each(h.top(), as_extent<Either<A::in_registers, decltype(a.own_rows()), int>>(h.top() + 1),
             [&](int r) {
               diagonal_(r, 0) = select(a.team().row(r) - k == 0, beta, diagonal_(r, 0));
             });
      });
    });
  }

  /// The same for a matrix as it was loaded.
  SHOAL_FN Status<T> check_and_factor() {
    Status<T> status;
    clear_spare_rows(factors);
    status.require_finite(taint_of(factors));
    factor();
    return status;
  }

  /// Fills `r`, which may have fewer rows than A, and may be in the same place.
  template <class R>
  SHOAL_FN void get_r(R& r) const {
    each_entry(r, [&](int own, int j) {
      int const below = factors.team().row(own) - j;
      r(own, j) = select(below < 0, factors(own, j), select(below > 0, T{}, T{diagonal_(own, 0)}));
    });
  }

  /// b = Q b. Its spare rows must be finite.
  template <class B>
  SHOAL_FN void apply(B& b) {
    reflect</*Adjoint=*/false>(b);
  }

  template <class B>
  SHOAL_FN void apply_adjoint(B& b) {
    reflect</*Adjoint=*/true>(b);
  }

  /// Room for a few columns of Q.
  SHOAL_FN auto make_block() const {
    return make_column_block<T>(factors.team(), factors.rows(), factors.rows());
  }

  /// Writes the columns that the view `q` has beyond those of A.
  template <class Q>
  SHOAL_FN void write_complement(Q const& q) {
    if constexpr (!is_always_square<A>) {
      if (q.cols <= factors.cols()) return;
      auto block = make_block();
      stream_units(block, factors.cols(), [&](int first) {
        apply(block);
        q.columns(first, block.cols()).write(block);
      });
    }
  }

  /// Overwrites the factors with as many columns of Q as there are reflectors.
  SHOAL_FN void form_q() { multiply_reflectors<0>(factors, steps(), room_); }

 private:
  SHOAL_FN auto steps() const { return least(factors.rows(), factors.cols()); }

  template <bool Adjoint, class B>
  SHOAL_FN void reflect(B& matrix) {
    compiled_once(matrix, [&](B& b) {
      each_step</*Reversed=*/!Adjoint>(b, steps(), [&](Step k) {
        Reflector<Column> h(room_, k);
        h.recall(factors, k);
        h.reflect_columns(b, Step::exactly(0), b.cols(), Adjoint);
      });
    });
  }

  Column room_;
  Diagonal diagonal_;
};

/// Writes `a` to the first columns of a view, or as much of it as fits.
template <class To, class A, class ColMap = Natural>
SHOAL_FN void write_leading(To const& to, A const& a, ColMap const& order = {}) {
  if constexpr (is_always_square<A>) {
    to.write(a, Natural{}, order);
  } else {
    to.columns(0, a.cols()).write(a, Natural{}, order);
  }
}

}  // namespace shoal::core
