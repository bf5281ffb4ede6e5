// One small matrix in one thread's registers, in a kernel or on the host. It needs no library.
//
//   auto const a = shoal::load<4, 4>(in + 16 * i);
//   shoal::store(out + 16 * i, shoal::inv(a) * a);
//
// The algorithms are those that the batched calls run. A matrix that fails gives NaN.
#pragma once

#include <shoal/compat/macros.hpp>

extern "C++" {  // PyCUDA puts a whole source in extern "C", where templates are illegal
#include <shoal/matrix/algorithms.hpp>
#include <shoal/matrix/decompositions.hpp>
#include <shoal/matrix/functions.hpp>
#include <shoal/matrix/memory.hpp>
#include <shoal/matrix/operators.hpp>
}
