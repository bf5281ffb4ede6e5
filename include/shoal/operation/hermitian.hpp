// Batched Hermitian eigenproblems, and functions of Hermitian matrices. They read the lower
// triangle. A call that names the upper one gives them a transposed view, to be conjugated.
#pragma once

#include <shoal/algorithm/elementary.hpp>
#include <shoal/algorithm/generalised.hpp>
#include <shoal/algorithm/spectral.hpp>
#include <shoal/operation/choices.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct HermitianProblem : Defaults {
  static constexpr int failures = core::singular | core::not_finite | core::not_converged;
  static constexpr char const* breakdown = "not positive definite";
  static constexpr Needs needs{1, 0, /*columns=*/8, /*column_blocks=*/0, Reach::columns};
  static constexpr int cpu_unrolled_up_to = 4;

  bool conjugate;
  Function function;

 protected:
  template <class Team, class A>
  SHOAL_FN auto load_matrix(Team team, A const& a) const {
    auto held = load(team, a);
    core::conjugate(held, conjugate);
    make_hermitian(held);
    return held;
  }
};

/// Writes the values in ascending order, and the vectors if there is a view for them.
template <class AnyBand, class Exponent, class A, class W, class... V>
SHOAL_FN void write_eigenpairs(AnyBand& band, Exponent exponent, A& vectors, W w, V... v) {
  if constexpr (sizeof...(V) == 0) {
    core::sort_values</*Descending=*/false>(band);
  } else {
    auto const order = core::sort_values</*Descending=*/false>(band, vectors);
    (v.write(vectors, core::Natural{}, order), ...);
  }
  w.write(band.values(exponent));
}

struct Eigh : HermitianProblem {
  static constexpr char const* name = "eigh";
  static constexpr char const* type = "Eigh";
  static constexpr char const* signature = "(n,n) a -> real (n) w, (n,n) v";

  template <class Team, class A, class W, class... V>
  SHOAL_FN auto run(Team team, A a, W w, V... v) const {
    core::Status<typename A::Value> status;
    auto held = load_matrix(team, a);
    auto const exponent = normalise(held, status);
    core::Band band(held);
    core::find_eigenvalues<sizeof...(V) != 0>(held, band, status);
    if constexpr (sizeof...(V) != 0) apply_sign_rule(held);
    write_eigenpairs(band, exponent, held, w, v...);
    return status.code();
  }
};

struct Eigvalsh : Eigh {
  static constexpr char const* name = "eigvalsh";
  static constexpr char const* type = "Eigvalsh";
  static constexpr char const* signature = "(n,n) a -> real (n) w";
  static constexpr char const* tuned_as = "eigh";
};

struct GeneralisedEigh : HermitianProblem {
  static constexpr char const* name = "eigh";
  static constexpr char const* type = "GeneralisedEigh";
  static constexpr char const* signature = "(n,n) a, (n,n) b -> real (n) w, (n,n) v";
  static constexpr char const* tuned_as = "generalised_eigh";
  static constexpr char const* breakdown = "paired with a b that is not positive definite";
  static constexpr Needs needs{/*held=*/2, 0, /*columns=*/13, /*column_blocks=*/0, Reach::columns};
  static constexpr int cpu_unrolled_up_to = 0;

  template <class Team, class A, class B, class W, class... V>
  SHOAL_FN auto run(Team team, A a, B b, W w, V... v) const {
    core::Status<typename A::Value> status;
    auto held = load_matrix(team, a);
    auto metric = load_matrix(team, b);
    core::Band band(held);
    auto const exponent =
        core::find_generalised_eigenvalues<sizeof...(V) != 0>(held, metric, band, status);
    write_eigenpairs(band, exponent, held, w, v...);
    return status.code();
  }
};

struct GeneralisedEigvalsh : GeneralisedEigh {
  static constexpr char const* name = "eigvalsh";
  static constexpr char const* type = "GeneralisedEigvalsh";
  static constexpr char const* signature = "(n,n) a, (n,n) b -> real (n) w";
};

/// An eigenvalue outside the function's domain gives the status 1. For the square root, one that
/// is negative only by rounding counts as zero.
struct Funmh : HermitianProblem {
  static constexpr char const* name = "funmh";
  static constexpr char const* type = "Funmh";
  static constexpr char const* signature = "(n,n) a -> (n,n) out";
  static constexpr Needs needs{/*held=*/2, 0, /*columns=*/8, /*column_blocks=*/0, Reach::columns};
  static constexpr int cpu_unrolled_up_to = 3;

  template <class Team, class A, class Out>
  SHOAL_FN auto run(Team team, A a, Out out) const {
    using T = typename A::Value;
    using Real = core::RealOf<T>;
    core::Status<T> status;
    auto vectors = load_matrix(team, a);
    auto const exponent = normalise(vectors, status);
    core::Band band(vectors);
    core::find_eigenvalues<true>(vectors, band, status);

    if (function != Function::exp) {
      double const slack = function == Function::sqrt ? 4 * a.rows * core::epsilon<T> : 0;
      Real const lowest = band.largest() * core::constant<Real>(-slack);
      band.each_row(0, a.rows, [&](int k) {
        Real const value = band[k].diagonal;
        status.fail_if(slack > 0 ? value < lowest : value <= lowest, 1);
      });
    }
    set_weights(band, [&](int /*k*/, Real value) { return apply(value, exponent); });
    auto result = core::make_matrix<T>(team, a.rows, a.cols);
    compose(result, vectors, band, vectors);
    make_hermitian(result);
    out.write(result);
    return status.code();
  }

 private:
  /// The function of value * 2^exponent, which may itself be out of range.
  template <class Real, class Index>
  SHOAL_FN Real apply(Real value, Index exponent) const {
    using core::times_power_of_two;
    if (function == Function::exp) return core::exponential(times_power_of_two(value, exponent));
    if (function == Function::log) {
      core::Split<Real> const parts(value);
      return core::logarithm(parts.fraction, exponent + parts.exponent);
    }
    Real const evened = times_power_of_two(core::Traits<Real>::max(value, Real{}), exponent & 1);
    Real const root = times_power_of_two(core::Traits<Real>::sqrt(evened), exponent >> 1);
    return function == Function::sqrt ? root : 1 / root;
  }
};

SHOAL_FN Funmh funmh(Function function) {
  Funmh operation{};
  operation.function = function;
  return operation;
}

}  // namespace shoal::op
