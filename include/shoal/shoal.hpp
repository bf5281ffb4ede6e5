// Linear algebra on batches of small matrices. A call runs where its data is: on the CPU for host
// memory, and on the GPU for device or managed memory. An output may be one of the inputs.
//
// Misuse throws `std::invalid_argument` before anything is written. A matrix that fails is NaN in
// every floating result, and does not affect its neighbours.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include <shoal/batch.hpp>
#include <shoal/device_batch.hpp>
#include <shoal/error.hpp>
#include <shoal/operation/choices.hpp>
#include <shoal/pointers.hpp>

struct CUstream_st;

namespace shoal {

struct Options {
  /// The `cudaStream_t` or `CUstream` to run on.
  CUstream_st* stream = nullptr;

  /// Whether to throw `LinAlgError` if a matrix fails, and to check a table of pointers that is in
  /// device memory. Either means waiting for the GPU.
  bool check = true;

  /// Receives each matrix's status, in the same kind of memory as the batch: 0 for success, k > 0
  /// if pivot k fails, -1 for input that is not finite, -2 for an iteration that did not converge,
  /// and -3 for pivots that are out of range.
  std::int32_t* info = nullptr;
};

enum class Transpose : std::uint8_t { none, transpose, conjugate_transpose };

enum class Uplo : std::uint8_t { lower, upper };
enum class Side : std::uint8_t { right, left };
enum class Diagonal : std::uint8_t { stored, unit };

/// out = a⁻¹. A singular matrix fails.
void inv(Batch const& a, Batch const& out, Options const& options = {});

/// out = a⁻¹ b, for vectors or matrices b. A singular matrix fails.
void solve(Batch const& a, Batch const& b, Batch const& out, Options const& options = {});

/// The determinants. No matrix fails.
void det(Batch const& a, Batch const& out, Options const& options = {});

/// The determinants as sign * exp(logabsdet), where `logabsdet` is real. No matrix fails.
void slogdet(Batch const& a, Batch const& sign, Batch const& logabsdet,
             Options const& options = {});

/// P a = L U, in LAPACK's format but with 0-based `int32_t` pivots, min(rows, cols) for each
/// matrix. A singular matrix gets valid factors; one that is not finite fails.
void lu_factor(Batch const& a, Batch const& lu, Batch const& piv, Options const& options = {});

/// Solves op(a) out = b, given `lu_factor`'s results. Singular or non-finite input fails.
void lu_solve(Batch const& lu, Batch const& piv, Batch const& b, Batch const& out,
              Transpose op = Transpose::none, Options const& options = {});

/// out = L, where a = L Lᴴ; or Lᴴ. It reads only that triangle of `a`, and zeroes the other in
/// `out`. A matrix that is not positive definite, or not finite, fails.
void cholesky(Batch const& a, Batch const& out, Uplo part = Uplo::lower,
              Options const& options = {});

/// Solves a out = b, given `cholesky`'s result. Singular or non-finite input fails.
void cho_solve(Batch const& c, Batch const& b, Batch const& out, Uplo part = Uplo::lower,
               Options const& options = {});

/// Both of those at once. A matrix that is not positive definite fails.
void solve_positive(Batch const& a, Batch const& b, Batch const& out, Uplo part = Uplo::lower,
                    Options const& options = {});

/// Solves op(a) out = b, reading only one triangle of `a`. Singular or non-finite input fails.
void solve_triangular(Batch const& a, Batch const& b, Batch const& out, Uplo part,
                      Transpose op = Transpose::none, Diagonal diagonal = Diagonal::stored,
                      Options const& options = {});

/// a = Q R, with LAPACK's signs; or R alone, with min(rows, cols) rows. No matrix fails.
void qr(Batch const& a, Batch const& q, Batch const& r, Basis basis = Basis::reduced,
        Options const& options = {});
void qr_r(Batch const& a, Batch const& r, Options const& options = {});

// In the rest of the decompositions, input that is not finite fails. Eigenvalues and singular
// values are real. In each eigenvector and each row of Vᴴ, the largest entry is real and positive.

/// The eigenvalues of Hermitian matrices in ascending order, and their vectors as columns. It reads
/// only one triangle.
void eigh(Batch const& a, Batch const& w, Batch const& v, Uplo part = Uplo::lower,
          Options const& options = {});
void eigvalsh(Batch const& a, Batch const& w, Uplo part = Uplo::lower, Options const& options = {});

/// Likewise for a v = w b v, with vᴴ b v = I. A b that is not positive definite fails.
void eigh(Batch const& a, Batch const& b, Batch const& w, Batch const& v, Uplo part = Uplo::lower,
          Options const& options = {});
void eigvalsh(Batch const& a, Batch const& b, Batch const& w, Uplo part = Uplo::lower,
              Options const& options = {});

/// a = u diag(s) vh, with s in descending order.
void svd(Batch const& a, Batch const& u, Batch const& s, Batch const& vh,
         Basis basis = Basis::reduced, Options const& options = {});
void svdvals(Batch const& a, Batch const& s, Options const& options = {});

/// The shortest x that minimises |a x - b|. Singular values up to `cutoff` times the largest count
/// as zero; the default is max(rows, cols) eps, or in single precision 4 min(rows, cols) eps.
/// `residuals` has a squared length for each column of b if a is tall, and is otherwise empty.
/// `rank` is `int32_t`.
void lstsq(Batch const& a, Batch const& b, Batch const& x, Batch const& residuals,
           Batch const& rank, Batch const& s, std::optional<double> cutoff = {},
           Options const& options = {});

/// The pseudoinverse, with the same cutoff.
void pinv(Batch const& a, Batch const& out, std::optional<double> cutoff = {},
          Options const& options = {});

/// a = u p, or p u on the left, where u has orthonormal columns or rows and p is semidefinite.
void polar(Batch const& a, Batch const& u, Batch const& p, Side side = Side::right,
           Options const& options = {});

/// The same for real squares, but u is the nearest rotation, so p may have a negative eigenvalue.
void proper_polar(Batch const& a, Batch const& u, Batch const& p, Side side = Side::right,
                  Options const& options = {});

/// A function of Hermitian matrices. One with an eigenvalue outside its domain fails.
void funmh(Batch const& a, Batch const& out, Function function, Uplo part = Uplo::lower,
           Options const& options = {});

/// The matrix exponential.
void expm(Batch const& a, Batch const& out, Options const& options = {});

/// out = a b. Two 8-bit operands give `int32_t`, and halves are summed in `float`. The result may
/// also have any type that can hold its natural one.
void matmul(Batch const& a, Batch const& b, Batch const& out, Options const& options = {});

/// out = a x, for vectors x.
void matvec(Batch const& a, Batch const& x, Batch const& out, Options const& options = {});

/// c = alpha a b + beta c, with types as for `matmul`. As in BLAS, a factor of 0 drops its whole
/// term, NaN and all.
void gemm(Batch const& a, Batch const& b, Batch const& c, std::complex<double> alpha = 1,
          std::complex<double> beta = 0, Options const& options = {});

/// c = alpha op_a(a) op_b(b) + beta c, with the arguments in the order of BLAS.
void gemm(Transpose op_a, Transpose op_b, std::complex<double> alpha, Batch const& a,
          Batch const& b, std::complex<double> beta, Batch const& c, Options const& options = {});

/// The most threads that a call on the CPU uses. The default is `SHOAL_NUM_THREADS`, or else the
/// number of cores that this process may run on, or `OMP_NUM_THREADS` if that is fewer.
void set_num_threads(int count);
int get_num_threads();

}  // namespace shoal
