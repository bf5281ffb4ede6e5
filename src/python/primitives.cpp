// A name's operands are the same whatever its options, as its rule and its operator require.
#include "python/primitives.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "batch/decompositions.hpp"
#include "batch/triangular.hpp"

namespace shoal::python {
namespace {

using namespace detail;
using namespace nanobind::literals;

template <class Op>
Variant plain() {
  return {&builtin_v<Op>, {}};
}

template <class Usual, class Other>
Variant either(bool other) {
  return other ? plain<Other>() : plain<Usual>();
}

template <class Op>
Variant hermitian(bool lower) {
  return hermitian_variant(builtin_v<Op>, lower);
}

/// It inverts the transpose and transposes that, which changes only the choice of pivots.
Variant inv_by_columns() { return {&builtin_v<op::Inv>, {.transposed = 0b11U}}; }

Variant solve(bool transposed) {
  return {&builtin_v<op::Solve>, {.transposed = transposed ? 1U : 0U}};
}

Variant lu_solve(int trans) { return {&builtin(text("LuSolve<", trans, ">")), {}}; }

Variant funmh(std::string_view function, bool lower) {
  constexpr std::array<std::string_view, 4> names{"sqrt", "invsqrt", "log",
                                                  "exp"};  // as `Function`
  return funmh_variant(static_cast<Function>(std::ranges::find(names, function) - names.begin()),
                       lower);
}

}  // namespace

void bind_primitives(nanobind::module_& module) {
  module.def("inv_variant", plain<op::Inv>);
  module.def("inv_by_columns_variant", inv_by_columns);
  module.def("solve_variant", solve);
  module.def("det_variant", plain<op::Det>);
  module.def("slogdet_variant", plain<op::Slogdet>);
  module.def("lu_factor_variant", plain<op::LuFactor>);
  module.def("lu_solve_variant", lu_solve);

  module.def("cholesky_variant", cholesky_variant);
  module.def("cho_solve_variant", cho_solve_variant);
  module.def("solve_positive_variant", solve_positive_variant);
  module.def("solve_triangular_variant", solve_triangular_variant);

  module.def("qr_variant", either<op::Qr, op::CompleteQr>);
  module.def("qr_r_variant", plain<op::QrR>);
  module.def("lstsq_variant", lstsq_variant, "cutoff"_a.none());
  module.def("pinv_variant", pinv_variant, "cutoff"_a.none());

  module.def("eigh_variant", hermitian<op::Eigh>);
  module.def("eigvalsh_variant", hermitian<op::Eigvalsh>);
  module.def("generalised_eigh_variant", hermitian<op::GeneralisedEigh>);
  module.def("generalised_eigvalsh_variant", hermitian<op::GeneralisedEigvalsh>);
  module.def("svd_variant", either<op::Svd, op::FullSvd>);
  module.def("svdvals_variant", plain<op::Svdvals>);

  module.def("polar_variant", polar_variant);
  module.def("funmh_variant", funmh);
  module.def("expm_variant", plain<op::Expm>);
}

}  // namespace shoal::python
