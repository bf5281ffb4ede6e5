// Launch plans keep the promises that the GPU driver relies on, for every size and layout.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>

#include "batch/builtins.hpp"
#include "batch/text.hpp"
#include "cuda/banks.hpp"
#include "support/jobs.hpp"
#include "support/kernels.hpp"

namespace shoal::test {
namespace {

using cuda::Plan;
using cuda::Port;
using cuda::Route;
using detail::builtin_v;

/// The passes in which shared memory gives a warp 16 bytes per thread, if no bank is asked twice.
constexpr int fewest_passes = 4;

void expect_sound_block(Plan const& plan, detail::Operand const& first, Target target) {
  cuda::Request const& request = plan.request;
  int const team_size = plan.team_size;
  ASSERT_TRUE(plan.threads % 32 == 0 && plan.threads <= 1024) << plan.threads;
  ASSERT_TRUE(team_size <= 32 ? 32 % team_size == 0 : plan.threads == team_size);
  EXPECT_TRUE(plan.matrices > 0 && plan.matrices % (plan.threads / team_size / plan.sharers) == 0);
  EXPECT_TRUE(plan.look_ahead == 0 || request.rank == 1) << "prefetches follow one stride";

  auto const workspace = workspace_size(request, first.rows, first.cols);
  core::Offset used = cuda::static_shared_bytes + plan.shared_bytes;
  if (request.in_registers) {
    EXPECT_GE(plan.workspace_bytes, workspace.bytes);
    EXPECT_TRUE(plan.workspace_bytes % 16 == 0 && plan.row_bytes % 16 == 0);
  } else {
    EXPECT_EQ(plan.matrices, plan.threads / team_size / plan.sharers) << "a team has one workspace";
    if (!request.global_workspaces) used += plan.matrices * workspace.bytes;
  }
  EXPECT_LE(used, target.shared_bytes);
}

void expect_sound_staging(Port const& port, Plan const& plan, detail::Operand const& operand) {
  int const size = detail::size_of(port.dtype);
  int const line_bytes = port.line_length * size;
  ASSERT_EQ(port.lines * port.line_length, operand.rows * operand.cols);
  EXPECT_TRUE(port.line_pitch >= line_bytes && port.line_pitch % size == 0);
  if (port.route == Route::broadcast) {
    EXPECT_TRUE(port.slots == 1 && port.matrix_pitch == 0 && !port.is_output);
    return;
  }
  EXPECT_EQ(port.slots, plan.matrices);
  EXPECT_TRUE(port.matrix_pitch >= port.lines * port.line_pitch && port.matrix_pitch % size == 0);
  EXPECT_TRUE(port.route != Route::by_entry || plan.threads % port.slots == 0);
  if (port.is_shifted) {
    EXPECT_TRUE(port.line_pitch == line_bytes && port.matrix_pitch % port.piece == 0);
    EXPECT_GE(port.matrix_pitch, port.matrix_bytes() + port.piece - size);
    EXPECT_TRUE(size >= 4 || line_bytes % 4 != 0) << "tensor cores would read misaligned words";
    return;
  }
  if (port.line_pitch % 4 == 0) {
    EXPECT_EQ(port.matrix_pitch % 4, 0);
  }
  if (port.route == Route::by_matrix) {
    EXPECT_EQ((line_bytes | port.line_pitch | port.matrix_pitch) % port.piece, 0);
  }
  if (port.route != Route::packed) return;

  // Every piece is aligned in both memories, and none has padding inside it.
  auto const whole = [&](auto bytes) { return bytes % port.piece == 0; };
  int const matrix_bytes = port.lines * line_bytes;
  ASSERT_TRUE(port.piece % size == 0 && 16 % port.piece == 0) << port.piece;
  EXPECT_TRUE(whole(reinterpret_cast<std::uintptr_t>(operand.data)));
  EXPECT_TRUE(whole(plan.matrices * matrix_bytes));
  EXPECT_TRUE(port.line_pitch == line_bytes || (whole(line_bytes) && whole(port.line_pitch)));
  EXPECT_TRUE(port.matrix_pitch == matrix_bytes ||
              (whole(matrix_bytes) && whole(port.matrix_pitch)));
}

struct Region {
  int start;
  int bytes;
  Port const* matrices_of = nullptr;
};

/// Whether the later region is an output whose entries lie on those of the earlier, an input.
bool are_twins(Region const& earlier, Region const& later) {
  auto const layout = [](Port const* port) {
    return std::tuple(port->start, port->dtype, port->rows, port->cols, port->lines_are_rows,
                      port->line_pitch, port->matrix_pitch, port->slots);
  };
  Port const* const input = earlier.matrices_of;
  Port const* const output = later.matrices_of;
  return input != nullptr && output != nullptr && !input->is_output && output->is_output &&
         layout(input) == layout(output);
}

void expect_disjoint_regions(Plan const& plan) {
  int const teams = plan.threads / plan.team_size;
  std::vector<Region> regions{{plan.workspaces, teams * plan.workspace_bytes}};
  for (Port const& port : plan.ports) {
    if (port.route == Route::direct) continue;
    int const bytes = (port.slots - 1) * port.matrix_pitch + port.lines * port.line_pitch;
    regions.push_back({port.start, bytes, &port});
    if (port.route == Route::by_matrix) regions.push_back({port.table, port.slots * 8});
  }
  for (std::size_t i = 0; i < regions.size(); ++i) {
    Region const& a = regions[i];
    EXPECT_TRUE(a.start >= 0 && a.start % 16 == 0 && a.start + a.bytes <= plan.shared_bytes);
    for (std::size_t j = i + 1; j < regions.size(); ++j) {
      Region const& b = regions[j];
      bool const follows_its_operands = plan.request.operation->is_product() &&
                                        plan.matrices == 1 && plan.ports.size() == 3 &&
                                        a.matrices_of != nullptr && b.matrices_of == &plan.ports[2];
      EXPECT_TRUE(a.start + a.bytes <= b.start || b.start + b.bytes <= a.start || are_twins(a, b) ||
                  follows_its_operands)
          << "regions " << i << " and " << j;
    }
  }
}

Route route_for(Layout layout, int team_size) {
  switch (layout) {
    case Layout::packed:
    case Layout::shifted:
    case Layout::column_major: return Route::packed;
    case Layout::batch_last: return team_size == 1 ? Route::direct : Route::by_entry;
    case Layout::broadcast: return Route::broadcast;
    default: return Route::by_matrix;
  }
}

void expect_sound_plan(Problem const& problem) {
  detail::Job const job = fake_job(problem);
  for (Target const target : targets) {
    SCOPED_TRACE(testing::Message() << problem << " in " << target.shared_bytes << " bytes");
    Plan const plan = plan_for(job, target);
    expect_sound_block(plan, job.operands[0], target);
    expect_disjoint_regions(plan);
    for (int i = 0; i < job.operand_count; ++i) {
      if (plan.ports[i].route != Route::direct) {
        expect_sound_staging(plan.ports[i], plan, job.operands[i]);
      }
    }

    Port const& first = plan.ports[0];
    int const team_size = plan.team_size;
    if (!plan.request.in_registers) {
      EXPECT_EQ(first.route, Route::direct);
    } else if (problem.operation->is_product()) {
      cuda::Tiling const& tiling = plan.tiling;
      EXPECT_TRUE(tiling.tile_rows() >= problem.rows &&
                  tiling.tile_cols() >= problem.right_hand_sides)
          << "a staged product must be one tile";
      EXPECT_TRUE(problem.rows % tiling.row_run == 0 &&
                  problem.right_hand_sides % tiling.col_run == 0);
    } else if (first.rows > 1 && first.cols > 1) {
      EXPECT_EQ(first.route, route_for(problem.first, team_size));
      EXPECT_EQ(first.lines_are_rows, problem.first != Layout::column_major);
      // A decomposition that is far from the speed of a copy does not notice its loads' conflicts.
      bool const is_busy = (problem.operation->failures & core::not_converged) != 0 ||
                           (problem.operation->needs.reach != op::Reach::rows && problem.size > 12);
      if (problem.first == Layout::packed && !is_busy) {
        EXPECT_LE(bank_passes(first, access_to(plan, 0)), 2 * fewest_passes);
      }
    }
  }
}

/// The parameter is a row of the operation table.
class Plans : public testing::TestWithParam<int> {
 protected:
  static void expect_sound_plans(std::vector<int> const& sizes, Layout first, Layout others,
                                 int right_hand_sides = 1) {
    detail::Operation const& operation = detail::factorisations.at(GetParam());
    for (DType const dtype : floating_types) {
      if (operation.signature.operands[0].role == detail::Role::real && detail::is_complex(dtype)) {
        continue;
      }
      for (int const size : sizes) {
        if (HasFailure()) return;
        expect_sound_plan({&operation, dtype, size, first, others, right_hand_sides});
      }
    }
  }

  static constexpr std::array layouts{Layout::packed,   Layout::shifted,    Layout::column_major,
                                      Layout::padded,   Layout::batch_last, Layout::broadcast,
                                      Layout::two_axes, Layout::pointers,   Layout::ragged};
};

TEST_P(Plans, AreSoundForEverySizeAndLayout) {
  std::vector<int> sizes{65, 100, 128, 200, 256};
  for (int size = 1; size <= 64; ++size) sizes.push_back(size);
  for (Layout const layout : layouts) expect_sound_plans(sizes, layout, layout);
}

TEST_P(Plans, AreSoundWhenLayoutsDifferAndThereAreManyRightHandSides) {
  for (Layout const layout : layouts) {
    expect_sound_plans({1, 2, 12, 33}, Layout::packed, layout, 3);
    expect_sound_plans({2, 8, 64}, layout, Layout::packed, 64);
  }
  expect_sound_plans({4, 32}, Layout::packed, Layout::packed, 1000);
}

INSTANTIATE_TEST_SUITE_P(, Plans, testing::Range<int>(0, detail::factorisations.size()),
                         [](auto const& row) {
                           return detail::text(row.param, '_',
                                               detail::factorisations.at(row.param).name);
                         });

TEST(Plan, IsSoundForRectangles) {
  for (DType const dtype : floating_types) {
    for (int const rows : {1, 3, 16, 64, 5000}) {
      for (int const cols : {1, 5, 32, 200}) {
        expect_sound_plan(
            {.operation = &builtin_v<op::LuFactor>, .dtype = dtype, .size = cols, .rows = rows});
      }
    }
  }
}

TEST(Plan, IsSoundForProducts) {
  using enum DType;
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed)
  auto const side = [&] { return static_cast<int>(1 + random() % (8U << random() % 5)); };
  auto const layout = [&] {
    return static_cast<Layout>(random() % (static_cast<int>(Layout::pointers) + 1));
  };
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    for (DType const dtype : {int8, float16, float32, complex64, complex128}) {
      Problem problem = product(round % 3 == 0 ? "Gemm<true>" : "Matmul", dtype, side(), side(),
                                side(), layout(), layout());
      if (problem.first == Layout::pointers) problem.others = Layout::pointers;
      expect_sound_plan(problem);
    }
  }
}

TEST(Plan, PutsAResultInTheSlotsOfItsInput) {
  Plan const plan = plan_for(fake_job({&builtin_v<op::Solve>, DType::float32, 4}), sm_90);
  EXPECT_EQ(plan.ports[2].start, plan.ports[1].start);
}

TEST(Plan, PadsAwayBankConflicts) {
  // One thread for each 4 x 4 float64: unpadded, every matrix would start in the same bank.
  Plan const plan = plan_for(fake_job({&builtin_v<op::Inv>, DType::float64, 4}), sm_90);
  Port port = plan.ports[0];
  EXPECT_EQ(bank_passes(port, access_to(plan, 0)), fewest_passes);
  port.matrix_pitch = 128;
  EXPECT_EQ(bank_passes(port, access_to(plan, 0)), 32);
}

TEST(Request, IsTheSameForAnyLongRightHandSide) {
  auto const request = [](int right_hand_sides) {
    Problem problem{&builtin_v<op::Solve>, DType::float32, 4};
    problem.right_hand_sides = right_hand_sides;
    return cuda::make_request(fake_job(problem), sm_90.architecture, sm_90.shared_bytes);
  };
  EXPECT_TRUE(request(100) == request(5000));
  EXPECT_FALSE(request(1) == request(2));
}

TEST(Request, IsTheSameForAnyLongSideOfAProduct) {
  auto const request = [](int m, int k, int n) {
    return cuda::make_request(fake_job(product("Matmul", DType::float32, m, k, n)),
                              sm_90.architecture, sm_90.shared_bytes);
  };
  EXPECT_TRUE(request(6, 100, 6) == request(6, 2001, 6));
  EXPECT_TRUE(request(100, 3, 3) == request(5001, 3, 3));
  EXPECT_TRUE(request(40, 50, 65) == request(1000, 999, 33));
}

}  // namespace
}  // namespace shoal::test
