// Textbook linear algebra in long double, which shares no code with the library.
#pragma once

#include <complex>
#include <random>
#include <vector>

#include <shoal/dtype.hpp>

namespace shoal::test {

using Number = std::complex<long double>;

struct Matrix {
  int rows;
  int cols;
  std::vector<Number> entries;

  Matrix(int rows, int cols) : rows(rows), cols(cols), entries(std::size_t{1} * rows * cols) {}

  Number& operator()(int i, int j) { return entries[i * cols + j]; }
  Number operator()(int i, int j) const { return entries[i * cols + j]; }
};

/// Numbers that are the same on every run and with every standard library.
class Random {  // NOLINT(bugprone-random-generator-seed)
 public:
  /// From `low` to `high`, both included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

  /// Entries in [-1, 1] that `dtype` holds exactly.
  Matrix matrix(int rows, int cols, DType dtype);

 private:
  std::mt19937 engine_;
};

long double epsilon_of(DType dtype);

Matrix operator*(Matrix const& a, Matrix const& b);
Matrix transpose(Matrix const& a);
Matrix conjugate(Matrix a);

/// LAPACK's factors, with 0-based pivots in a column.
struct Factors {
  Matrix lu;
  Matrix piv;
};

Factors factorise(Matrix a);
Matrix inverse(Matrix const& a);
Number determinant(Matrix const& a);

/// The matrix whose factors these are.
Matrix multiply_out(Factors const& factors);

/// In the infinity norm, as is the next. Entries that are NaN make it NaN.
long double relative_error(Matrix const& actual, Matrix const& expected);
long double condition_number(Matrix const& a);

}  // namespace shoal::test
