# A script that writes OUTPUT: a source file holding the HEADERS under ROOT, for NVRTC.
set(entries "")
foreach(header IN LISTS HEADERS)
  file(READ "${ROOT}/${header}" text)
  string(APPEND entries "    {\"${header}\", R\"header(${text})header\"},\n")
endforeach()
string(SHA256 digest "${entries}")

file(WRITE "${OUTPUT}" "#include \"cuda/headers.hpp\"

namespace shoal::cuda {

static constexpr Header headers[] = {
${entries}};

std::span<Header const> embedded_headers() { return headers; }
std::string_view embedded_headers_digest() { return \"${digest}\"; }

}  // namespace shoal::cuda
")
