// The options of the decompositions, for batches and for kernels alike.
#pragma once

namespace shoal {

/// Whether Q, or U and Vᴴ, have only min(rows, cols) vectors, or are square.
enum class Basis : char { reduced, complete };

/// What `funmh` can apply to a Hermitian matrix.
enum class Function : char { sqrt, invsqrt, log, exp };

}  // namespace shoal
