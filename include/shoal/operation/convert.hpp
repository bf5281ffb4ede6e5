// Copies one number, changing its type: how the GPU makes a usable copy of an input.
#pragma once

#include <shoal/operation/operation.hpp>

namespace shoal::op {

/// `from` as a To, for the conversions that lose no kind of number. Only pivots become `int`, and
/// one that does not fit must stay out of range.
template <class To, class From>
SHOAL_FN To convert(From from) {
  if constexpr (core::is_complex<From>) {
    return To(from.re, from.im);
  } else if constexpr (core::is_complex<To>) {
    return To(static_cast<core::RealOf<To>>(from));
  } else if constexpr (core::is_same<To, int>) {
    return static_cast<unsigned long long>(from) <= 0x7fffffff ? static_cast<int>(from) : -1;
  } else {
    return static_cast<To>(from);
  }
}

struct Convert : Defaults {
  static constexpr char const* name = "convert";
  static constexpr char const* type = "Convert";
  static constexpr char const* signature = "() from -> () to";

  template <class Team, class From, class To>
  SHOAL_FN static int run(Team team, From from, To to) {
    to.write_scalar(team, convert<typename To::Value>(from(0, 0)));
    return core::status_success;
  }
};

}  // namespace shoal::op
