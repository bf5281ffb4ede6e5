// Batched QR factorisations, with LAPACK's signs.
#pragma once

#include <shoal/algorithm/qr.hpp>
#include <shoal/operation/operation.hpp>

namespace shoal::op {

/// R alone.
struct QrR : Defaults {
  static constexpr char const* name = "qr";
  static constexpr char const* type = "QrR";
  static constexpr char const* signature = "(m,n) a -> (min,n) r";
  static constexpr char const* tuned_as = "qr_r";
  static constexpr Needs needs{1, 0, /*columns=*/2, /*column_blocks=*/0, Reach::columns};
  static constexpr int cpu_unrolled_up_to = 4;

  template <class Team, class A, class R>
  SHOAL_FN static auto run(Team team, A a, R r) {
    core::HouseholderQr qr(load(team, a));
    auto const status = qr.check_and_factor();
    auto triangle = room_over(qr.factors, r.rows);
    qr.get_r(triangle);
    r.write(triangle);
    return status.code();
  }
};

struct Qr : Defaults {
  static constexpr char const* name = "qr";
  static constexpr char const* type = "Qr";
  static constexpr char const* signature = "(m,n) a -> (m,min) q, (min,n) r";
  static constexpr Needs needs{/*held=*/2, 0, /*columns=*/2, 1, Reach::columns};

  template <class Team, class A, class Q, class R>
  SHOAL_FN static auto run(Team team, A a, Q q, R r) {
    core::HouseholderQr qr(load(team, a));
    auto const status = qr.check_and_factor();
    auto triangle = core::make_matrix<typename A::Value>(team, r.rows, a.cols);
    qr.get_r(triangle);
    r.write(triangle);
    qr.write_complement(q);
    qr.form_q();
    write_leading(q, qr.factors);
    return status.code();
  }
};

struct CompleteQr : Qr {
  using SameCodeAs = Qr;
  static constexpr char const* type = "CompleteQr";
  static constexpr char const* signature = "(m,n) a -> (m,m) q, (m,n) r";
};

}  // namespace shoal::op
