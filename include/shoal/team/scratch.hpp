// The memory that a team needs for a factorisation. Each team needs one of its own, in shared or
// global memory, and may use it again for its next call.
#pragma once

#include <shoal/matrix/algorithms.hpp>
#include <shoal/team/expect.hpp>

namespace shoal {
namespace front {

/// An odd number of 16-byte pieces, which keeps neighbouring rows, and teams, in different banks.
SHOAL_FN constexpr int staggered(int bytes) { return core::round_up(bytes, 16) | 16; }

template <class T, int N>
inline constexpr int row_bytes =
    staggered((N < core::panel_size ? core::panel_size : N) * sizeof(T));

template <class T, int N, int HeldBytes>
struct alignas(16) ScratchMemory {
  using Value = T;
  using Real = core::RealOf<T>;

  /// What the members that did the work tell the others.
  struct alignas(16) Results {
    Slogdet<T> scalars;
    int status;
  };

  static constexpr int workspace_bytes =
      core::Workspace::buffered_rows * row_bytes<T, N> + HeldBytes;

  Results results;
  char workspace[staggered(sizeof(Results) + workspace_bytes) - sizeof(Results)];

  SHOAL_FN core::Workspace open() { return {workspace, workspace_bytes, row_bytes<T, N>}; }
};

/// Enough for N x N matrices, with the columns and the blocks of them that go with each.
template <class T, int N, int Threads, int Matrices>
inline constexpr int held_bytes =
    Matrices * core::round_up<int>(core::round_up(N, Threads) * sizeof(T), 16) *
    (N + 1 + core::column_block_width(Threads == 1) + 1 + op::Needs{}.columns);

}  // namespace front

/// For matrices that are exactly M x N, which the team holds in its registers. This is the fast
/// way.
template <class T, int M, int N = M>
struct Scratch : front::ScratchMemory<T, N, 0> {
  static constexpr int matrices = core::unbounded;

  /// The threads of `this_block()` that take part.
  static constexpr int workers = M > 16 ? 32 : (M > 8 ? 16 : (M > 4 ? 8 : (M > 2 ? 4 : M)));

  template <int TeamSize>
  SHOAL_FN static core::Fixed<M> rows(int m) {
    SHOAL_EXPECT(m == M, "a Scratch is for one size of matrix. Use a ScratchUpTo for several");
    return {};
  }

  SHOAL_FN static core::Fixed<N> cols(int n) {
    SHOAL_EXPECT(n == N, "a Scratch is for one size of matrix. Use a ScratchUpTo for several");
    return {};
  }
};

/// For matrices of any size up to N x N, which are held in it, by a team of `Threads`. Some
/// decompositions hold several `Matrices`.
template <class T, int N, int Threads = 32, int Matrices = 1>
struct ScratchUpTo : front::ScratchMemory<T, N, front::held_bytes<T, N, Threads, Matrices>> {
  static constexpr int matrices = Matrices;
  static constexpr int workers = Threads;

  template <int TeamSize>
  SHOAL_FN static int rows(int m) {
    static_assert(TeamSize == Threads, "a ScratchUpTo's third argument must be the team's size");
    return cols(m);
  }

  SHOAL_FN static int cols(int n) {
    SHOAL_EXPECT(0 <= n && n <= N, "a matrix is too large for its ScratchUpTo");
    return n;
  }
};

}  // namespace shoal
