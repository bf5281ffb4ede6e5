// The CPU's counterpart of `core::View`: a group of matrices, seen as one matrix of vectors.
#pragma once

#include <type_traits>

#include <shoal/core/view.hpp>

#include "cpu/transfer.hpp"

namespace shoal::cpu {

/// `T` is a vector or a complex pair of them, and `Number` is one of its lanes in the caller's
/// memory.
template <class T, class Number, class Rows, class Cols, bool Transposed = false>
struct LaneView {
  using Value = T;

  char* first;
  Layout const* layout;
  Rows rows;
  Cols cols;

  SHOAL_FN static LaneView of_group(char* start, Layout const& layout, Offset group) {
    return {start + group * layout.group_stride, &layout, core::as_extent<Rows>(layout.rows),
            core::as_extent<Cols>(layout.cols)};
  }

  SHOAL_FN LaneView<T, Number, Cols, Rows, !Transposed> transposed() const {
    return {first, layout, cols, rows};
  }

  SHOAL_FN LaneView<T, Number, Rows, int, Transposed> columns(int from, int count) const {
    return {first + from * col_stride(), layout, rows, core::least(count, cols - from)};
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
  static constexpr int most_in_registers =
      vector_bytes * 9 / 32;  // vectors; a complex 3x3 just fits
  static constexpr int parts = core::is_complex<T> ? 2 : 1;

  template <class Entry>
  SHOAL_FN static auto& part_of(Entry& entry, int part) {
    if constexpr (core::is_complex<T>) {
      return part == 0 ? entry.re : entry.im;
    } else {
      return entry;
    }
  }

  using V = std::remove_reference_t<decltype(part_of(std::declval<T&>(), 0))>;

  SHOAL_FN Offset row_stride() const {
    return Transposed ? layout->col_stride : layout->row_stride;
  }
  SHOAL_FN Offset col_stride() const {
    return Transposed ? layout->row_stride : layout->col_stride;
  }

  template <bool Store>
  SHOAL_FN void move_memory(T* held, Offset pitch) const {
    transfer<Store, Number, parts>(reinterpret_cast<V*>(held), pitch, first, *layout, cols,
                                   Transposed);
  }

  /// Runs `mover`, which transfers `flat`, and copies between that and `a`.
  template <bool Store, bool ByRows, class A, int Count, class Mover>
  SHOAL_FN static void through(A& a, V (&flat)[Count], Mover const& mover) {
    if constexpr (!Store) mover();
    each_entry(a, [&](int i, int j) {
      each(Fixed<parts>{}, [&](int part) {
        std::conditional_t<Store, V, V const>& moved =
            flat[(ByRows ? i * a.cols() + j : j * a.rows() + i) * parts + part];
        if constexpr (Store) {
          moved = part_of(a(i, j), part);
        } else {
          part_of(a(i, j), part) = moved;
        }
      });
    });
    if constexpr (Store) mover();
  }

  /// Small matrices in the usual layouts get to their lanes without leaving the registers.
  template <bool Store, class A>
  SHOAL_FN void move_registers(A& a) const {
    constexpr int count = Rows::value * Cols::value * parts;
    if constexpr (count <= most_in_registers && sizeof(V{}[0]) == sizeof(Number)) {
      V flat[count];
      auto const packed = [&] { transfer_packed<Store>(flat, first); };
      if (SHOAL_LIKELY(layout->arrangement == Arrangement::packed)) {
        return through<Store, !Transposed>(a, flat, packed);
      }
      if constexpr (Rows::value > 1 && Cols::value > 1) {
        if (layout->arrangement == Arrangement::packed_by_columns) {
          return through<Store, Transposed>(a, flat, packed);
        }
      }
      if (layout->arrangement == Arrangement::interleaved) {
        return through<Store, true>(a, flat, [&] {
          each_entry(a, [&](int i, int j) {
            transfer_entry<Store, Number, parts>(&flat[(i * cols + j) * parts],
                                                 first + i * row_stride() + j * col_stride(),
                                                 Arrangement::interleaved, nullptr);
          });
        });
      }
    }
    V flat[count];
    through<Store, true>(a, flat, [&] { move_memory<Store>(reinterpret_cast<T*>(flat), cols); });
  }
};

}  // namespace shoal::cpu
