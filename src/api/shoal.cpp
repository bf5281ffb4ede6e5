// The C++ interface.
#include <algorithm>
#include <initializer_list>
#include <optional>

#include <shoal/shoal.hpp>

#include "api/execute.hpp"
#include "api/pointers.hpp"
#include "batch/builtins.hpp"
#include "batch/decompositions.hpp"
#include "batch/triangular.hpp"

namespace shoal {
namespace {

using namespace detail;

void run(Operation const& operation, std::initializer_list<Batch const*> batches,
         Options const& options, CallOptions const& call_options = {}) {
  Signature const& signature = operation.signature;
  Placement placement(operation.name);
  Viewed viewed[max_operands + 1];
  SmallVector<Array const*, max_operands> arrays;
  for (Batch const* const batch : batches) {
    int const i = arrays.size();
    OperandSpec const& spec = signature.operands[i];
    // An operand that is updated is listed twice, and must be seen to be one array.
    bool const is_repeat =
        i > 0 && batch == batches.begin()[i - 1] && spec.name == signature.operands[i - 1].name;
    viewed[i] = is_repeat ? viewed[i - 1] : view_batch(*batch, operation.name, spec, options);
    arrays.push_back(&viewed[i].array);
    if (viewed[i].home || has_entries(viewed[i].array)) placement.add(spec.name, viewed[i].home);
  }

  Call call(operation, std::span(arrays.begin(), signature.inputs), {}, call_options);
  for (int i = 0; i < signature.outputs(); ++i) call.set_output(i, *arrays[signature.inputs + i]);
  if (options.info != nullptr && call.batch_shape()[0] > 0) {
    Viewed& info = viewed[max_operands];
    info = view_batch(batch(options.info, call.batch_shape()[0]), operation.name, {.name = "info"});
    placement.add("info", info.home);
    call.set_info(info.array);
  }

  std::optional<cuda::ContextScope> scope;
  if (auto const& home = placement.home()) scope.emplace(*home);
  execute(call, {scope ? &*scope : nullptr, options.stream}, options.check ? ~0 : 0);
}

void run(Variant const& variant, std::initializer_list<Batch const*> batches,
         Options const& options) {
  run(*variant.operation, batches, options, variant.options);
}

void check_transpose(char const* function, Transpose op) {
  if (op > Transpose::conjugate_transpose) {
    throw std::invalid_argument(
        text("shoal.", function, ": op is not a value of shoal::Transpose"));
  }
}

}  // namespace

void inv(Batch const& a, Batch const& out, Options const& options) {
  run(builtin_v<op::Inv>, {&a, &out}, options);
}

void solve(Batch const& a, Batch const& b, Batch const& out, Options const& options) {
  run(builtin_v<op::Solve>, {&a, &b, &out}, options);
}

void det(Batch const& a, Batch const& out, Options const& options) {
  run(builtin_v<op::Det>, {&a, &out}, options);
}

void slogdet(Batch const& a, Batch const& sign, Batch const& logabsdet, Options const& options) {
  run(builtin_v<op::Slogdet>, {&a, &sign, &logabsdet}, options);
}

void lu_factor(Batch const& a, Batch const& lu, Batch const& piv, Options const& options) {
  run(builtin_v<op::LuFactor>, {&a, &lu, &piv}, options);
}

void lu_solve(Batch const& lu, Batch const& piv, Batch const& b, Batch const& out, Transpose op,
              Options const& options) {
  constexpr std::array operations{&builtin_v<op::LuSolve<0>>, &builtin_v<op::LuSolve<1>>,
                                  &builtin_v<op::LuSolve<2>>};
  check_transpose("lu_solve", op);
  run(*operations[static_cast<int>(op)], {&lu, &piv, &b, &out}, options);
}

void cholesky(Batch const& a, Batch const& out, Uplo part, Options const& options) {
  run(cholesky_variant(part == Uplo::lower), {&a, &out}, options);
}

void cho_solve(Batch const& c, Batch const& b, Batch const& out, Uplo part,
               Options const& options) {
  run(cho_solve_variant(part == Uplo::lower), {&c, &b, &out}, options);
}

void solve_positive(Batch const& a, Batch const& b, Batch const& out, Uplo part,
                    Options const& options) {
  run(solve_positive_variant(part == Uplo::lower), {&a, &b, &out}, options);
}

void solve_triangular(Batch const& a, Batch const& b, Batch const& out, Uplo part, Transpose op,
                      Diagonal diagonal, Options const& options) {
  check_transpose("solve_triangular", op);
  run(solve_triangular_variant(part == Uplo::lower, static_cast<int>(op),
                               diagonal == Diagonal::unit),
      {&a, &b, &out}, options);
}

void qr(Batch const& a, Batch const& q, Batch const& r, Basis basis, Options const& options) {
  run(basis == Basis::complete ? builtin_v<op::CompleteQr> : builtin_v<op::Qr>, {&a, &q, &r},
      options);
}

void qr_r(Batch const& a, Batch const& r, Options const& options) {
  run(builtin_v<op::QrR>, {&a, &r}, options);
}

void eigh(Batch const& a, Batch const& w, Batch const& v, Uplo part, Options const& options) {
  run(eigh_variant(/*vectors=*/true, /*generalised=*/false, part == Uplo::lower), {&a, &w, &v},
      options);
}

void eigvalsh(Batch const& a, Batch const& w, Uplo part, Options const& options) {
  run(eigh_variant(/*vectors=*/false, /*generalised=*/false, part == Uplo::lower), {&a, &w},
      options);
}

void eigh(Batch const& a, Batch const& b, Batch const& w, Batch const& v, Uplo part,
          Options const& options) {
  run(eigh_variant(/*vectors=*/true, /*generalised=*/true, part == Uplo::lower), {&a, &b, &w, &v},
      options);
}

void eigvalsh(Batch const& a, Batch const& b, Batch const& w, Uplo part, Options const& options) {
  run(eigh_variant(/*vectors=*/false, /*generalised=*/true, part == Uplo::lower), {&a, &b, &w},
      options);
}

void svd(Batch const& a, Batch const& u, Batch const& s, Batch const& vh, Basis basis,
         Options const& options) {
  run(basis == Basis::complete ? builtin_v<op::FullSvd> : builtin_v<op::Svd>, {&a, &u, &s, &vh},
      options);
}

void svdvals(Batch const& a, Batch const& s, Options const& options) {
  run(builtin_v<op::Svdvals>, {&a, &s}, options);
}

void lstsq(Batch const& a, Batch const& b, Batch const& x, Batch const& residuals,
           Batch const& rank, Batch const& s, std::optional<double> cutoff,
           Options const& options) {
  run(lstsq_variant(cutoff), {&a, &b, &x, &residuals, &rank, &s}, options);
}

void pinv(Batch const& a, Batch const& out, std::optional<double> cutoff, Options const& options) {
  run(pinv_variant(cutoff), {&a, &out}, options);
}

void polar(Batch const& a, Batch const& u, Batch const& p, Side side, Options const& options) {
  run(polar_variant(side == Side::left, /*proper=*/false), {&a, &u, &p}, options);
}

void proper_polar(Batch const& a, Batch const& u, Batch const& p, Side side,
                  Options const& options) {
  run(polar_variant(side == Side::left, /*proper=*/true), {&a, &u, &p}, options);
}

void funmh(Batch const& a, Batch const& out, Function function, Uplo part, Options const& options) {
  run(funmh_variant(function, part == Uplo::lower), {&a, &out}, options);
}

void expm(Batch const& a, Batch const& out, Options const& options) {
  run(builtin_v<op::Expm>, {&a, &out}, options);
}

void matmul(Batch const& a, Batch const& b, Batch const& out, Options const& options) {
  run(builtin_v<op::Matmul>, {&a, &b, &out}, options);
}

void matvec(Batch const& a, Batch const& x, Batch const& out, Options const& options) {
  run(builtin_v<op::Matvec>, {&a, &x, &out}, options);
}

void gemm(Batch const& a, Batch const& b, Batch const& c, std::complex<double> alpha,
          std::complex<double> beta, Options const& options) {
  gemm(Transpose::none, Transpose::none, alpha, a, b, beta, c, options);
}

void gemm(Transpose op_a, Transpose op_b, std::complex<double> alpha, Batch const& a,
          Batch const& b, std::complex<double> beta, Batch const& c, Options const& options) {
  check_transpose("gemm", std::max(op_a, op_b));
  GemmOptions const gemm{alpha, beta, {static_cast<int>(op_a), static_cast<int>(op_b)}};
  Operation const& operation = gemm_operation(gemm);
  if (operation.signature.inputs == 3) {
    return run(operation, {&a, &b, &c, &c}, options, {.gemm = &gemm});
  }
  run(operation, {&a, &b, &c}, options, {.gemm = &gemm});
}

}  // namespace shoal
