// What the host tells a driver about a batch. Each struct ends with its one array, so the host's
// copy, which has room for any rank, can be passed for a kernel parameter of a smaller rank.
#pragma once

#include <shoal/core/config.hpp>

namespace shoal::kernel {

using core::Offset;

/// Where one operand's matrices are. A vector is one column, and strides count bytes.
template <int Rank>
struct Operand {
  char* data;
  int rows;
  int cols;
  Offset row_stride;
  Offset col_stride;
  Offset batch_strides[Rank];
};

/// The distance from `operand.data` to matrix number `index`, counted in C order.
template <class AnyOperand>
SHOAL_FN Offset offset_of(AnyOperand const& operand, Offset const* shape, int rank, Offset index) {
  Offset offset = 0;
  for (int axis = rank - 1; axis > 0; --axis) {
    Offset const outer = index / shape[axis];
    offset += (index - outer * shape[axis]) * operand.batch_strides[axis];
    index = outer;
  }
  return offset + index * operand.batch_strides[0];
}

/// Where a checked launch records failures. It is host memory, written only if a matrix fails.
struct Ledger {
  static constexpr Offset capacity = 1 << 22;

  int any_failed;
  unsigned char kinds[capacity];  ///< a `core::Failure` or 0, for each matrix of the launch
};

template <int Rank>
struct Launch {
  Offset first;  ///< the launch does matrices [first, end)
  Offset end;
  Ledger* ledger;
  int failures;            ///< the kinds that go in the ledger: none in an unchecked call
  char* workspaces;        ///< one for each block, if they are too large for shared memory
  Offset workspace_bytes;  ///< these two matter only where extents are not fixed
  Offset row_bytes;
  Offset shape[Rank];
};

}  // namespace shoal::kernel
