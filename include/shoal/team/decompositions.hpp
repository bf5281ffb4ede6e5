// QR, eigenvalues, the SVD and what is built on them, for a team. They are as in
// matrix/decompositions.hpp, with reduced bases. a is m x n, or n x n, and p is min(m, n).
#pragma once

#include <shoal/team/algorithms.hpp>

namespace shoal {
namespace front {

/// The extents of an m x n problem.
template <class Rows, class Cols>
struct Shape {
  Rows m;
  Cols n;
  decltype(core::least(Rows{}, Cols{})) p;
  core::Fixed<1> one;
};

/// Calls `body(run, shape)`, where `run(inputs...)(outputs...)` runs the operation on views.
template <class Op, class Team, class Memory, class Body>
SHOAL_FN int decompose(Op op, Team team, int m, int n, Memory& scratch, Body const& body) {
  static_assert(
      Memory::matrices >= Op::needs.held + (Op::needs.reach == op::Reach::upright ? 2 : 0),
      "this call needs a ScratchUpTo with room for more matrices: raise its fourth argument");
  return work(team, m, n, scratch, [&](auto workers, auto rows, auto cols) {
    auto const run = [&](auto... inputs) { return operation(op, workers, inputs...); };
    return body(run,
                Shape<decltype(rows), decltype(cols)>{rows, cols, core::least(rows, cols), {}});
  });
}

template <class Team, class A, class U, class P, class Memory, class T = typename Memory::Value>
SHOAL_FN int polar(bool proper, Team team, int m, int n, A a, U u, P p, Memory& scratch) {
  return decompose(op::polar(proper), team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n))(output<T>(u, is.m, is.n), output<T>(p, is.n, is.n));
  });
}

template <class Op, class Team, class A, class X, class Memory, class T = typename Memory::Value>
SHOAL_FN int function_of(Op op, Team team, int m, int n, A a, X x, Memory& scratch) {
  return decompose(op, team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n))(output<T>(x, is.n, is.m));
  });
}

}  // namespace front

/// q is m x p, and r is p x n.
template <class Team, class A, class Q, class R, class Memory, class T = typename Memory::Value>
SHOAL_FN int qr(Team team, int m, int n, A a, Q q, R r, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::Qr{}, team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n))(output<T>(q, is.m, is.p), output<T>(r, is.p, is.n));
  });
}

template <class Team, class A, class V, class Memory, class T = typename Memory::Value>
SHOAL_FN int eigh(Team team, int n, A a, typename Memory::Real* w, V v, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::Eigh{}, team, n, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.n, is.n))(output(w, is.n, is.one), output<T>(v, is.n, is.n));
  });
}

template <class Team, class A, class Memory, class T = typename Memory::Value>
SHOAL_FN int eigvalsh(Team team, int n, A a, typename Memory::Real* w, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::Eigvalsh{}, team, n, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.n, is.n))(output(w, is.n, is.one));
  });
}

/// a v = w b v, where b is positive definite.
template <class Team, class A, class B, class V, class Memory, class T = typename Memory::Value>
SHOAL_FN int eigh(Team team, int n, A a, B b, typename Memory::Real* w, V v, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::GeneralisedEigh{}, team, n, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.n, is.n), input<T>(b, is.n, is.n))(output(w, is.n, is.one),
                                                                 output<T>(v, is.n, is.n));
  });
}

template <class Team, class A, class B, class Memory, class T = typename Memory::Value>
SHOAL_FN int eigvalsh(Team team, int n, A a, B b, typename Memory::Real* w, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::GeneralisedEigvalsh{}, team, n, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.n, is.n), input<T>(b, is.n, is.n))(output(w, is.n, is.one));
  });
}

/// u is m x p, and vh is p x n.
template <class Team, class A, class U, class Vh, class Memory, class T = typename Memory::Value>
SHOAL_FN int svd(Team team, int m, int n, A a, U u, typename Memory::Real* s, Vh vh,
                 Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::Svd{}, team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n))(output<T>(u, is.m, is.p), output(s, is.p, is.one),
                                        output<T>(vh, is.p, is.n));
  });
}

template <class Team, class A, class Memory, class T = typename Memory::Value>
SHOAL_FN int svdvals(Team team, int m, int n, A a, typename Memory::Real* s, Memory& scratch) {
  using front::input, front::output;
  return front::decompose(op::Svdvals{}, team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n))(output(s, is.p, is.one));
  });
}

/// b is m x k, x is n x k, and `residuals` has k entries if m > n.
template <class Team, class A, class B, class X, class Memory, class T = typename Memory::Value>
SHOAL_FN int lstsq(Team team, int m, int n, int k, A a, B b, X x, typename Memory::Real* residuals,
                   int* rank, typename Memory::Real* s, Memory& scratch, double cutoff = -1) {
  using front::input, front::output;
  auto const problem = op::with_cutoff<op::Lstsq>(cutoff, cutoff >= 0);
  return front::decompose(problem, team, m, n, scratch, [&](auto run, auto is) {
    return run(input<T>(a, is.m, is.n), input<T>(b, is.m, k))(
        output<T>(x, is.n, k), output(residuals, m > n ? k : 0, is.one),
        front::scalar_output(*rank), output(s, is.p, is.one));
  });
}

/// x is n x m.
template <class Team, class A, class X, class Memory, class = typename Memory::Value>
SHOAL_FN int pinv(Team team, int m, int n, A a, X x, Memory& scratch, double cutoff = -1) {
  return front::function_of(op::with_cutoff<op::Pinv>(cutoff, cutoff >= 0), team, m, n, a, x,
                            scratch);
}

/// a = u p, where u is m x n.
template <class Team, class A, class U, class P, class Memory, class = typename Memory::Value>
SHOAL_FN int polar(Team team, int m, int n, A a, U u, P p, Memory& scratch) {
  return front::polar(/*proper=*/false, team, m, n, a, u, p, scratch);
}

template <class Team, class A, class U, class P, class Memory, class T = typename Memory::Value>
SHOAL_FN int proper_polar(Team team, int n, A a, U u, P p, Memory& scratch) {
  static_assert(!core::is_complex<T>, "only a real matrix has a nearest rotation");
  return front::polar(/*proper=*/true, team, n, n, a, u, p, scratch);
}

template <class Team, class A, class X, class Memory, class = typename Memory::Value>
SHOAL_FN int funmh(Team team, int n, A a, X x, Function function, Memory& scratch) {
  return front::function_of(op::funmh(function), team, n, n, a, x, scratch);
}

template <class Team, class A, class X, class Memory, class = typename Memory::Value>
SHOAL_FN int expm(Team team, int n, A a, X x, Memory& scratch) {
  return front::function_of(op::Expm{}, team, n, n, a, x, scratch);
}

}  // namespace shoal
