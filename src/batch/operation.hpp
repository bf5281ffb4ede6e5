// An operation as the drivers know it at run time.
#pragma once

#include <string_view>

#include <shoal/operation/operation.hpp>

#include "batch/signature.hpp"

namespace shoal::detail {

/// The limit on a matrix's shorter side.
inline constexpr int max_size = 256;

struct Operation {
  std::string_view name;
  std::string_view type;    ///< its C++ name, in namespace shoal::op
  std::string_view source;  ///< code that defines that name for NVRTC
  Signature signature;
  op::Kind kind;
  int failures;
  std::string_view breakdown;
  op::Needs needs;
  int row = -1;  ///< its place in its table of built-in operations
  std::string_view tuned_as{};

  bool is_product() const { return kind == op::Kind::product; }
};

template <class Op>
constexpr Operation describe(std::string_view source, int row = -1) {
  return {Op::name,      Op::type,
          source,        Signature(Op::signature),
          Op::kind,      Op::failures,
          Op::breakdown, Op::needs,
          row,           *Op::tuned_as != 0 ? Op::tuned_as : Op::name};
}

}  // namespace shoal::detail
