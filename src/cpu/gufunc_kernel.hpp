// The CPU kernel of a gufunc. It is built at run time, as a library of its own.
#pragma once

#include <tuple>

#include "cpu/kernel.hpp"

namespace shoal::cpu {

/// A group of M x N matrices of `Element`, seen in vectors of the type `Real`.
template <class Real, class Element, int M, int N>
struct GufuncPort {
  using Value = std::conditional_t<std::is_integral_v<Element>, core::IndexOf<Real>, Real>;
  using View = LaneView<Value, Element, Fixed<M>, Fixed<N>>;
};

template <class Real, class Part, int M, int N>
struct GufuncPort<Real, core::Complex<Part>, M, N> {
  using View = LaneView<core::Complex<Real>, Part, Fixed<M>, Fixed<N>>;
};

template <class Op, class... Ports>
struct WithPorts : Op {};

template <class Op, class... Ports, class Real, int Position>
struct OperandTypes<WithPorts<Op, Ports...>, Real, 0, Position>
    : std::tuple_element_t<Position, std::tuple<Ports...>> {};

/// The driver's `record_statuses`, which this library cannot link to.
inline decltype(&record_statuses) drivers_recorder = nullptr;

// NOLINTNEXTLINE(misc-definitions-in-headers): each library has one source
void record_statuses(Stretch const& stretch, Offset done, int const* statuses, int lanes) {
  drivers_recorder(stretch, done, statuses, lanes);
}

template <class Op, class Real, class... Ports>
Kernel make_gufunc_kernel(decltype(&record_statuses) recorder) {
  drivers_recorder = recorder;
  return []<int... Positions>(std::integer_sequence<int, Positions...>) {
    return Kernel{run_stretch<WithPorts<Op, Ports...>, Real, 0, Positions...>,
                  core::Traits<Real>::lanes, false};
  }(std::make_integer_sequence<int, sizeof...(Ports)>{});
}

}  // namespace shoal::cpu
