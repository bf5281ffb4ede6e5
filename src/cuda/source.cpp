#include "cuda/source.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "batch/gufunc.hpp"
#include "batch/text.hpp"

namespace shoal::cuda {
namespace {

using detail::text;

std::string constant(char const* name, auto const& value) {
  return text("  static constexpr auto ", name, " = ", value, ";\n");
}

std::string extent_type(int extent, int bound) {
  if (extent != run_time) return text("core::Fixed<", extent, ">");
  return bound == 0 ? "int" : text("core::AtMost<", bound, ">");
}

std::string port_source(Port const& port, int number) {
  constexpr std::array routes{"direct", "packed", "by_matrix", "by_entry", "broadcast"};
  std::string members =
      text("  using Element = ", detail::facts(port.dtype).in_kernels, ";\n",
           "  using Rows = ", extent_type(port.rows, port.most_rows), ";\n",
           "  using Cols = ", extent_type(port.cols, port.most_cols), ";\n",
           constant("is_output", port.is_output),
           constant("route", text("kernel::Route::", routes.at(static_cast<int>(port.route)))),
           constant("has_table", port.has_table), constant("has_forms", port.has_forms),
           constant("lines_are_rows", port.lines_are_rows),
           constant("has_dense_lines", port.has_dense_lines), constant("is_dense", port.is_dense),
           constant("is_shifted", port.is_shifted));
  if (port.route != Route::direct) {
    members += text(constant("checks_alignment", port.checks_alignment),
                    constant("lines", port.lines), constant("line_length", port.line_length),
                    constant("piece", port.piece), constant("line_pitch", port.line_pitch),
                    constant("matrix_pitch", port.matrix_pitch), constant("slots", port.slots),
                    constant("start", port.start), constant("addresses", port.table));
  }
  return text("struct Port", number, " {\n", members, "};\n");
}

std::string method_type(Plan const& plan) {
  if (!plan.request.operation->is_product()) return "void";
  Tiling const& t = plan.tiling;
  std::string const tiling =
      t.on_tensor_cores
          ? text("TensorTiling<", t.down, ", ", t.across, ", ", t.rows, ", ", t.cols, ">")
          : text("ScalarTiling<", t.down, ", ", t.across, ", ", t.deep, ", ", t.rows, ", ", t.cols,
                 ", ", t.row_run, ", ", t.col_run, ">");
  return text("op::Method<core::", tiling, ", ", t.by_panels, ">");
}

std::string plan_source(Plan const& plan) {
  Request const& request = plan.request;
  return text(
      "struct Plan {\n  using Method = ", method_type(plan), ";\n", constant("rank", request.rank),
      constant("has_numbers", request.has_numbers), constant("has_parts", plan.has_parts()),
      constant("sharers", plan.sharers), constant("team_size", plan.team_size),
      constant("threads", plan.threads), constant("matrices", plan.matrices),
      constant("look_ahead", plan.look_ahead), constant("in_registers", request.in_registers),
      constant("global_workspaces", request.global_workspaces),
      constant("workspaces", plan.workspaces), constant("workspace_bytes", plan.workspace_bytes),
      constant("row_bytes", plan.row_bytes), "};\n");
}

std::string operation_source(Plan const& plan) {
  auto const* const gufunc = detail::Gufunc::from(*plan.request.operation);
  if (gufunc == nullptr) return std::string(plan.request.operation->source);
  bool const in_registers = plan.request.in_registers;
  return gufunc->source_for(detail::facts(gufunc->precision()).in_kernels,
                            text("kernel::Threads<", plan.team_size, ", ", in_registers, ">"),
                            plan.team_size,
                            in_registers ? detail::Holding::everything : detail::Holding::nothing);
}

}  // namespace

std::string kernel_name(Plan const& plan) {
  std::string name = text("shoal_", plan.request.operation->name);
  std::ranges::replace_if(
      name, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return name;
}

std::string kernel_source(Plan const& plan) {
  std::string ports;
  std::string port_names;
  std::string parameters;
  std::string arguments;
  for (int i = 0; i < std::ssize(plan.ports); ++i) {
    ports += port_source(plan.ports[i], i);
    port_names += text(", Port", i);
    parameters += text(", kernel::Operand<Plan::rank> const operand", i);
    arguments += text(", operand", i);
  }
  // Each quarter of a multiprocessor has registers for whole warps: 512 for each lane.
  int const cap = plan.request.tuning.registers;
  int const blocks = cap == 0 ? 0 : 4 * (512 / cap) * 32 / plan.threads;
  return text("#include <shoal/kernel/driver.hpp>\n", operation_source(plan),
              plan.tiling.on_tensor_cores ? "#include <shoal/algorithm/tensor_tile.hpp>\n" : "",
              "using namespace shoal;\n", plan_source(plan), ports,
              "extern \"C\" __global__ void __launch_bounds__(Plan::threads",
              blocks > 0 ? text(", ", blocks) : "", ") ", kernel_name(plan),
              "(kernel::Launch<Plan::rank> const launch, kernel::Operand<Plan::rank> const info",
              parameters, ") {\n", "  kernel::run<op::", plan.request.operation->type, ", Plan",
              port_names, ">(launch, info", arguments, ");\n}\n");
}

}  // namespace shoal::cuda
