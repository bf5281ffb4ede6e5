// Batched determinants, plain and as a sign and a logarithm.
#pragma once

#include <shoal/algorithm/determinant.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

struct Det : Defaults {
  static constexpr char const* name = "det";
  static constexpr char const* type = "Det";
  static constexpr char const* signature = "(n,n) a -> () out";

  template <class Team, class A, class Out>
  SHOAL_FN static auto run(Team team, A a, Out out) {
    core::Status<typename A::Value> status;
    auto held = load(team, a);
    out.write_scalar(team, determinant(held, status).value());
    return status.code();
  }
};

struct Slogdet : Defaults {
  static constexpr char const* name = "slogdet";
  static constexpr char const* type = "Slogdet";
  static constexpr char const* signature = "(n,n) a -> () sign, real () logabsdet";
  static constexpr char const* tuned_as = "det";

  template <class Team, class A, class Sign, class Log>
  SHOAL_FN static auto run(Team team, A a, Sign sign, Log log) {
    core::Status<typename A::Value> status;
    auto held = load(team, a);
    auto const product = determinant(held, status);
    sign.write_scalar(team, product.sign());
    log.write_scalar(team, product.log_modulus());
    return status.code();
  }
};

}  // namespace shoal::op
