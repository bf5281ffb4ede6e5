// Makes an operation, which either driver can run, of a gufunc's body. The generated source derives
// a struct from `Scope`, with a `run` that loads the inputs, calls the body and stores its results.
#pragma once

#include <shoal/fused/decompositions.hpp>
#include <shoal/fused/polar.hpp>
#include <shoal/fused/reductions.hpp>
#include <shoal/fused/sort.hpp>
#include <shoal/fused/systems.hpp>
#include <shoal/kernel/arguments.hpp>

namespace shoal::fused {

/// Its members are the functions that make a matrix from no other.
class Scope {
 public:
  SHOAL_FN explicit Scope(Context& context) : context_(&context) {}

 protected:
  SHOAL_FN Real<> constant(double x) const {
    return generate<Kind::real, 1, 1>(*context_, [&](int /*i*/, int /*j*/) { return splat(x); });
  }

  template <int M, int N>
  SHOAL_FN Real<M, N> constant(Float const (&table)[M][N]) const {
    return generate<Kind::real, M, N>(*context_,
                                      [&](int i, int j) { return table[i][j] - RealEntry{}; });
  }

  template <int M, int N = 1>
  SHOAL_FN Real<M, N> zeros() const {
    return broadcast_to<M, N>(constant(0));
  }

  template <int M, int N = M>
  SHOAL_FN Real<M, N> eye() const {
    return generate<Kind::real, M, N>(
        *context_, [](int i, int j) { return core::select(i == j, splat(1), RealEntry{}); });
  }

  /// All the entries, a row at a time.
  template <int M, int N, class... Numbers>
  SHOAL_FN auto matrix(Numbers const&... numbers) const {
    static_assert(
        sizeof...(Numbers) == M * N && most(Facts<Numbers>::rows * Facts<Numbers>::cols...) == 1,
        "matrix<M, N> takes M times N numbers");
    constexpr Kind kind = widest<Numbers...>;
    Entry<kind> const entries[] = {own_entry<kind>(numbers, 0, 0)...};
    return generate<kind, M, N>(*context_, [&](int i, int j) { return entries[i * N + j]; });
  }

  template <class Loaded, class View>
  SHOAL_FN Loaded load(View const& view) const {
    Loaded a(*context_);
    view.read(a.own);
    if constexpr (Facts<Loaded>::kind == Kind::mask) {
      core::each_entry(a.own, [&](int r, int j) { a.own(r, j) = a.own(r, j) != 0; });
    }
    return a;
  }

 private:
  Context* context_;
};

template <class Body>
struct Operation : op::Defaults {
  /// A body keeps only the statuses that spoil its results.
  static constexpr int failures = core::singular;

  /// The arguments that are passed by value.
  double numbers[sizeof(kernel::Parameters) / sizeof(double)];

  template <class... Views>
  SHOAL_FN IntegerEntry run(Team team, Views... views) const {
    Context context(team);
    Body(context).run(numbers, views...);
    return context.status;
  }
};

}  // namespace shoal::fused
