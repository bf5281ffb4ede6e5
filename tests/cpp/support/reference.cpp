// Textbook linear algebra in long double.
#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "batch/dtypes.hpp"

namespace shoal::test {
namespace {

long double norm(Matrix const& a) {
  long double largest = 0;
  for (int i = 0; i < a.rows; ++i) {
    long double sum = 0;
    for (int j = 0; j < a.cols; ++j) sum += std::abs(a(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

void swap_rows(Matrix& a, int k, Number other) {
  for (int j = 0; j < a.cols; ++j) std::swap(a(k, j), a(static_cast<int>(other.real()), j));
}

/// Takes `factor` times row k from row i, in the columns from `first` on.
void subtract_row(Matrix& a, int i, Number factor, int k, int first = 0) {
  for (int j = first; j < a.cols; ++j) a(i, j) -= factor * a(k, j);
}

}  // namespace

Matrix Random::matrix(int rows, int cols, DType dtype) {
  constexpr int steps = 1U << 20U;
  Matrix a(rows, cols);
  for (Number& entry : a.entries) {
    entry.real(between(-steps, steps));
    if (detail::is_complex(dtype)) entry.imag(between(-steps, steps));
    entry /= steps;
  }
  return a;
}

long double epsilon_of(DType dtype) {
  return detail::is_single(dtype) ? std::numeric_limits<float>::epsilon()
                                  : std::numeric_limits<double>::epsilon();
}

Matrix operator*(Matrix const& a, Matrix const& b) {
  Matrix c(a.rows, b.cols);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < b.cols; ++j) {
      for (int k = 0; k < a.cols; ++k) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

Matrix transpose(Matrix const& a) {
  Matrix t(a.cols, a.rows);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.cols; ++j) t(j, i) = a(i, j);
  }
  return t;
}

Matrix conjugate(Matrix a) {
  for (Number& entry : a.entries) entry = std::conj(entry);
  return a;
}

Factors factorise(Matrix a) {
  auto const size = [](Number z) { return std::abs(z.real()) + std::abs(z.imag()); };
  Matrix piv(std::min(a.rows, a.cols), 1);
  for (int k = 0; k < piv.rows; ++k) {
    int p = k;
    for (int i = k + 1; i < a.rows; ++i) {
      if (size(a(i, k)) > size(a(p, k))) p = i;
    }
    piv(k, 0) = p;
    swap_rows(a, k, piv(k, 0));
    if (size(a(k, k)) == 0) continue;
    for (int i = k + 1; i < a.rows; ++i) {
      a(i, k) /= a(k, k);
      subtract_row(a, i, a(i, k), k, k + 1);
    }
  }
  return {a, piv};
}

Matrix inverse(Matrix const& a) {
  auto const [lu, piv] = factorise(a);
  int const n = a.rows;
  Matrix x(n, n);
  for (int k = 0; k < n; ++k) x(k, k) = 1;
  for (int k = 0; k < n; ++k) swap_rows(x, k, piv(k, 0));
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < i; ++k) subtract_row(x, i, lu(i, k), k);
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int k = i + 1; k < n; ++k) subtract_row(x, i, lu(i, k), k);
    for (int j = 0; j < n; ++j) x(i, j) /= lu(i, i);
  }
  return x;
}

Number determinant(Matrix const& a) {
  auto const [lu, piv] = factorise(a);
  Number product = 1;
  for (int k = 0; k < a.rows; ++k) product *= piv(k, 0) == Number(k) ? lu(k, k) : -lu(k, k);
  return product;
}

Matrix multiply_out(Factors const& factors) {
  auto const& [lu, piv] = factors;
  Matrix l(lu.rows, piv.rows);
  Matrix u(piv.rows, lu.cols);
  for (int i = 0; i < lu.rows; ++i) {
    for (int j = 0; j < lu.cols; ++j) (i > j ? l : u)(i, j) = lu(i, j);
  }
  for (int k = 0; k < piv.rows; ++k) l(k, k) = 1;
  Matrix a = l * u;
  for (int k = piv.rows - 1; k >= 0; --k) swap_rows(a, k, piv(k, 0));
  return a;
}

long double relative_error(Matrix const& actual, Matrix const& expected) {
  Matrix difference = expected;
  for (std::size_t i = 0; i < expected.entries.size(); ++i) {
    difference.entries[i] -= actual.entries.at(i);
  }
  return norm(difference) == 0 ? 0 : norm(difference) / norm(expected);
}

long double condition_number(Matrix const& a) { return norm(a) * norm(inverse(a)); }

}  // namespace shoal::test
