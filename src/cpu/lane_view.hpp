// The CPU's counterpart of `core::View`: a group of matrices, seen as one matrix of vectors.
#pragma once

#include <shoal/core/view.hpp>
#include <type_traits>

#include "cpu/transfer.hpp"

namespace shoal::cpu {

/// `T` is a vector or a complex pair of them, and `Number` is one of its lanes in the caller's memory.
template <class T, class Number, class Rows, class Cols>
struct LaneView {
  using Value = T;

  Group group;
  Rows rows;
  Cols cols;
  Offset row_stride;  ///< in bytes
  Offset col_stride;

  SHOAL_FN LaneView<T, Number, Cols, Rows> transposed() const {
    return {group, cols, rows, col_stride, row_stride};
  }

  SHOAL_FN LaneView<T, Number, Rows, int> columns(int first, int count) const {
    Group const from_first{group.first + first * col_stride, group.offsets, group.step};
    return {from_first, rows, core::least(count, cols - first), row_stride, col_stride};
  }

  template <class A>
  SHOAL_FN void read(A& a, core::Natural /*rows*/ = {}) const {
    if constexpr (A::in_registers) {
      move_registers<false>(a);
    } else {
      move_memory<false>(&a(0, 0), a.pitch());
      each(cols, a.cols(), [&](int j) { each(rows, [&](int i) { a(i, j) = T{}; }); });
    }
  }

  template <class A>
  SHOAL_FN void write(A const& a, core::Natural /*rows*/ = {}, core::Natural /*cols*/ = {}) const {
    if constexpr (A::in_registers) {
      move_registers<true>(a);
    } else {
      move_memory<true>(&a(0, 0), a.pitch());
    }
  }

  template <class Team>
  SHOAL_FN void write_scalar(Team team, T value) const {
    auto held = core::make_matrix<T>(team, rows, cols);
    held(0, 0) = value;
    write(held);
  }

 private:
  static constexpr int parts = core::is_complex<T> ? 2 : 1;
  static constexpr Offset entry_bytes = parts * sizeof(Number);

  template <class Entry>
  SHOAL_FN static auto& part_of(Entry& entry, int part) {
    if constexpr (core::is_complex<T>) {
      return part == 0 ? entry.re : entry.im;
    } else {
      return entry;
    }
  }

  using V = std::remove_reference_t<decltype(part_of(std::declval<T&>(), 0))>;

  template <bool Store>
  SHOAL_FN void move_memory(T* held, Offset pitch) const {
    transfer<Store, Number, parts>(reinterpret_cast<V*>(held), group, {rows, row_stride, pitch * parts},
                                   {cols, col_stride, parts});
  }

  /// Small matrices that lie one after another are transposed without leaving the registers.
  template <bool Store, class A>
  SHOAL_FN void move_registers(A& a) const {
    constexpr int count = Rows::value * Cols::value * parts;
    auto const move = [&](V(&flat)[count], int row_pitch, int col_pitch, auto const& mover) {
      auto const pair_up = [&](auto const& assign) {
        each_entry(a, [&](int i, int j) {
          each(Fixed<parts>{}, [&](int part) {
            assign(part_of(a(i, j), part), flat[(i * row_pitch + j * col_pitch) * parts + part]);
          });
        });
      };
      if constexpr (Store) pair_up([](V const& held, V& moved) { moved = held; });
      mover();
      if constexpr (!Store) pair_up([](V& held, V const& moved) { held = moved; });
    };

    if constexpr (count <= vector_bytes / 4 && sizeof(V{}[0]) == sizeof(Number)) {
      auto const has_pitches = [&](int row_pitch, int col_pitch) {
        return group.step == count * sizeof(Number) &&
               (rows == 1 || row_stride == row_pitch * entry_bytes) &&
               (cols == 1 || col_stride == col_pitch * entry_bytes);
      };
      V flat[count];
      auto const packed = [&] { transfer_packed<Store>(flat, group.first); };
      if (has_pitches(cols, 1)) return move(flat, cols, 1, packed);
      if (rows > 1 && cols > 1 && has_pitches(1, rows)) return move(flat, 1, rows, packed);
    }
    V flat[count];
    move(flat, cols, 1, [&] { move_memory<Store>(reinterpret_cast<T*>(flat), cols); });
  }
};

}  // namespace shoal::cpu
