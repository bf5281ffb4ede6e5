// Plane rotations, and their accumulation in the columns of a matrix of vectors.
#pragma once

#include <shoal/core/common.hpp>
#include <shoal/core/strips.hpp>

namespace shoal::core {

template <class Real>
struct alignas(Complex<Real>) Rotation {
  Real c, s;

  /// (x, y) = (c x + s y, c y - s x)
  template <class T>
  SHOAL_FN void apply(T& x, T& y) const {
    T const old_x = x;
    x = x * c + y * s;
    y = y * c - old_x * s;
  }
};

/// Sets `rotation` to take (f, g) to (r, 0), and returns r. They are parts of a normalised matrix,
/// so raising a g whose square would underflow is an error far below rounding.
template <class Real>
SHOAL_FN Real rotate_onto_first(Real f, Real g, Rotation<Real>& rotation) {
  Real const least_g = constant<Real>(is_single<Real> ? 0x1p-62 : 0x1p-500);
  g = select(abs(g) < least_g, least_g, g);
  Real const square = f * f + g * g;
  Real const inverse = Traits<Real>::rsqrt(square);
  rotation = {f * inverse, g * inverse};
  return square * inverse;
}

/// Stands for vectors that are not wanted.
struct NoVectors {};

template <class Z>
inline constexpr bool is_wanted = !is_same<Z, NoVectors>;

/// Applies the rotations of a sweep to neighbouring columns of `z`. One member finds them, and the
/// team then takes each of its rows through all of them.
template <class Z>
class Rotator {
  using T = typename Z::Value;
  using Turn = Rotation<RealOf<T>>;
  static constexpr bool at_once = Z::Team::solo && Z::in_registers;

 public:
  SHOAL_FN Rotator(Z& z, Shelf shelf) : z_(z), pending_(make_common<Turn>(z, shelf)) {}

  /// For columns i and i + 1.
  SHOAL_FN void add(int i, Turn turn) {
    if constexpr (at_once) {
      each(z_.rows(), [&](int r) { turn.apply(z_(r, i), z_(r, i + 1)); });
    } else {
      pending_(i, 0) = turn;
    }
  }

  /// The whole team calls this for the rotations [first, end), and after a barrier, `flush`.
  SHOAL_FN void pad(int first, int end) {
    if constexpr (Z::in_registers && !at_once) {
      each_own_row(z_, 0, [&](int /*r*/, int i) {
        if (i < first || i >= end) pending_(i, 0) = {1, 0};
      });
    }
  }

  SHOAL_FN void flush(int first, int end) {
    if constexpr (!Z::in_registers) {
      compiled_once(z_, [first, end, pending = pending_](Z& z) { carry(z, pending, first, end); });
    } else if constexpr (!at_once) {
      // A branch costs as much as a rotation, so there is one for each strip of them.
      in_strips(0, Fixed<greatest(Z::Rows::value - 1, 1)>{}, [&](auto strip) {
        if (strip.start >= end || strip.start + strip.width <= first) return;
        auto turns = zeros_for<Turn>(strip);
        strip([&](int place, int i) { turns[place] = pending_(i, 0); });
        strip([&](int place, int i) {
          if (i + 1 == z_.cols()) return;
          each(z_.own_rows(), [&](int r) { turns[place].apply(z_(r, i), z_(r, i + 1)); });
        });
      });
    }
  }

 private:
  using Pending = decltype(make_common<Turn>(declared<Z>(), Shelf{}));

  /// The column that two rotations share stays in registers between them.
  SHOAL_FN static void carry(Z const& z, Pending const& pending, int first, int end) {
    if (first >= end) return;
    in_strips(0, z.own_rows(), [&](auto rows) {
      auto carried = zeros_for<T>(rows);
      rows([&](int place, int r) { carried[place] = z(r, first); });
      each(first, end, [&](int i) {
        Turn const turn = pending(i, 0);
        auto const turned = [&](int place, int r) {
          T done = carried[place];
          carried[place] = z(r, i + 1);
          turn.apply(done, carried[place]);
          return done;
        };
        update_strip(rows, turned, [&](int r, T entry) { z(r, i) = entry; });
      });
      rows([&](int place, int r) { z(r, end) = carried[place]; });
    });
  }

  Z& z_;
  Pending pending_;
};

template <>
class Rotator<NoVectors> {
 public:
  SHOAL_FN Rotator(NoVectors /*z*/, Shelf /*shelf*/) {}

  template <class Turn>
  SHOAL_FN void add(int /*i*/, Turn /*turn*/) {}
  SHOAL_FN void pad(int /*first*/, int /*end*/) {}
  SHOAL_FN void flush(int /*first*/, int /*end*/) {}
};

}  // namespace shoal::core
