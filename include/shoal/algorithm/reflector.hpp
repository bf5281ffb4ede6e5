// Householder reflectors H = I - tau v vᴴ, with LAPACK's conventions. v is dealt out as a column of
// the matrices that H acts on: it is 0 above its pivot, 1 there, and 0 in spare rows.
// The whole team calls every function here.
#pragma once

#include <shoal/core/common.hpp>
#include <shoal/core/exponent.hpp>
#include <shoal/core/reduction.hpp>
#include <shoal/core/steps.hpp>

namespace shoal::core {

template <class Column>
struct Reflector {
  using Team = typename Column::Team;
  using T = typename Column::Value;
  using Real = RealOf<T>;

  Column& v;
  Step pivot;
  T tau{};

  SHOAL_FN Reflector(Column& room, Step pivot) : v(room), pivot(pivot) {}

  /// The first own row in which any member's v is not zero.
  SHOAL_FN int top() const { return pivot.low / Team::size; }

  /// One real number needs no reflecting.
  SHOAL_FN bool is_needed() const { return is_complex<T> || pivot.is_below(v.rows() - 1); }

  /// Chooses H so that Hᴴ x is zero below the pivot and real there, and returns that number.
  /// `x(r)` is the entry in an own row.
  template <class X>
  SHOAL_FN Real annihilate(X const& x) {
    T const first = at_pivot(x);
    if (!is_needed()) {
      fill([](int /*r*/) { return T{}; });
      return real(first);
    }
    auto const below = [&](int r) { return select(v.team().row(r) > pivot, x(r), T{}); };
    Real largest = cover(Real{}, first);
    each(next(), v.own_rows(), [&](int r) { largest = cover(largest, below(r)); });
    Split<Real> const size(largest_in(v.team(), largest));

    T const alpha = first * size.scale;
    Real const tail = sum_down<Real>(
        v, next(), [&](Real sum, int r) { return sum + squared_modulus(below(r) * size.scale); });
    auto const is_done = tail == 0 && is_real(alpha);
    Real const length = Traits<T>::sqrt(tail + squared_modulus(alpha));
    Real const beta = select(real(alpha) < 0, length, -length);
    T const lead = alpha - T{beta};
    tau = select(is_done, T{}, lead * -Traits<T>::reciprocal(beta));
    T const factor = select(is_done, T{}, inverse_of(lead));
    fill([&](int r) { return x(r) * size.scale * factor; });
    return select(is_done, real(first), beta * size.unscale());
  }

  /// Keeps H in column k of `a`, with tau in place of the 1, and `above(r)` above that.
  template <class A, class Above>
  SHOAL_FN void store(A& a, Step k, Above const& above) const {
    set_column(a, k, top(), [&](int r) {
      int const below = v.team().row(r) - pivot;
      return select(below > 0, v(r, 0), select(below < 0, above(r), tau));
    });
  }

  template <class A>
  SHOAL_FN void store(A& a, Step k) const {
    store(a, k, [](int /*r*/) { return T{}; });
  }

  template <class A>
  SHOAL_FN void recall(A const& a, Step k) {
    auto const stored = column_of(a, k);
    if (is_needed()) tau = at_pivot(stored);
    fill(stored);
  }

  /// b = H b, or Hᴴ b, in columns [first, end).
  template <class B, class End>
  SHOAL_FN void reflect_columns(B& matrix, Step first, End end, bool adjoint) const {
    if (!is_needed()) return;
    compiled_once(matrix, [&, t = conj_if(adjoint, tau), top = top()](B& b) {
      strips_from(first, end, [&](auto columns) {
        auto sums = sum_down<T>(b, top, columns, [&](T sum, int r, int j) {
          return plus_product(sum, conj(v(r, 0)), b(r, j));
        });
        columns([&](int place, int j) {
          sums[place] = select(first.is_below(j + 1), sums[place] * t, T{});
        });
        each(top, b.own_rows(), [&](int r) {
          T const factor = v(r, 0);
          update_strip(
              columns,
              [&](int place, int j) { return minus_product(b(r, j), factor, sums[place]); },
              [&](int j, T entry) { b(r, j) = entry; });
        });
      });
    });
  }

  /// a = a H, in the rows from the pivot down, and perhaps those above.
  template <class A>
  SHOAL_FN void reflect_rows(A& a) const {
    if (!is_needed()) return;
    auto const entry = share_entries(v, top());
    in_strips(top(), a.own_rows(), [&](auto rows) {
      auto sums = dot_rows(a, rows, pivot, entry);
      rows([&](int place, int /*r*/) { sums[place] = sums[place] * tau; });
      each_column_from(a, pivot, [&](int j) {
        T const factor = conj(entry(j));
        update_strip(
            rows, [&](int place, int r) { return minus_product(a(r, j), sums[place], factor); },
            [&](int r, T value) { a(r, j) = value; });
      });
    });
  }

  /// The determinant of a real H.
  SHOAL_FN Real determinant() const {
    return select(is_zero(tau), constant<Real>(1), constant<Real>(-1));
  }

 private:
  /// The first own row that is below the pivot for any member.
  SHOAL_FN int next() const { return (pivot.low + 1) / Team::size; }

  template <class X>
  SHOAL_FN T at_pivot(X const& x) const {
    T const own = at_row(v, pivot, x);
    return v.team().total(select(v.team().rank() == pivot % Team::size, own, T{}));
  }

  /// Sets v, given its entries below the pivot.
  template <class Below>
  SHOAL_FN void fill(Below const& entry) {
    each(top(), v.own_rows(), [&](int r) {
      int const below = v.team().row(r) - pivot;
      v(r, 0) = select(below > 0, entry(r), select(below < 0, T{}, constant<T>(1)));
    });
  }

  SHOAL_FN static auto is_real(T x) {
    if constexpr (is_complex<T>) {
      return x.im == 0;
    } else {
      return Real{} == 0;
    }
  }

  SHOAL_FN static T inverse_of(T x) {
    if constexpr (is_complex<T>) {
      return conj(x) * Traits<T>::reciprocal(squared_modulus(x));
    } else {
      return Traits<T>::reciprocal(x);
    }
  }
};

/// Overwrites the first `count` columns of `a` with those of H₀ H₁ …, where column k holds the
/// reflector whose pivot is k + Shift. `room` is a column of its height.
template <int Shift, class A, class Count, class Column>
SHOAL_FN void multiply_reflectors(A& matrix, Count count, Column& room) {
  using T = typename A::Value;
  compiled_once(matrix, [&](A& a) {
    each_step</*Reversed=*/true>(a, count, [&](Step j) {
      Reflector<Column> h(room, j);
      if (!j.is_below(Shift)) {
        h.recall(a, j.plus(-Shift));
        h.reflect_columns(a, j.plus(1), count, /*adjoint=*/false);
      }
      set_column(a, j, 0, [&](int r) {
        T const unit = select(a.team().row(r) - j == 0, constant<T>(1), T{});
        bool const is_reflected = !j.is_below(Shift) && h.is_needed() && r >= h.top();
        return is_reflected ? minus_product(unit, h.tau, room(r, 0)) : unit;
      });
    });
  });
}

}  // namespace shoal::core
