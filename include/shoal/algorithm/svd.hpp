// The SVD of a matrix of any shape. A wide one is transposed as it is loaded, and a tall one is
// first made square by QR. The whole team calls every function here.
#pragma once

#include <shoal/algorithm/bidiagonal.hpp>
#include <shoal/algorithm/qr.hpp>
#include <shoal/algorithm/scaling.hpp>
#include <shoal/algorithm/spectral.hpp>

namespace shoal::core {

/// A, or Aᵀ if it `is_wide`, as 2^exponent Q [U; 0] diag(band) Vᴴ, where U and V are square.
template <class Team, class Source, bool Vectors = true>
class SingularValues {
  using T = typename Source::Value;
  using Long = decltype(greatest(declared<Source>().rows, declared<Source>().cols));
  using Short = decltype(least(declared<Source>().rows, declared<Source>().cols));
  using Upright = decltype(make_matrix<T>(declared<Team>(), Long{}, Short{}));
  using Square = decltype(make_matrix<T>(declared<Team>(), Short{}, Short{}));

  decltype(declared<Source>().rows) rows_;
  decltype(declared<Source>().cols) cols_;

 public:
  HouseholderQr<Upright> q;  ///< unless it `is_square`
  Square u;
  Either<Vectors, Square, NoVectors> v;
  Band<Square> band;
  IndexOf<T> exponent;
  RealOf<T> determinant;  ///< of U V, if they are real

  SHOAL_FN SingularValues(Team team, Source const& a, Status<T>& status)
      : rows_(a.rows),
        cols_(a.cols),
        q(load_upright(team, a)),
        u(room_for_u()),
        v(room_for_v()),
        band(u),
        exponent(normalise(q.factors, status)) {
    if (!is_square()) {
      q.factor();
      q.get_r(u);
    } else if constexpr (is_always_square<Upright>) {
      u = q.factors;
    }
    determinant = find_singular_values(u, v, band, status);
  }

  SHOAL_FN bool is_wide() const { return rows_ < cols_; }
  SHOAL_FN bool is_square() const { return rows_ == cols_; }

  /// Room for a matrix of the shape of A or Aᵀ, whichever is upright.
  SHOAL_FN Upright make_upright() const {
    return make_matrix<T>(u.team(), q.factors.rows(), q.factors.cols());
  }

  /// Q [U; 0], which takes U's place if they have one shape.
  SHOAL_FN Upright left_vectors() {
    if constexpr (is_same<Upright, Square>) {
      if (is_square()) return u;
    }
    Upright vectors = make_upright();
    each_entry(vectors, [&](int r, int j) { vectors(r, j) = r < u.own_rows() ? u(r, j) : T{}; });
    q.apply(vectors);
    return vectors;
  }

  /// c = Q [U; 0] diag(w) Vᴴ, with the band's weights.
  SHOAL_FN void compose_upright(Upright& c) {
    compose(c, u, band, v);
    if (!is_square()) q.apply(c);
  }

  /// Writes an upright matrix to a view that has the shape of A.
  template <class To>
  SHOAL_FN void write_as_given(Upright const& c, To const& to) const {
    if (is_wide()) {
      to.transposed().write(c);
    } else {
      to.write(c);
    }
  }

  /// Streams L diag(w) Lᴴ, where L = Q [U; 0], to a view, whose both sides are the long one.
  template <class To>
  SHOAL_FN void write_left_weighted(To const& to) {
    if constexpr (!is_always_square<Upright>) {
      auto units = q.make_block();
      auto images = q.make_block();
      auto const weigh = [&](int k, int /*j*/, T part) { return part * band[k].off; };
      stream_units(units, 0, [&](int first) {
        q.apply_adjoint(units);
        transform(images, u, weigh, u, units);
        q.apply(images);
        to.columns(first, images.cols()).write(images);
      });
    }
  }

 private:
  SHOAL_FN Upright load_upright(Team team, Source const& a) const {
    Upright upright = make_matrix<T>(team, greatest(a.rows, a.cols), least(a.rows, a.cols));
    if (is_wide()) {
      a.transposed().read(upright);
    } else {
      a.read(upright);
    }
    return upright;
  }

  SHOAL_FN Square make_square() const {
    return make_matrix<T>(q.factors.team(), q.factors.cols(), q.factors.cols());
  }

  SHOAL_FN Square room_for_u() const {
    if constexpr (!Square::in_registers) {
      if (is_square()) return q.factors;
    }
    return make_square();
  }

  SHOAL_FN auto room_for_v() const {
    if constexpr (Vectors) {
      return make_square();
    } else {
      return NoVectors{};
    }
  }
};

}  // namespace shoal::core
