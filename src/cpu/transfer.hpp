// Moves a group of matrices, one for each lane, between the caller's memory and vectors.
#pragma once

#include "cpu/task.hpp"
#include "cpu/transpose.hpp"

namespace shoal::cpu {

using core::each;
using core::Fixed;

/// One axis of a matrix: its stride is in bytes in memory, and its pitch is in vectors once held.
struct Axis {
  int length;
  Offset stride;
  Offset pitch;
};

/// `Count` numbers for each lane, which lie one after another from `address` on.
template <bool Store, int Count, class V>
SHOAL_FN void transfer_packed(V (&v)[Count], char* address) {
  if constexpr (Store) {
    out_of_lanes(v);
    each(Fixed<Count>{}, [&](int i) { store_unaligned(address + i * sizeof(V), v[i]); });
  } else {
    each(Fixed<Count>{}, [&](int i) { v[i] = load_unaligned<V>(address + i * sizeof(V)); });
    into_lanes<lane_count<V>>(v);
  }
}

/// `Width` neighbouring numbers of each lane's matrix: a whole vector's worth, or 16 bytes.
template <bool Store, int Width, class V, class Held>
SHOAL_FN void transfer_square(char* first, Offset const* offsets, Held const& held) {
  constexpr bool whole = Width == lane_count<V>;
  V v[Width];
  each(Fixed<Width>{}, [&](int i) {
    auto const address = [&](int quarter) { return first + offsets[quarter * Width + i]; };
    if constexpr (Store) {
      v[i] = held(i);
    } else {
      v[i] = whole ? load_unaligned<V>(address(0)) : load_quarters<V>(address);
    }
  });
  into_lanes<Width>(v);  // a square transpose is its own inverse
  each(Fixed<Width>{}, [&](int i) {
    auto const address = [&](int quarter) { return first + offsets[quarter * Width + i]; };
    if constexpr (!Store) {
      held(i) = v[i];
    } else if constexpr (whole) {
      store_unaligned(address(0), v[i]);
    } else {
      store_quarters(address, v[i]);
    }
  });
}

/// A line of entries that are neighbours in memory, and at least 16 bytes long.
template <bool Store, int Parts, class V>
SHOAL_FN void transfer_run(V* held, char* first, Offset const* offsets, Axis line) {
  constexpr int number_bytes = sizeof(V) / lane_count<V>;
  constexpr int narrow = 16 / number_bytes;
  int const numbers = line.length * Parts;
  auto const square = [&](int start, auto width) {
    V* const base = held + start / Parts * line.pitch;
    transfer_square<Store, width, V>(
        first + Offset{start} * number_bytes, offsets,
        [&](int i) -> V& { return base[i / Parts * line.pitch + i % Parts]; });
  };
  int start = 0;
  if constexpr (sizeof(V) == 64) {
    // Whole cache lines: 16 matrices at a power-of-two stride would not stay in one cache set.
    for (; start + lane_count<V> <= numbers; start += lane_count<V>) {
      square(start, Fixed<lane_count<V>>{});
    }
  }
  for (; start < numbers; start += narrow) {
    square(core::least(start, numbers - narrow), Fixed<narrow>{});
  }
}

/// One entry of every lane's matrix, which is `Parts` numbers of type `Number`.
template <bool Store, class Number, int Parts, class V>
SHOAL_FN void transfer_entry(V* held, char* first, Arrangement arrangement, Offset const* offsets) {
  using Lane = std::remove_reference_t<decltype((*held)[0])>;
  if (!Store && arrangement == Arrangement::broadcast) {
    each(Fixed<Parts>{}, [&](int part) {
      held[part] = static_cast<Lane>(load_unaligned<Number>(first + part * sizeof(Number))) - V{};
    });
  } else if (sizeof(Lane) == sizeof(Number) && arrangement == Arrangement::interleaved) {
    V v[Parts];
    if constexpr (Store) each(Fixed<Parts>{}, [&](int part) { v[part] = held[part]; });
    transfer_packed<Store>(v, first);
    if constexpr (!Store) each(Fixed<Parts>{}, [&](int part) { held[part] = v[part]; });
  } else {
    auto* const lanes = reinterpret_cast<char*>(held);
    each(Fixed<lane_count<V>>{}, [&](int lane) {
      each(Fixed<Parts>{}, [&](int part) {
        char* const far = first + offsets[lane] + part * sizeof(Number);
        char* const near = lanes + part * sizeof(V) + lane * sizeof(Lane);
        if constexpr (Store) {
          store_unaligned(far, static_cast<Number>(load_unaligned<Lane>(near)));
        } else {
          store_unaligned(near, static_cast<Lane>(load_unaligned<Number>(far)));
        }
      });
    });
  }
}

/// The first `cols` columns of matrices with any layout, or of their transposes. Rows are `pitch`
/// entries apart in `held`.
template <bool Store, class Number, int Parts, class V>
SHOAL_OUTLINE void transfer(V* held, Offset pitch, char* first, Layout const& layout, int cols,
                            bool transposed) {
  constexpr Offset entry_bytes = Parts * sizeof(Number);
  Axis outer{transposed ? layout.cols : layout.rows,
             transposed ? layout.col_stride : layout.row_stride, pitch * Parts};
  Axis inner{cols, transposed ? layout.row_stride : layout.col_stride, Parts};
  if (inner.length == 1 || (outer.stride == entry_bytes && inner.stride != entry_bytes)) {
    Axis const was_outer = outer;
    outer = inner;
    inner = was_outer;
  }
  if (outer.stride == inner.length * inner.stride && outer.pitch == inner.length * inner.pitch &&
      Offset{outer.length} * inner.length < (1 << 29)) {
    inner.length *= outer.length;
    outer.length = 1;
  }
  Arrangement const arrangement = layout.arrangement;
  bool const in_runs = sizeof((*held)[0]) == sizeof(Number) && inner.stride == entry_bytes &&
                       inner.length * entry_bytes >= 16 && arrangement != Arrangement::broadcast;
  each(outer.length, [&](int line) {
    V* const near = held + line * outer.pitch;
    char* const far = first + line * outer.stride;
    if (in_runs) {
      transfer_run<Store, Parts>(near, far, layout.offsets, inner);
    } else {
      each(inner.length, [&](int i) {
        transfer_entry<Store, Number, Parts>(near + i * inner.pitch, far + i * inner.stride,
                                             arrangement, layout.offsets);
      });
    }
  });
}

}  // namespace shoal::cpu
