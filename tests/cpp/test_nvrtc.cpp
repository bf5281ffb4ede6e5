// Real kernels compile without a warning for old and new GPUs, and the tuned ones do not spill.
#include <gtest/gtest.h>

#include <set>

#include <shoal/error.hpp>

#include "batch/builtins.hpp"
#include "support/jobs.hpp"
#include "support/kernels.hpp"

namespace shoal::test {
namespace {

using detail::builtin_v;
using enum DType;
using enum Layout;

void expect_clean_compilation(detail::Job const& job, Target target) {
  SCOPED_TRACE(testing::Message() << "sm_" << target.architecture);
  cuda::Plan const plan = plan_for(job, target);
  cuda::Compiled const compiled =
      cuda::compile(kernel_source(plan), cuda::compile_options(target.architecture));
  EXPECT_EQ(compiled.log, "");
  EXPECT_NE(compiled.image.find(kernel_name(plan)), std::string::npos);
}

std::vector<Problem> spread() {
  return {
      {&builtin_v<op::Inv>, float32, 4, packed},
      {&builtin_v<op::Inv>, complex64, 9, batch_last},
      {&builtin_v<op::Inv>, complex128, 100, packed},
      {&builtin_v<op::Solve>, float64, 3, broadcast, shifted, 2},
      {&builtin_v<op::Solve>, complex128, 7, two_axes, packed, 100},
      {&builtin_v<op::Solve>, float32, 70, packed},
      {&builtin_v<op::Det>, complex128, 2, batch_last},
      {&builtin_v<op::Slogdet>, complex64, 3, padded},
      {&builtin_v<op::Slogdet>, float64, 11, column_major},
      {&builtin_v<op::LuFactor>, float64, 3, packed, packed, 1, 64},
      {&builtin_v<op::LuFactor>, float32, 3, packed, packed, 1, 30},
      {&builtin_v<op::LuSolve<0>>, float32, 10, broadcast, packed},
      {&builtin_v<op::LuSolve<1>>, float64, 200, packed},
      {&builtin_v<op::LuSolve<2>>, complex64, 3, packed, padded, 5},
      {&builtin_v<op::CheckPivots>, float32, 12, packed},
      {&builtin_v<op::Cholesky>, complex64, 12, packed},
      {&builtin_v<op::SolvePositive>, float64, 3, packed},
      {&builtin_v<op::ChoSolve>, complex128, 70, packed},
      {&builtin_v<op::SolveTriangular<true>>, float32, 8, ragged},
      {&builtin_v<op::SolveTriangular<false>>, float32, 10, column_major},
      {&builtin_v<op::QrR>, complex64, 3, packed, packed, 1, 9},
      {&builtin_v<op::Qr>, float64, 70, packed},
      {&builtin_v<op::CompleteQr>, float32, 2, packed, packed, 1, 70},
      {&builtin_v<op::Eigh>, complex128, 2, batch_last},
      {&builtin_v<op::Eigvalsh>, float32, 8, ragged},
      {&builtin_v<op::GeneralisedEigh>, float32, 2, packed},
      {&builtin_v<op::GeneralisedEigvalsh>, float64, 1, packed},
      {&builtin_v<op::Funmh>, float32, 2, pointers},
      {&builtin_v<op::Svdvals>, float32, 70, packed},
      {&builtin_v<op::Svd>, float32, 2, packed},
      {&builtin_v<op::FullSvd>, float32, 2, packed, packed, 1, 1},
      {&builtin_v<op::Polar>, float32, 2, packed, packed, 1, 1},
      {&builtin_v<op::ProperPolar>, float32, 1, packed},
      {&builtin_v<op::Lstsq>, float32, 2, broadcast, packed, 1, 40},
      {&builtin_v<op::Pinv>, complex64, 1, packed},
      {&builtin_v<op::Expm>, float64, 5, packed},
      {&builtin_v<op::Inv>, float32, 4, pointers},
      {&builtin_v<op::Solve>, float64, 16, ragged},
      product("Matmul", int8, 3, 5, 3, pointers, pointers),
      product("Matmul", float16, 33, 33, 33),
      product("Matmul", float32, 20, 7, 12, batch_last, batch_last),
      product("Matmul", float32, 6, 2000, 6),
      product("Matvec", float64, 32, 32, 1, ragged, ragged),
      product("Gemm<false>", uint8, 100, 100, 100),
      product("Gemm<true>", complex128, 20, 24, 28, column_major),
  };
}

using Compiles = testing::TestWithParam<Problem>;

TEST_P(Compiles, WithoutWarnings) {
  for (Target const target : targets) expect_clean_compilation(fake_job(GetParam()), target);
}

INSTANTIATE_TEST_SUITE_P(, Compiles, testing::ValuesIn(spread()),
                         testing::PrintToStringParamName());

/// Tuning decides much of this, so a new table may call for other sizes in the spread.
TEST(Spread, HasEveryOperationTypeRouteAndKindOfTeam) {
  std::set<detail::Operation const*> operations;
  std::set<DType> types;
  std::set<cuda::Route> routes;
  std::set<std::string> teams;
  for (Problem const& problem : spread()) {
    cuda::Plan const plan = plan_for(fake_job(problem), sm_90);
    operations.insert(problem.operation);
    types.insert(problem.dtype);
    for (cuda::Port const& port : plan.ports) routes.insert(port.route);
    int const size = plan.team_size;
    if (plan.tiling.by_panels || plan.tiling.on_tensor_cores) {
      teams.insert(plan.tiling.by_panels ? "panels" : "tensor cores");
    } else if (!plan.request.in_registers) {
      teams.insert(plan.request.global_workspaces ? "global memory" : "shared memory");
    } else if (size >= 32) {
      teams.insert(size == 32 ? "warp" : "block");
    } else {
      teams.insert(size == 1 ? "thread" : "tile");
    }
  }
  EXPECT_EQ(operations.size(), detail::factorisations.size() + detail::products.size());
  for (DType const dtype : floating_types) EXPECT_TRUE(types.contains(dtype));
  EXPECT_EQ(routes.size(), 5U);
  EXPECT_EQ(teams, (std::set<std::string>{"thread", "tile", "warp", "block", "shared memory",
                                          "global memory", "panels", "tensor cores"}));
}

TEST(Conversions, CompileWithoutWarnings) {
  constexpr std::pair<DType, DType> conversions[] = {
      {boolean, float64},      {int8, complex128},       {int16, int32},     {int32, float64},
      {int64, int32},          {uint8, uint8},           {uint16, float64},  {uint32, int32},
      {uint64, complex128},    {float32, complex64},     {float32, float64}, {float64, float64},
      {complex64, complex128}, {complex128, complex128}, {int8, float16},    {bfloat16, float32}};
  std::size_t turn = 0;
  for (auto const& [from, to] : conversions) {
    SCOPED_TRACE(testing::Message()
                 << detail::facts(from).name << " to " << detail::facts(to).name);
    expect_clean_compilation(fake_conversion(from, to), targets.at(turn++ % targets.size()));
  }
}

std::vector<Problem> tuned_sizes() {
  std::vector<Problem> problems;
  for (char const* const type : {"Inv", "Solve", "Det", "LuFactor", "Cholesky"}) {
    for (DType const dtype : {float32, float64}) {
      for (int const size : {3, 4, 8, 13, 16, 24, 32}) {
        problems.push_back({&detail::builtin(type), dtype, size});
      }
    }
  }
  for (char const* const type : {"Qr", "Eigh", "Svd"}) {
    problems.push_back({&detail::builtin(type), float64, 3});
    problems.push_back({&detail::builtin(type), float32, 13});
  }
  for (DType const dtype : {float32, float64, complex64, int8}) {
    for (int const size : {4, 13, 32, 63}) {
      problems.push_back(product("Matmul", dtype, size, size, size));
    }
  }
  return problems;
}

using TunedKernel = testing::TestWithParam<Problem>;

TEST_P(TunedKernel, StaysInRegisters) {
  EXPECT_TRUE(stays_in_registers(fake_job(GetParam()), sm_90));
}

INSTANTIATE_TEST_SUITE_P(, TunedKernel, testing::ValuesIn(tuned_sizes()),
                         testing::PrintToStringParamName());

/// A second copy of an instruction would be in a branch that only some of a warp's lanes take.
TEST(TensorCores, AreCalledOnceForEachPatchAndStep) {
  for (auto const& [dtype, size, per_step, calls] : {std::tuple{float32, 37, 8, 1},
                                                     {complex128, 33, 8, 4},
                                                     {float64, 22, 8, 1},
                                                     {int8, 49, 32, 1},
                                                     {int8, 20, 32, 1},
                                                     {float16, 41, 16, 1}}) {
    cuda::Plan const plan = plan_for(fake_job(product("Matmul", dtype, size, size, size)), sm_90);
    std::vector<std::string> options = cuda::compile_options(90);
    options[0] = "-arch=compute_90";
    EXPECT_EQ(occurrences(cuda::compile(kernel_source(plan), options).image, "mma.sync"),
              plan.tiling.rows * plan.tiling.cols * core::ceil_div(size, per_step) * calls)
        << detail::facts(dtype).name << " at " << size;
  }
}

/// A team that asks for workspace which its plan lacks would stop the kernel.
TEST(LongResults, AreStreamedThroughRegisters) {
  for (auto const* const operation : {&builtin_v<op::FullSvd>, &builtin_v<op::Polar>}) {
    cuda::Plan const plan =
        plan_for(fake_job({operation, float32, 70, packed, packed, 1, 2}), sm_90);
    ASSERT_TRUE(plan.request.in_registers);
    std::vector<std::string> options = cuda::compile_options(90);
    options[0] = "-arch=compute_90";
    EXPECT_EQ(occurrences(cuda::compile(kernel_source(plan), options).image, "trap;"), 0);
  }
}

TEST(Nvrtc, AnErrorCarriesTheLog) {
  try {
    cuda::compile("__global__ void f() { no_such_name(); }", cuda::compile_options(90));
    FAIL() << "nothing was thrown";
  } catch (CudaError const& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "no_such_name", error.what());
  }
}

TEST(Nvrtc, AGpuThatIsTooNewGetsPtxAndOneTooOldGetsAnError) {
  std::string const source = "__global__ void f() {}";
  EXPECT_TRUE(cuda::compile(source, cuda::compile_options(90)).image.starts_with("\177ELF"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ".target sm_",
                      cuda::compile(source, cuda::compile_options(990)).image);
  EXPECT_THROW(cuda::compile_options(30), CudaError);
}

}  // namespace
}  // namespace shoal::test
