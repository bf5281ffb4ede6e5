// An operation together with the transposes and parameters that a call's keywords come down to.
#pragma once

#include <cstring>

#include "batch/builtins.hpp"
#include "batch/call.hpp"

namespace shoal::detail {

struct Variant {
  Operation const* operation;
  CallOptions options;
};

/// `parameters` is the operation's struct, or the base of it that has its data members.
template <class Parameters>
Variant make_variant(Operation const& operation, unsigned transposed,
                     Parameters const& parameters) {
  Variant variant{&operation, {.transposed = transposed}};
  std::memcpy(variant.options.parameters.bytes, &parameters, sizeof parameters);
  return variant;
}

}  // namespace shoal::detail
