// Moves a block's matrices between global and shared memory, so that global accesses coalesce
// however the teams read. A `Port` is the launch plan's description of one operand.
#pragma once

#include <shoal/core/view.hpp>
#include <shoal/kernel/arguments.hpp>
#include <shoal/kernel/copy.hpp>
#include <shoal/kernel/route.hpp>

namespace shoal::kernel {

extern __shared__ __align__(16) char shared_memory[];

/// One operand's matrices for one block, which does matrices [first, first + count).
/// A *line* is a row or a column, whichever lies closer together in global memory.
template <class Plan, class Port>
class Stage {
  using T = typename Port::Element;
  static constexpr int size = sizeof(T);

 public:
  static constexpr bool is_output = Port::is_output;
  static constexpr bool has_table = Port::route == Route::by_matrix;

  SHOAL_DEVICE_FN Stage(Launch<Plan::rank> const& launch, Operand<Plan::rank> const& operand,
                        Offset first, int count)
      : launch_(launch), operand_(operand), first_(first), count_(count) {}

  /// Works out each matrix's address once, as that may take divisions.
  SHOAL_DEVICE_FN void fill_table() const {
    if constexpr (has_table) {
      for (int m = threadIdx.x; m < Port::slots; m += Plan::threads) table()[m] = locate(m);
    }
  }

  SHOAL_DEVICE_FN void copy() const {
    if constexpr (Port::route == Route::packed) {
      if (count_ == Plan::matrices) {
        copy_pieces();
      } else {
        copy_by_matrix</*Unroll=*/1>();
      }
    } else if constexpr (Port::route == Route::by_entry) {
      copy_by_entry();
    } else if constexpr (Port::route != Route::direct) {
      copy_by_matrix</*Unroll=*/8>();
    }
  }

  /// The block's m-th matrix.
  SHOAL_DEVICE_FN auto view(int m) const {
    using Rows = typename Port::Rows;
    using Cols = typename Port::Cols;
    if constexpr (Port::route == Route::direct) {
      return core::View<T, Rows, Cols>{reinterpret_cast<T*>(locate(m)),
                                       core::as_extent<Rows>(operand_.rows),
                                       core::as_extent<Cols>(operand_.cols),
                                       operand_.row_stride / size, operand_.col_stride / size};
    } else {
      constexpr int across = Port::line_pitch / size;
      using RowStride = core::Fixed<Port::lines_are_rows ? across : 1>;
      using ColStride = core::Fixed<Port::lines_are_rows ? 1 : across>;
      return core::View<T, Rows, Cols, RowStride, ColStride>{reinterpret_cast<T*>(slot(m))};
    }
  }

 private:
  /// Past the end of the batch this gives the last matrix, so idle teams have something to work on.
  SHOAL_DEVICE_FN char* locate(int m) const {
    Offset const index = first_ + core::least(m, count_ - 1);
    if constexpr (Port::route == Route::packed) {
      return operand_.data + index * (Port::lines * Port::line_length * size);
    } else {
      return operand_.data + offset_of(operand_, launch_.shape, Plan::rank, index);
    }
  }

  SHOAL_DEVICE_FN static char** table() {
    return reinterpret_cast<char**>(shared_memory + Port::table);
  }
  SHOAL_DEVICE_FN static char* slot(int m) {
    return shared_memory + Port::start + m * Port::matrix_pitch;
  }

  /// Teams leave room for too few warps to hide the wait for DRAM, so a block also has L2 fetch
  /// what a later block will load.
  SHOAL_DEVICE_FN bool looks_ahead() const {
    return !is_output && Plan::look_ahead > 0 && Port::route != Route::broadcast &&
           first_ + Plan::look_ahead + Plan::matrices < launch_.end;
  }

  SHOAL_DEVICE_FN char const* ahead_of(char const* global) const {
    return global + Plan::look_ahead * operand_.batch_strides[0];
  }

  SHOAL_DEVICE_FN void copy_entry(int m, int line, int place, char* global) const {
    copy_piece<size, is_output>(slot(m) + line * Port::line_pitch + place * size, global);
    if (looks_ahead()) prefetch(ahead_of(global));
  }

  SHOAL_DEVICE_FN void copy_pieces() const {
    constexpr unsigned line_bytes = Port::line_length * size;
    constexpr unsigned matrix_bytes = Port::lines * line_bytes;
    constexpr unsigned total = Plan::matrices * matrix_bytes;
    constexpr unsigned stride = Plan::threads * Port::piece;
    char* const run = locate(0);
    if (looks_ahead()) prefetch_run<Plan::threads>(ahead_of(run), total);
    auto const staged = [](unsigned byte) {
      return slot(0) + byte + byte / line_bytes * (Port::line_pitch - line_bytes) +
             byte / matrix_bytes * (Port::matrix_pitch - Port::lines * Port::line_pitch);
    };

    // Teams are short of shared memory's bandwidth, which a few bulk stores spare.
    constexpr unsigned unpadded = Port::line_pitch != line_bytes       ? line_bytes
                                  : Port::matrix_pitch != matrix_bytes ? matrix_bytes
                                                                       : total;
    if constexpr (has_bulk_copies && is_output && Plan::team_size > 1 && Port::piece == 16 &&
                  total / unpadded <= 32 && unpadded >= 128) {
      store_in_bulk<total / unpadded, unpadded>([&](int i) { return staged(i * unpadded); }, run);
    } else {
#pragma unroll 16
      for (unsigned round = 0; round < core::ceil_div(total, stride); ++round) {
        unsigned const byte = round * stride + threadIdx.x * Port::piece;
        if ((round + 1) * stride <= total || byte < total) {
          copy_piece<Port::piece, is_output>(staged(byte), run + byte);
        }
      }
    }
  }

  SHOAL_DEVICE_FN Offset along() const {
    return Port::lines_are_rows ? operand_.col_stride : operand_.row_stride;
  }
  SHOAL_DEVICE_FN Offset across() const {
    return Port::lines_are_rows ? operand_.row_stride : operand_.col_stride;
  }

  /// A thread keeps to one entry while it goes through the matrices.
  template <int Unroll>
  SHOAL_DEVICE_FN void copy_by_matrix() const {
    constexpr unsigned entries = Port::lines * Port::line_length;
    constexpr unsigned width = core::least(entries, Plan::threads);
    constexpr unsigned together = Plan::threads / width;
    if (threadIdx.x >= together * width) return;
    SHOAL_NO_UNROLL
    for (unsigned entry = threadIdx.x % width; entry < entries; entry += width) {
      unsigned const line = entry / Port::line_length;
      unsigned const place = entry % Port::line_length;
      Offset const offset = line * across() + place * along();
#pragma unroll Unroll
      for (unsigned round = 0; round < core::ceil_div<unsigned>(Port::slots, together); ++round) {
        int const m = round * together + threadIdx.x / width;
        if (m < (is_output ? count_ : Port::slots)) {
          copy_entry(m, line, place, (has_table ? table()[m] : locate(m)) + offset);
        }
      }
    }
  }

  /// A thread keeps to one matrix, and to one place while it goes through the lines.
  SHOAL_DEVICE_FN void copy_by_entry() const {
    static_assert(Plan::threads % Port::slots == 0);
    int const m = threadIdx.x % Port::slots;
    if (is_output && m >= count_) return;
    char* const matrix = locate(m);
    SHOAL_NO_UNROLL
    for (int place = threadIdx.x / Port::slots; place < Port::line_length;
         place += Plan::threads / Port::slots) {
      char* global = matrix + place * along();
#pragma unroll 16
      for (int line = 0; line < Port::lines; ++line, global += across()) {
        copy_entry(m, line, place, global);
      }
    }
  }

  Launch<Plan::rank> const& launch_;
  Operand<Plan::rank> const& operand_;
  Offset first_;
  int count_;
};

}  // namespace shoal::kernel
