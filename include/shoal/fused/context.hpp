// What the matrices of one run of a gufunc's body have in common, and where they are kept.
#pragma once

#include <shoal/core/status.hpp>
#include <shoal/core/view.hpp>
#include <shoal/fused/entry.hpp>
#include <shoal/fused/pitch.hpp>

namespace shoal::fused {

using Team = core::Team<Setting::Threads>;

class Context {
 public:
  Team team;

  /// That of the first function to fail.
  IntegerEntry status{};

  SHOAL_FN explicit Context(Team team) : team(team) {
    if constexpr (Setting::slots > 0) {
      pool_ = team.workspace->take<RealEntry>(core::Offset{Setting::slots} * Setting::slot_reals);
    }
  }

  /// The whole team calls it, and every member gets the same memory.
  SHOAL_FN RealEntry* take_slot() {
    int slot = 0;
    while (slot < Setting::slots && is_taken_[slot]) ++slot;
    if (slot == Setting::slots) core::trap();  // the body holds more than was counted
    is_taken_[slot] = true;
    team.sync();  // another member may still be reading the slot's last matrix
    return pool_ + core::Offset{slot} * Setting::slot_reals;
  }

  SHOAL_FN void give_back(RealEntry const* slot) {
    is_taken_[(slot - pool_) / Setting::slot_reals] = false;
  }

 private:
  RealEntry* pool_ = nullptr;
  bool is_taken_[Setting::slots + 1]{};
};

template <int... Sides>
SHOAL_FN constexpr void expect_room_for() {
  static_assert(most(Sides...) <= Setting::longest,
                "no side of this matrix may be longer than the longest in the signature");
}

/// Loops over a large matrix stay rolled, which registers would not allow.
template <int M, int N>
inline constexpr bool is_large = Setting::slots > 0 && (M * N > 64 || M > 16 || N > 16);

template <class T, int M, int N>
class Small : public core::InRegisters<Team, T, Fixed<M>, N> {
 public:
  SHOAL_FN explicit Small(Context& context) : Small::InRegisters(context.team, {}) {}
};

/// Owns a slot of the workspace.
template <class T, int M, int N>
class Large : public core::InMemory<Team, T> {
  static_assert(core::round_up(M, Team::size) * slot_pitch(N) * sizeof(T) <=
                    Setting::slot_reals * sizeof(RealEntry),
                "no side of this matrix may be longer than the longest in the signature");

 public:
  SHOAL_FN explicit Large(Context& context) : Large(context, context.take_slot()) {}
  SHOAL_FN Large(Large const& other) : Large(*other.context_) { *this = other; }
  SHOAL_FN Large(Large&& other) noexcept : Large(*other.context_, other.slot_) {
    other.slot_ = nullptr;
  }
  SHOAL_FN ~Large() {
    if (slot_ != nullptr) context_->give_back(slot_);
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each entry is assigned to itself
  SHOAL_FN Large& operator=(Large const& other) {
    core::each_entry(other, [&](int r, int j) { (*this)(r, j) = other(r, j); });
    return *this;
  }

 private:
  SHOAL_FN Large(Context& context, RealEntry* slot)
      : Large::InMemory(context.team, M, N, slot_pitch(N),
                        reinterpret_cast<T*>(slot) + context.team.rank()),
        context_(&context),
        slot_(slot) {}

  Context* context_;
  RealEntry* slot_;
};

}  // namespace shoal::fused
