// Which operation, on which view of its matrix, does a call that names a triangle.
#pragma once

#include "batch/variant.hpp"

namespace shoal::detail {

inline Variant with_matrix(Operation const& operation, bool transposed, bool conjugate,
                           bool unit_diagonal = false) {
  op::TriangularSystem system{};
  system.conjugate = conjugate;
  system.unit_diagonal = unit_diagonal;
  return make_variant(operation, transposed ? 1 : 0, system);
}

/// The transpose of a Hermitian matrix is its conjugate, whose factor L is Uᵀ.
inline Variant cholesky_variant(bool lower) {
  return {&builtin_v<op::Cholesky>, {.transposed = lower ? 0U : 0b11U}};
}

inline Variant cho_solve_variant(bool lower) {
  return with_matrix(builtin_v<op::ChoSolve>, !lower, !lower);
}

inline Variant solve_positive_variant(bool lower) {
  return with_matrix(builtin_v<op::SolvePositive>, !lower, !lower);
}

/// `trans` is 1 for the transpose, and 2 for the conjugate transpose.
inline Variant solve_triangular_variant(bool lower, int trans, bool unit_diagonal) {
  return with_matrix(lower == (trans == 0) ? builtin_v<op::SolveTriangular<true>>
                                           : builtin_v<op::SolveTriangular<false>>,
                     trans != 0, trans == 2, unit_diagonal);
}

}  // namespace shoal::detail
