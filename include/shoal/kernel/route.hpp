// The ways in which an operand's matrices can get between global memory and their teams.
#pragma once

namespace shoal::kernel {

enum class Route : char {
  direct,     ///< teams read and write global memory themselves
  packed,     ///< staged: a block's matrices are one run of bytes, copied in wide pieces
  by_matrix,  ///< staged an entry at a time; neighbouring threads take neighbouring entries
  by_entry,   ///< likewise, but they take one entry of neighbouring matrices: for (3, 3, N)
  broadcast,  ///< one matrix, staged once, serves the whole block
};

}  // namespace shoal::kernel
