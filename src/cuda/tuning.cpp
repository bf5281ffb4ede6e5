#include "cuda/tuning.hpp"

namespace shoal::cuda {
namespace {

thread_local std::optional<Tuning> forced;

}  // namespace

std::optional<Tuning> find_tuning(detail::Operation const& /*operation*/, DType dtype, int size) {
  if (forced) return forced;
  int const words = detail::size_of(dtype) / 4;
  if (size > 64 || size * words > 192) return std::nullopt;
  int team = 1;
  while (team < size && core::ceil_div(size, team) * size * words > 72) team *= 2;
  return Tuning{team, 64};
}

void override_tuning(std::optional<Tuning> tuning) { forced = tuning; }

}  // namespace shoal::cuda
