#include "python/products.hpp"

#include <nanobind/stl/complex.h>

#include <map>

#include <shoal/error.hpp>

#include "batch/variant.hpp"
#include "python/call.hpp"
#include "python/numpy.hpp"

namespace shoal::python {
namespace {

using namespace detail;

Factor import_factor(nb::handle number, char const* name) {
  if (PyFloat_Check(number.ptr())) return std::complex(PyFloat_AS_DOUBLE(number.ptr()));
  std::int64_t integer = 0;
  if (PyIndex_Check(number.ptr()) != 0 && nb::try_cast(number, integer)) return integer;
  if (nb::bool_(nb::getattr(number, "requires_grad", nb::none()))) {
    throw TypeError(text("shoal.gemm: ", name, " requires gradients, but must be a plain number"));
  }
  std::complex<double> z;
  if (!nb::try_cast(number, z)) {
    throw TypeError(
        text("shoal.gemm: ", name, " must be one number, but is ", nb::inst_name(number).c_str()));
  }
  return z;
}

template <class Op>
Variant with_result_type(nb::handle dtype) {
  Variant variant{&builtin_v<Op>, {}};
  if (dtype.is_none()) return variant;
  variant.options.dtype =
      from_numpy_dtype(nb::module_::import_("shoal._libraries").attr("numpy_dtype")(dtype));
  if (!variant.options.dtype) {
    throw TypeError(
        text("shoal.", Op::name, ": nothing can be computed in ", nb::str(dtype).c_str()));
  }
  return variant;
}

/// ±op(a) op(b), where op may be the conjugate transpose. Derivatives are made of these.
Variant product_variant(bool adjoint_a, bool adjoint_b, bool negated) {
  static std::map<std::array<bool, 3>, GemmOptions> kept;  // since variants point to them
  GemmOptions const options{negated ? -1 : 1, 0, {adjoint_a ? 2 : 0, adjoint_b ? 2 : 0}};
  auto const place = kept.try_emplace({adjoint_a, adjoint_b, negated}, options).first;
  return {&gemm_operation(options), {.gemm = &place->second}};
}

nb::object gemm(nb::handle a, nb::handle b, nb::handle c, nb::handle alpha, nb::handle beta,
                int trans_a, int trans_b, nb::handle axes, nb::handle stream) {
  GemmOptions const options{
      import_factor(alpha, "alpha"), import_factor(beta, "beta"), {trans_a, trans_b}};
  Operation const& operation = gemm_operation(options);
  nb::tuple const inputs =
      operation.signature.inputs == 3 ? nb::make_tuple(a, b, c) : nb::make_tuple(a, b);
  return try_call(operation, inputs, {nb::make_tuple(c), nb::none(), axes, stream}, 0,
                  {.gemm = &options});
}

}  // namespace

void bind_products(nb::module_& module) {
  using namespace nb::literals;
  module.def("matmul_variant", with_result_type<op::Matmul>, "dtype"_a.none());
  module.def("matvec_variant", with_result_type<op::Matvec>, "dtype"_a.none());
  module.def("product_variant", product_variant);
  module.def("gemm", gemm, "a"_a.none(), "b"_a.none(), "c"_a, "alpha"_a.none(), "beta"_a.none(),
             "trans_a"_a, "trans_b"_a, "axes"_a.none(), "stream"_a.none());
}

}  // namespace shoal::python
