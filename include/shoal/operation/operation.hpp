// An operation is what a batched call does to one matrix: a struct that derives from `Defaults`
// and adds
//
//   name, type   what messages call it, and its own C++ name
//   signature    its operands, such as "(n,n) a, (n,k*?) b -> (n,k*?) out". `real` or `int` before
//                a shape gives that operand another type. `*` marks an extent that is streamed and
//                so has no limit, and `?` one that a vector lacks. The extent `min` is the shorter
//                side of the first operand, and `fits` is the number of columns of the second if
//                the first is tall, and otherwise 0.
//   run          a function of the team and one view per operand that returns a status code
//
// Any data members are the call's parameters, which the driver copies in.
//
// An output may share memory with an input of the same shape, so `run` must have read a part of an
// input before it writes that part of an output.
#pragma once

#include <shoal/core/status.hpp>
#include <shoal/core/view.hpp>

namespace shoal::op {

using core::load;
using core::Offset;

template <class... Ops>
struct Table {};

/// What decides an operation's types and limits, and how its matrices are shared out.
enum class Kind : char {
  factorisation,  ///< in the four floating types; a team holds the first operand
  product,        ///< in any type; teams hold tiles of the result, which cannot be an input
  copy,           ///< from any type to any other
};

/// What a team does with the rows that its members hold.
enum class Reach : char {
  rows,     ///< it passes them around
  columns,  ///< it also adds up columns, which a warp does best. Its extents are all fixed, or none
  upright,  ///< likewise, and it holds a wide matrix as its transpose. Unless the matrix is square,
            ///< it takes two of that shape, and the `held` ones are squares of the shorter side
};

/// The workspace that `run` takes.
struct Needs {
  int held = 1;     ///< matrices as large as the first operand, which take none if in registers
  int scratch = 0;  ///< calls of `make_scratch`
  int columns = 8;  ///< one for `make_column`, two for a row order, and three for divisors
  int column_blocks = 1;
  Reach reach = Reach::rows;
};

struct Defaults {
  static constexpr Kind kind = Kind::factorisation;
  /// The kinds of status that a checked call raises.
  static constexpr int failures = 0;
  /// What a matrix with a positive status is.
  static constexpr char const* breakdown = "singular";
  static constexpr Needs needs{};
  /// Whose rows of the GPU's tuning table it uses, if not those of its own name.
  static constexpr char const* tuned_as = "";
  /// An operation with the same `run` and operands' types, whose CPU kernels it can share.
  using SameCodeAs = void;
  /// The largest size for which the CPU has a kernel of its own, in registers.
  static constexpr int cpu_unrolled_up_to = 8;
};

}  // namespace shoal::op
