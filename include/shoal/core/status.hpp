// What went wrong with one matrix, gathered without branches.
#pragma once

#include <shoal/core/complex.hpp>

namespace shoal::core {

/// Status codes. A positive one is the 1-based number of the pivot that failed.
inline constexpr int status_success = 0;
inline constexpr int status_not_finite = -1;
inline constexpr int status_not_converged = -2;
inline constexpr int status_bad_pivots = -3;

/// Kinds of status, as bits, so that an operation can say which of them are failures.
enum Failure : int { singular = 1, not_finite = 2, bad_pivots = 4, not_converged = 8 };

SHOAL_FN int kind_of(int status) {
  if (status == status_success) return 0;
  if (status > 0) return singular;
  if (status == status_not_converged) return not_converged;
  return status == status_not_finite ? not_finite : bad_pivots;
}

/// Whether a matrix's floating results must be replaced by NaN, given the operation's failures.
SHOAL_FN bool spoils_results(int status, int failures) {
  return status < 0 || (status > 0 && (failures & singular) != 0);
}

template <class T>
class Status {
 public:
  /// Records `code` where `failed` holds. The first failure stands.
  template <class Mask>
  SHOAL_FN void fail_if(Mask failed, int code) {
    first_ = select(failed && first_ == 0, index<T>(code), first_);
  }

  template <class Value>
  SHOAL_FN void require_finite(Value x) {
    taint_ = taint(taint_, x);
  }

  /// Elimination spreads a NaN or an infinity anywhere in a square matrix to some pivot, so
  /// checking the pivots checks the matrix.
  SHOAL_FN void check_pivot(T pivot, int k) {
    fail_if(is_zero(pivot), k + 1);
    require_finite(pivot);
  }

  /// Adds the status of a later stage.
  SHOAL_FN void merge(Status const& later) {
    first_ = select(first_ == 0, later.first_, first_);
    require_finite(later.taint_);
  }

  SHOAL_FN IndexOf<T> code() const {
    return select(taint_ == 0, first_, index<T>(status_not_finite));
  }

 private:
  IndexOf<T> first_{};
  RealOf<T> taint_{};
};

}  // namespace shoal::core
