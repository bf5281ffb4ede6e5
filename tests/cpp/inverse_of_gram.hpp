// An operation that the library lacks, composed from its parts. Both compilers get this text.
#pragma once

#include <shoal/algorithm/inverse.hpp>
#include <shoal/algorithm/product.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct InverseOfGram : Defaults {
  static constexpr char const* name = "inverse_of_gram";
  static constexpr char const* type = "InverseOfGram";
  static constexpr char const* signature = "(n,n) a -> (n,n) out";
  static constexpr int failures = core::singular;
  /// It holds `a`, the transpose, the product and the inverse.
  static constexpr Needs needs{/*held=*/4, /*scratch=*/2};

  template <class Team, class A, class Out>
  SHOAL_FN static auto run(Team team, A source, Out out) {
    core::Status<typename A::Value> status;
    auto const a = load(team, source);
    out.write(inv(a * transpose(a), status));
    return status.code();
  }
};

}  // namespace shoal::op
