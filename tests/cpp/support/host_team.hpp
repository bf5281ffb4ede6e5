// A team of ordinary threads, which runs the GPU's algorithms where there is no GPU.
#pragma once

#include <algorithm>
#include <barrier>
#include <map>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "batch/builtins.hpp"
#include "batch/job.hpp"
#include "support/reference.hpp"

namespace shoal::test {

/// What the members of a team have in common.
struct Meeting {
  explicit Meeting(int size) : barrier(size), offers(size), terms(size) {}

  std::barrier<> barrier;
  std::vector<unsigned> offers;
  std::vector<void const*> terms;
};

/// It has the members that `core::OneThread` describes.
template <int Size>
struct HostThreads {
  static constexpr int size = Size;

  Meeting* meeting;
  int own_rank;

  int rank() const { return own_rank; }
  void sync() const { meeting->barrier.arrive_and_wait(); }
  bool sync_any(bool condition) const { return max(condition ? 1 : 0) != 0; }

  unsigned max(unsigned value) const {
    meeting->offers[own_rank] = value;
    sync();
    unsigned const largest = std::ranges::max(meeting->offers);
    sync();
    return largest;
  }

  template <class T>
  T total(T value) const {
    meeting->terms[own_rank] = &value;
    sync();
    T sum{};
    for (void const* const term : meeting->terms) sum = sum + *static_cast<T const*>(term);
    sync();
    return sum;
  }
};

/// Stands for an extent that is not fixed.
inline constexpr int any_extent = 0;

/// A team and the matrices that it is compiled for: M x N, with K right-hand sides.
template <class T, int Size, detail::Holding Held, int M, int N, int K>
struct Compiled {
  template <class Op, int Position>
  static auto view(detail::Operand const& operand) {
    constexpr detail::Role role = detail::builtin_v<Op>.signature.operands[Position].role;
    using Value =
        std::conditional_t<role == detail::Role::index, int,
                           std::conditional_t<role == detail::Role::real, core::RealOf<T>, T>>;
    using Rows = Extent<extent_of(detail::builtin_v<Op>.signature, Position, 0)>;
    using Cols = Extent<extent_of(detail::builtin_v<Op>.signature, Position, 1)>;
    constexpr core::Offset size = sizeof(Value);
    return core::View<Value, Rows, Cols>{
        reinterpret_cast<Value*>(operand.data), core::as_extent<Rows>(operand.rows),
        core::as_extent<Cols>(operand.cols), operand.row_stride / size, operand.col_stride / size};
  }

  /// One member's part in the job's first matrix.
  template <class Op>
  static int run(detail::Job const& job, Meeting& meeting, int rank, core::Workspace workspace) {
    core::Team<HostThreads<Size>> const team{{&meeting, rank}, &workspace};
    return [&]<int... Positions>(std::integer_sequence<int, Positions...>) {
      return Op{}.run(team, view<Op, Positions>(job.operands[Positions])...);
    }(std::make_integer_sequence<int, detail::builtin_v<Op>.signature.operand_count>{});
  }

 private:
  template <int Value>
  using Extent = std::conditional_t<Value == any_extent, int, core::Fixed<Value>>;

  static constexpr int extent_of(detail::Signature const& signature, int operand, int axis) {
    if (axis >= signature.operands[operand].ndim) return 1;
    if (signature.is_streamed(operand, axis)) return K;
    if (axis == 1 && Held == detail::Holding::columns) return any_extent;
    std::string_view const name = signature.extents[signature.operands[operand].extents[axis]].name;
    if (name == "min") return std::min(M, N);
    return name == "m" ? M : N;
  }
};

struct Outcome {
  int status;
  std::vector<Matrix> outputs;
};

/// A `Compiled` team with its type forgotten, so that the tests need not be templates.
struct HostTeam {
  using Member = int (*)(detail::Job const&, Meeting&, int, core::Workspace);

  DType dtype;
  int size;
  detail::Holding holding;
  int rows;
  int cols;
  int right_hand_sides;
  std::map<detail::Operation const*, Member> members;

  /// Also expects that the members agree on the status, and stay within their workspace.
  /// With `in_place`, the first output is written over the last input.
  Outcome run(detail::Operation const& operation, std::vector<Matrix> const& inputs,
              bool in_place = false) const;
};

std::ostream& operator<<(std::ostream& stream, HostTeam const& team);

template <class T, int Size, detail::Holding Held, int M, int N, int K, class... Ops>
HostTeam make_team(op::Table<Ops...> /*operations*/) {
  using Real = core::RealOf<T>;
  constexpr DType dtype =
      dtype_of<std::conditional_t<core::is_complex<T>, std::complex<Real>, Real>>();
  return {dtype,
          Size,
          Held,
          M,
          N,
          K,
          {{&detail::builtin_v<Ops>, Compiled<T, Size, Held, M, N, K>::template run<Ops>}...}};
}

/// Teams that have every operation that is built on LU or Cholesky.
std::vector<HostTeam> teams_for_square_matrices();

/// Teams that have at least `LuFactor`.
std::vector<HostTeam> teams_for_rectangular_matrices();

}  // namespace shoal::test
