// Which operation, on which views and with which parameters, does a call of a decomposition.
#pragma once

#include <cmath>
#include <optional>

#include "batch/variant.hpp"

namespace shoal::detail {

/// The upper triangle of a Hermitian matrix is the lower one of its conjugate's transpose.
inline Variant hermitian_variant(Operation const& operation, bool lower, Function function = {}) {
  op::HermitianProblem problem{};
  problem.conjugate = !lower;
  problem.function = function;
  return make_variant(operation, lower ? 0 : (1U << operation.signature.inputs) - 1, problem);
}

inline Variant eigh_variant(bool vectors, bool generalised, bool lower) {
  if (generalised) {
    return hermitian_variant(
        vectors ? builtin_v<op::GeneralisedEigh> : builtin_v<op::GeneralisedEigvalsh>, lower);
  }
  return hermitian_variant(vectors ? builtin_v<op::Eigh> : builtin_v<op::Eigvalsh>, lower);
}

inline Variant funmh_variant(Function function, bool lower) {
  return hermitian_variant(builtin_v<op::Funmh>, lower, function);
}

/// a = p u is aᵀ = uᵀ pᵀ.
inline Variant polar_variant(bool left, bool proper) {
  return make_variant(proper ? builtin_v<op::ProperPolar> : builtin_v<op::Polar>, left ? 0b111 : 0,
                      op::polar(proper));
}

/// As in LAPACK, a negative cutoff stands for the precision's epsilon.
inline Variant cutoff_variant(Operation const& operation, std::optional<double> cutoff) {
  if (cutoff && std::isnan(*cutoff)) {
    throw std::invalid_argument(text("shoal.", operation.name, ": the cutoff is NaN"));
  }
  return make_variant(operation, 0,
                      op::with_cutoff<op::RankProblem>(cutoff.value_or(0), cutoff.has_value()));
}

inline Variant lstsq_variant(std::optional<double> cutoff) {
  return cutoff_variant(builtin_v<op::Lstsq>, cutoff);
}

inline Variant pinv_variant(std::optional<double> cutoff) {
  return cutoff_variant(builtin_v<op::Pinv>, cutoff);
}

}  // namespace shoal::detail
