// Several results of one function, for a structured binding to name.
#pragma once

namespace shoal::fused {

template <class... Matrices>
struct Several;

template <class A, class B>
struct Several<A, B> {
  A first;
  B second;
};

template <class A, class B, class C>
struct Several<A, B, C> {
  A first;
  B second;
  C third;
};

template <class A, class B, class C, class D>
struct Several<A, B, C, D> {
  A first;
  B second;
  C third;
  D fourth;
};

}  // namespace shoal::fused
