// Transposes in registers, between matrices one after another and one matrix per lane.
#pragma once

#include "cpu/lanes.hpp"

namespace shoal::cpu {

/// One perfect shuffle of the numbers in `v`, done separately in each `Width` lanes: the first half
/// of them go to the even places and the second half to the odd ones.
template <int Width, int Count, class V>
SHOAL_FN void zip(V (&v)[Count]) {
  V zipped[Count];
  [&]<int... I>(std::integer_sequence<int, I...>) {
    auto const zip_halves = [&]<int First, int Second>() {
      using Pick = decltype([](int lane) {
        int const place = lane / Width * Width + lane % Width / 2;
        return lane % 2 == 0 ? place + First % 2 * Width / 2
                             : place + Second % 2 * Width / 2 + lane_count<V>;
      });
      return shuffle<Pick>(v[First / 2], v[Second / 2]);
    };
    ((zipped[I] = zip_halves.template operator()<I, I + Count>()), ...);
  }(std::make_integer_sequence<int, Count>{});
  core::each(core::Fixed<Count>{}, [&](int i) { v[i] = zipped[i]; });
}

/// The inverse of `zip` over whole vectors.
template <int Count, class V>
SHOAL_FN void unzip(V (&v)[Count]) {
  V unzipped[Count];
  [&]<int... I>(std::integer_sequence<int, I...>) {
    auto const join_halves = [&]<int First, int Second>() {
      using Pick = decltype([](int lane) {
        return 2 * lane + (lane < lane_count<V> / 2 ? First : Second) / Count;
      });
      return shuffle<Pick>(v[First % Count], v[Second % Count]);
    };
    ((unzipped[I] = join_halves.template operator()<2 * I, 2 * I + 1>()), ...);
  }(std::make_integer_sequence<int, Count>{});
  core::each(core::Fixed<Count>{}, [&](int i) { v[i] = unzipped[i]; });
}

/// Turns `Width` records of `Count` numbers into `Count` vectors with a record in each lane.
/// A perfect shuffle doubles each number's place modulo Width * Count - 1, so log2(Width) of them
/// take place record * Count + field to field * Width + record, whatever `Count` is.
template <int Width, int Count, class V>
SHOAL_FN void into_lanes(V (&v)[Count]) {
  if constexpr (Count > 1) {
    core::each(core::Fixed<__builtin_ctz(Width)>{}, [&](int /*round*/) { zip<Width>(v); });
  }
}

template <int Count, class V>
SHOAL_FN void out_of_lanes(V (&v)[Count]) {
  if constexpr (Count > 1) {
    core::each(core::Fixed<__builtin_ctz(lane_count<V>)>{}, [&](int /*round*/) { unzip(v); });
  }
}

}  // namespace shoal::cpu
