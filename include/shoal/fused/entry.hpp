// The entries of a gufunc's matrices. A gufunc is compiled for one precision and one team, which
// its source names in `shoal::fused::Setting` before it includes any of these headers:
//
//   Real         float or double, or on the CPU a vector of them
//   Threads      the team, as `core::OneThread` describes
//   longest      the longest side that the workspace was sized for
//   slots        how many large matrices the workspace has room for; 0 keeps all in registers
//   slot_reals   the size of each
#pragma once

#include <shoal/core/divisor.hpp>
#include <shoal/core/team.hpp>
#include <shoal/matrix/cuda_vectors.hpp>

namespace shoal::fused {

using core::each;
using core::Either;
using core::Fixed;
using front::Require;

using RealEntry = Setting::Real;
using ComplexEntry = core::Complex<RealEntry>;
using IntegerEntry = core::IndexOf<RealEntry>;
using MaskEntry = decltype(RealEntry{} == 0);

/// One lane of a real entry.
using Float = core::Traits<RealEntry>::Base;

SHOAL_FN double infinity() { return core::bit_cast<double>(0x7ffULL << 52U); }
SHOAL_FN double not_a_number() { return core::bit_cast<double>(0xfffULL << 51U); }

/// Each converts to those after it. Matrices are told apart by this and not by their entries' type,
/// which on the CPU is the same for masks and integers.
enum class Kind : char { mask, integer, real, complex };

template <Kind K>
using Entry = Either<
    K == Kind::mask, MaskEntry,
    Either<K == Kind::integer, IntegerEntry, Either<K == Kind::real, RealEntry, ComplexEntry>>>;

template <class First, class... Rest>
SHOAL_FN constexpr First most(First first, Rest... rest) {
  ((first = rest > first ? rest : first), ...);
  return first;
}

/// `value` in every lane. Subtracting zero keeps the sign of -0.
SHOAL_FN RealEntry splat(double value) { return static_cast<Float>(value) - RealEntry{}; }

template <Kind To, Kind From>
SHOAL_FN Entry<To> widen(Entry<From> x) {
  static_assert(From <= To, "this takes real numbers, or masks: see real(), abs() and != 0");
  if constexpr (From == To) {
    return x;
  } else if constexpr (To == Kind::complex) {
    return ComplexEntry(widen<Kind::real, From>(x));
  } else if constexpr (From == Kind::mask) {
    return core::select(x, Entry<To>{} + 1, Entry<To>{});
  } else {
    return core::Traits<RealEntry>::from_integer(x);
  }
}

/// Applies a function of plain numbers to each lane.
template <class Result = RealEntry, class Function, class... Entries>
SHOAL_FN Result by_lane(Function const& function, Entries... entries) {
  constexpr int lanes = core::Traits<RealEntry>::lanes;
  if constexpr (lanes == 1) {
    return static_cast<Result>(function(entries...));
  } else {
    Result result{};
    each(lanes, [&](int lane) { result[lane] = function(entries[lane]...); });
    return result;
  }
}

/// What brings the exponent of `x` near zero, so that its square is in range.
SHOAL_FN RealEntry scale_for(RealEntry x) { return core::Split<RealEntry>(x).scale; }

SHOAL_FN RealEntry square_root(RealEntry x) { return core::Traits<RealEntry>::sqrt(x); }

SHOAL_FN RealEntry modulus(RealEntry x) { return core::abs(x); }
SHOAL_FN RealEntry modulus(ComplexEntry z) {
  RealEntry const scale = scale_for(largest_part(z));
  return square_root(squared_modulus(z * scale)) / scale;
}

// As in NumPy, NaN wins.
SHOAL_FN RealEntry lesser(RealEntry x, RealEntry y) { return core::select(x < y || x != x, x, y); }
SHOAL_FN RealEntry greater(RealEntry x, RealEntry y) { return core::select(x > y || x != x, x, y); }

SHOAL_FN MaskEntry are_equal(RealEntry x, RealEntry y) { return x == y; }
SHOAL_FN MaskEntry are_equal(ComplexEntry z, ComplexEntry w) {
  return z.re == w.re && z.im == w.im;
}

// A real operand is not made complex first, which would double the work.
SHOAL_FN RealEntry times(RealEntry x, RealEntry y) { return x * y; }
SHOAL_FN ComplexEntry times(RealEntry x, ComplexEntry z) { return z * x; }
SHOAL_FN ComplexEntry times(ComplexEntry z, RealEntry x) { return z * x; }
SHOAL_FN ComplexEntry times(ComplexEntry z, ComplexEntry w) { return z * w; }

SHOAL_FN RealEntry over(RealEntry x, RealEntry y) { return x / y; }
SHOAL_FN ComplexEntry over(ComplexEntry z, RealEntry x) { return ComplexEntry(z.re / x, z.im / x); }
SHOAL_FN ComplexEntry over(ComplexEntry z, ComplexEntry w) {
  return select(is_zero(w), z * splat(infinity()), core::Divisor<ComplexEntry>(w)(z));
}
SHOAL_FN ComplexEntry over(RealEntry x, ComplexEntry w) { return over(ComplexEntry(x), w); }

}  // namespace shoal::fused
