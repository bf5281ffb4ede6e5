// The headers that kernels include, which the build copies into the library.
#pragma once

#include <span>
#include <string_view>

namespace shoal::cuda {

struct Header {
  char const* name;
  char const* text;
};

std::span<Header const> embedded_headers();

/// The SHA-256 of all their names and texts.
std::string_view embedded_headers_digest();

}  // namespace shoal::cuda
