// What the QR iterations on a band have in common: finding the block that is still coupled, and
// taking a chain of rotations down it. Each lane has its own block, and once it has converged,
// nothing more happens to it.
#pragma once

#include <shoal/algorithm/band.hpp>
#include <shoal/algorithm/rotation.hpp>
#include <shoal/core/reduction.hpp>
#include <shoal/core/status.hpp>

namespace shoal::core {

/// Rows `first` to `last` of a band, in each lane.
template <class AnyBand>
struct CoupledBlock {
  using Real = typename AnyBand::Real;
  using Index = typename AnyBand::Index;
  using Entry = typename AnyBand::Entry;

  /// Whether an index is one number that can address memory.
  static constexpr bool is_direct = Traits<Real>::lanes == 1 && !AnyBand::in_registers;

  Index first, last;
  int lowest, highest;  ///< over all lanes

  SHOAL_FN auto is_left() const { return first < last; }

  /// The same where `mask` holds, and elsewhere empty.
  template <class Mask>
  SHOAL_FN CoupledBlock where(Mask mask) const {
    CoupledBlock part{first, select(mask, last, first), lowest, highest};
    if constexpr (is_direct) part.highest = part.last;
    return part;
  }

  /// The entry in row `i`, which is in the block.
  SHOAL_FN Entry get(AnyBand const& band, Index i) const {
    if constexpr (is_direct) {
      return band[i];
    } else {
      Entry found = band[0];
      band.template each_row<1>(lowest, highest + 1, [&](int row) {
        found = select_whole<Real>(i == row, band[row], found);
      });
      return found;
    }
  }

  /// One member takes a chase down the block. `chase.advance(next, turns...)` takes the next row's
  /// entry, finds a rotation for each rotator, and returns the new entry of the row before.
  /// `chase.finish()` returns that of the last row.
  template <class Chase, class... Rotators>
  SHOAL_FN void sweep(AnyBand& band, Chase chase, Rotators&... rotators) const {
    Entry upcoming = band[least(lowest + 1, highest)];  // loaded a step early
    band.template each_row<1>(lowest + 1, highest + 1, [&](int next) {
      Entry const entry = upcoming;
      upcoming = band[least(next + 1, highest)];
      auto const is_inside = contains_step_to(next);
      if (AnyBand::in_registers && !any(is_inside)) return;
      Chase moved = chase;
      Rotation<Real> turns[sizeof...(Rotators)];
      Entry done = moved.advance(entry, turns);
      done.off = select(first == next - 1, Real{}, done.off);
      band[next - 1] = select_whole<Real>(is_inside, done, band[next - 1]);
      chase = select_whole<Real>(is_inside, moved, chase);
      Rotation<Real> const none{constant<Real>(1), Real{}};
      int turn = 0;
      (rotators.add(next - 1, select_whole<Real>(is_inside, turns[turn++], none)), ...);
    });
    Entry const end = chase.finish();
    if constexpr (is_direct) {
      band[last] = end;
    } else {
      band.template each_row<1>(lowest + 1, highest + 1, [&](int row) {
        band[row] = select_whole<Real>(is_left() && last == row, end, band[row]);
      });
    }
  }

  /// Applies the rotations of `sweep`, and shows all members its band. The whole team calls it.
  template <class Team, class... Rotators>
  SHOAL_FN void finish_sweep(Team team, Rotators&... rotators) const {
    (rotators.pad(lowest, highest), ...);
    team.sync();
    if (any(is_left())) (rotators.flush(lowest, highest), ...);
  }

 private:
  SHOAL_FN auto contains_step_to(int row) const {
    if constexpr (is_direct) {
      return true;
    } else {
      return first < row && row <= last;
    }
  }
};

/// Calls `body(i)` for this member's share of the rows from 1 to `highest`, and perhaps beyond.
template <class AnyBand, class Body>
SHOAL_FN void each_coupling(AnyBand const& band, int highest, Body const& body) {
  if constexpr (AnyBand::Team::solo) {
    band.template each_row<1>(1, highest + 1, body);
  } else {
    each_own_row(band, 0, [&](int /*r*/, int i) {
      if (i > 0) body(i);
    });
  }
}

/// When a coupling counts as zero: below `tolerance` times the sum of its neighbours, or below a
/// floor. Small blocks get full accuracy of their own, unless that takes too long. A NaN couples
/// nothing.
template <class Real>
struct Negligible {
  Real tolerance, floor;

  SHOAL_FN Negligible(double tolerance, bool is_overdue)
      : tolerance(constant<Real>(tolerance)),
        floor(is_overdue ? constant<Real>(epsilon<Real>)
                         : constant<Real>(is_single<Real> ? 0x1p-42 : 0x1p-200)) {}

  template <class AnyBand>
  SHOAL_FN auto is_exceeded(AnyBand const& band, int i) const {
    return abs(band[i].off) >
           (abs(band[i - 1].diagonal) + abs(band[i].diagonal)) * tolerance + floor;
  }
};

/// Zeroes the negligible couplings of rows up to `highest`, and returns the last block that is
/// left.
template <class AnyBand, class Real>
SHOAL_FN CoupledBlock<AnyBand> deflate(AnyBand& band, int highest, Negligible<Real> negligible) {
  using Index = IndexOf<Real>;
  Index last{};
  each_coupling(band, highest, [&](int i) {
    auto const is_coupled = negligible.is_exceeded(band, i);
    band[i].off = select(is_coupled, band[i].off, Real{});
    last = select(is_coupled, index<Real>(i), last);
  });
  last = last_in(band.team(), last);
  Index first{};
  each_coupling(band, highest, [&](int i) {
    first = select(band[i].off == 0 && i < last, index<Real>(i), first);
  });
  first = last_in(band.team(), first);

  if constexpr (AnyBand::in_registers) {
    return {first, last, 0, band.rows() - 1};
  } else if constexpr (Traits<Real>::lanes == 1) {
    return {first, last, first, last};
  } else {
    int lowest = 0;
    while (highest > 0 && !any(last == highest)) --highest;
    while (lowest < highest && !any(first == lowest && first < last)) ++lowest;
    return {first, last, lowest, highest};
  }
}

/// Calls `improve(find(negligible))` until no block is left, which should take a few sweeps for
/// each of `values` values. The whole team calls it. There is a barrier before `improve`, which
/// ends with `finish_sweep`.
template <class Team, class T, class Find, class Improve>
SHOAL_FN void converge(Team team, int values, double tolerance, Status<T>& status, Find const& find,
                       Improve const& improve) {
  int const most = 30 * values;
  SHOAL_NO_UNROLL
  for (int sweeps = 0; sweeps <= most; ++sweeps) {
    auto const block = find(Negligible<RealOf<T>>(tolerance, sweeps > 4 * values + 8));
    if (!team.sync_any(any(block.is_left()))) break;
    if (sweeps == most) {
      status.fail_if(block.is_left(), status_not_converged);
    } else {
      improve(block);
    }
  }
}

/// Makes a normalised band diagonal. Each lane goes on to its next block as soon as it can.
template <class AnyBand, class T, class Improve>
SHOAL_FN void iterate(AnyBand& band, double tolerance, Status<T>& status, Improve const& improve) {
  int highest = band.rows() - 1;
  band.team().sync();
  auto const find = [&](auto negligible) {
    auto const block = deflate(band, highest, negligible);
    if (!AnyBand::in_registers) highest = block.highest;
    return block;
  };
  converge(band.team(), band.rows(), tolerance, status, find, improve);
}

/// The same for a band in registers, with all lanes at the same last row. That is then a constant,
/// which saves much selecting, at the price of a copy of `improve` for each row.
template <class AnyBand, class T, class Improve>
SHOAL_FN void iterate_by_rows(AnyBand& band, double tolerance, Status<T>& status,
                              Improve const& improve) {
  each_reversed(band.rows(), [&](int last) {
    auto const find = [&](auto negligible) {
      IndexOf<T> first{};
      each_coupling(band, last, [&](int i) {
        first = select(negligible.is_exceeded(band, i), first, index<T>(i));
      });
      return CoupledBlock<AnyBand>{first, index<T>(last), 0, last};
    };
    if (last > 0) converge(band.team(), 1, tolerance, status, find, improve);
  });
}

}  // namespace shoal::core
