// Lets every member of a team see every entry of a matrix.
#pragma once

#include <shoal/fused/matrix.hpp>

namespace shoal::fused {

/// A view of a matrix that one thread has in registers, where every index must be a constant.
template <class T, int M, int N>
struct RegisterView : core::View<T, Fixed<M>, Fixed<N>, Fixed<N>, Fixed<1>> {};

/// So an algorithm that would loop over blocks of its columns takes them all at once.
template <class AnyTeam, class T, int M, int N>
SHOAL_FN auto make_column_block(AnyTeam team, RegisterView<T, M, N> const& source) {
  return core::make_matrix<T>(team, source.rows, source.cols);
}

/// Borrows from the workspace for as long as it lives. One thread borrows nothing, since its views
/// are of the matrices themselves.
class Exchange {
 public:
  SHOAL_FN explicit Exchange(Context const& context)
      : threads_(context.team.threads()), workspace_(*context.team.workspace) {}

  SHOAL_FN Team team() { return {threads_, &workspace_}; }

  /// A view through which to fill `a`. Then call `collect`.
  template <Kind K, int M, int N>
  SHOAL_FN auto place_for(Matrix<K, M, N>& a) {
    using T = Entry<K>;
    if constexpr (!Team::solo) {
      expect_room_for<M, N>();
      constexpr int pitch = exchange_pitch(N, sizeof(T));
      return view<M, N, pitch>(workspace_.take<T>(M * pitch));
    } else if constexpr (is_large<M, N>) {
      return view<M, N, slot_pitch(N)>(&a.own(0, 0));
    } else {
      return RegisterView<T, M, N>{view<M, N, N>(&a.own(0, 0))};
    }
  }

  template <class Place, Kind K, int M, int N>
  SHOAL_FN void collect(Place const& place, Matrix<K, M, N>& a) {
    if constexpr (!Team::solo) {
      threads_.sync();
      place.read(a.own);
    }
  }

  /// A view from which any member can read any entry of `a`.
  template <Kind K, int M, int N>
  SHOAL_FN auto publish(Matrix<K, M, N> const& a) {
    auto const place = place_for(const_cast<Matrix<K, M, N>&>(a));
    if constexpr (!Team::solo) {
      place.write(a.own);
      threads_.sync();
    }
    return place;
  }

 private:
  template <int M, int N, int Pitch, class T>
  SHOAL_FN static core::View<T, Fixed<M>, Fixed<N>, Fixed<Pitch>, Fixed<1>> view(T* data) {
    return {data, {}, {}, {}, {}};
  }

  Setting::Threads threads_;
  core::Workspace workspace_;
};

/// The matrix whose entries are `entry(view of a, i, j)`.
template <int M, int N, Kind K, int Rows, int Cols, class Function>
SHOAL_FN Matrix<K, M, N> gather(Matrix<K, Rows, Cols> const& a, Function const& entry) {
  Exchange exchange(*a.context);
  auto const whole = exchange.publish(a);
  return generate<K, M, N>(*a.context, [&](int i, int j) { return entry(whole, i, j); });
}

}  // namespace shoal::fused
