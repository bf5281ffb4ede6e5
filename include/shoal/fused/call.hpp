// Runs one of the library's operations on matrices that a gufunc's body holds.
#pragma once

#include <shoal/fused/exchange.hpp>
#include <shoal/fused/results.hpp>

namespace shoal::fused {

/// A checked function that fails makes all the gufunc's results NaN, and an unchecked one its own.
enum Check : bool { unchecked, checked };

/// Whether an operation gets run-time extents, and so works in the workspace with rolled loops.
template <class Op, class... Operands>
SHOAL_FN constexpr bool is_rolled() {
  constexpr int longest = most(most(Facts<Operands>::rows, Facts<Operands>::cols)...);
  constexpr int affordable =
      core::least(widest<Operands...> == Kind::complex ? 6 : 8, most(Op::cpu_unrolled_up_to, 4));
  if constexpr (longest > 4) expect_room_for<longest>();
  return longest > affordable && (core::Traits<RealEntry>::lanes > 1 || Setting::slots > 0);
}

template <bool Rolled, class View>
SHOAL_FN auto rolled_if(View const& view) {
  if constexpr (Rolled) {
    return core::View<typename View::Value, int, int, core::Offset, Fixed<1>>{
        view.data, view.rows, view.cols, view.row_stride, {}};
  } else {
    return view;
  }
}

template <Kind K, int M, int N>
SHOAL_FN void spoil_if(MaskEntry failed, Matrix<K, M, N>& a) {
  if constexpr (K >= Kind::real) {
    Entry<K> const nan = widen<K, Kind::real>(splat(1)) * splat(not_a_number());
    core::each_entry(a.own,
                     [&](int r, int j) { a.own(r, j) = core::select(failed, nan, a.own(r, j)); });
  }
}

/// Runs `op`, and returns its one output or `Several`.
template <class... Outputs, class Op, class... Inputs>
SHOAL_FN auto call(Op op, Check check, Inputs const&... inputs) {
  constexpr bool rolled = is_rolled<Op, Inputs..., Outputs...>();
  Context& context = context_of(inputs...);
  auto const fill = [&](Outputs&&... outputs) {
    Exchange exchange(context);
    auto const run = [&](auto const&... places) {
      IntegerEntry const status =
          op.run(exchange.team(), rolled_if<rolled>(exchange.publish(inputs))...,
                 rolled_if<rolled>(places)...);
      (exchange.collect(places, outputs), ...);
      return status;
    };
    IntegerEntry const status = run(exchange.place_for(outputs)...);

    MaskEntry const failed = (Op::failures & core::singular) != 0 ? status != 0 : status < 0;
    if (check == checked) {
      context.status = core::select(failed && context.status == 0, status, context.status);
    } else {
      (spoil_if(failed, outputs), ...);
    }
    if constexpr (sizeof...(Outputs) == 1) {
      return (static_cast<Outputs&&>(outputs), ...);
    } else {
      return Several<Outputs...>{static_cast<Outputs&&>(outputs)...};
    }
  };
  return fill(Outputs(context)...);
}

}  // namespace shoal::fused
