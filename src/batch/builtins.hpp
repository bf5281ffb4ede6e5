// Finds the built-in operations, by type or by name.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include <shoal/operation/all.hpp>

#include "batch/operation.hpp"

namespace shoal::detail {

inline constexpr std::string_view builtin_source = "#include <shoal/operation/all.hpp>\n";

inline constexpr auto builtins = []<class... Ops>(op::Table<Ops...>) {
  int row = 0;
  return std::array{describe<Ops>(builtin_source, row++)...};
}(op::All{});

/// Not in the table, since its operands' types are its own and the CPU needs no kernel for it.
inline constexpr Operation conversion = describe<op::Convert>(builtin_source);

constexpr Operation const& builtin(std::string_view type) {
  for (Operation const& operation : builtins) {
    if (operation.type == type) return operation;
  }
  throw std::invalid_argument("shoal has no such operation");
}

template <class Op>
inline constexpr Operation const& builtin_v = builtin(Op::type);

}  // namespace shoal::detail
