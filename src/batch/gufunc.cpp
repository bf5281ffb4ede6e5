#include "batch/gufunc.hpp"

#include <algorithm>
#include <utility>

#include <shoal/fused/pitch.hpp>

#include "batch/text.hpp"

namespace shoal::detail {
namespace {

/// Stands where a built-in operation has its place in a table.
constexpr int gufunc_row = -2;

int reals_in(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// What a team takes to exchange a matrix. It holds any integer as an `int`.
Offset exchange_bytes(Value value) {
  int const size =
      is_floating(value.dtype) ? size_of(value.dtype) : std::min(size_of(value.dtype), 4);
  return core::round_up(Offset{value.rows} * fused::exchange_pitch(value.cols, size) * size,
                        core::Workspace::alignment);
}

}  // namespace

OpenGufunc::OpenGufunc(std::string const& name, std::string const& signature)
    : OpenGufunc(std::make_unique<std::array<std::string, 2> const>(std::array{name, signature})) {}

OpenGufunc::OpenGufunc(std::unique_ptr<std::array<std::string, 2> const> texts)
    : Operation{.name = (*texts)[0],
                .type = "Gufunc",
                .source = {},
                .signature = Signature((*texts)[1]),
                .kind = op::Kind::factorisation,
                .failures = 0,
                .breakdown = {},
                .needs = {}},
      texts_(std::move(texts)) {}

Gufunc::Gufunc(std::string const& name, std::string const& signature, std::vector<Value> operands,
               DType precision, Body body)
    : OpenGufunc(name, signature),
      operands(std::move(operands)),
      body(std::move(body)),
      precision_(precision) {
  row = gufunc_row;
  for (Step const& step : this->body.steps) {
    for (Value const& value : step.exchanged) {
      longest_ = std::max({longest_, value.rows, value.cols});
    }
    int const raised = step.operation == nullptr ? 0 : step.operation->failures & step.raising;
    failures |= raised;
    if ((raised & core::singular) != 0 &&
        breakdown_.find(step.operation->breakdown) == std::string::npos) {
      breakdown_ += text(breakdown_.empty() ? "" : " or ", step.operation->breakdown);
    }
  }
  breakdown = breakdown_;
}

Gufunc const* Gufunc::from(Operation const& operation) {
  return operation.row == gufunc_row ? static_cast<Gufunc const*>(&operation) : nullptr;
}

int Gufunc::slots(Holding holding) const {
  constexpr int longest_of_small_matrices = 8;
  return holding == Holding::everything || longest_ <= longest_of_small_matrices ? 0
                                                                                 : body.most_values;
}

Offset Gufunc::slot_reals(int team_size) const {
  Offset most = 0;
  for (Step const& step : body.steps) {
    for (Value const& value : step.exchanged) {
      most = std::max(most, core::round_up<Offset>(value.rows, team_size) *
                                fused::slot_pitch(value.cols) * reals_in(value.dtype));
    }
  }
  return core::round_up<Offset>(most, core::Workspace::alignment / sizeof(float));
}

WorkspaceSize Gufunc::workspace_size(int team_size, Holding holding, Offset real_bytes) const {
  constexpr int buffered_rows = core::Workspace::buffered_rows;
  Offset borrowed = 0;
  Offset row_bytes = 0;
  for (Step const& step : body.steps) {
    Offset bytes = 0;
    for (Value const& value : step.exchanged) bytes += team_size > 1 ? exchange_bytes(value) : 0;
    borrowed = std::max(borrowed, bytes);
    if (step.operation == nullptr) continue;
    // Even where large matrices are in memory, an operation on small ones works in registers.
    Value const& first = step.exchanged[0];
    for (Holding const own_holding : {holding, Holding::everything}) {
      WorkspaceSize const own =
          detail::workspace_size(*step.operation, first.rows, first.cols, team_size, own_holding,
                                 real_bytes * reals_in(first.dtype));
      borrowed = std::max(borrowed, bytes + own.bytes - buffered_rows * own.row_bytes);
      row_bytes = std::max(row_bytes, own.row_bytes);
    }
  }
  Offset const pool = slots(holding) == 0 ? 0 : slots(holding) * slot_reals(team_size) * real_bytes;
  return {buffered_rows * row_bytes + pool + borrowed, row_bytes};
}

std::string Gufunc::source_for(std::string_view real, std::string_view threads, int team_size,
                               Holding holding) const {
  return text("namespace shoal::fused {\nstruct Setting {\n",            //
              "  using Real = ", real, ";\n",                            //
              "  using Threads = ", threads, ";\n",                      //
              "  static constexpr int longest = ", longest_, ";\n",      //
              "  static constexpr int slots = ", slots(holding), ";\n",  //
              "  static constexpr int slot_reals = ", slot_reals(team_size), ";\n};\n}\n",
              body.source);
}

}  // namespace shoal::detail
