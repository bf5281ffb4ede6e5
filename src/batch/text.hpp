// Builds messages and generated code.
#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace shoal::detail {

template <class... Parts>
std::string text(Parts const&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  ((stream << std::boolalpha) << ... << parts);
  return std::move(stream).str();
}

}  // namespace shoal::detail
