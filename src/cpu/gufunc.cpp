#include "cpu/gufunc.hpp"

#include "batch/text.hpp"

namespace shoal::cpu {

std::string library_source(detail::Gufunc const& gufunc) {
  using detail::facts;
  using detail::text;
  std::string const real = text("cpu::Lanes<", facts(gufunc.precision()).in_kernels, ">");
  std::string ports;
  for (auto const& [rows, cols, dtype] : gufunc.operands) {
    ports += text(", cpu::GufuncPort<", real, ", ", facts(dtype).in_kernels, ", ", rows, ", ", cols,
                  ">");
  }
  return text("#include \"cpu/gufunc_kernel.hpp\"\n",
              gufunc.source_for(real, "core::OneThread", 1, detail::Holding::nothing),
              "using namespace shoal;\nextern \"C\" {\n[[gnu::visibility(\"default\")]] ",
              "auto* shoal_kernel = cpu::make_gufunc_kernel<op::Gufunc, ", real, ports, ">;\n}\n");
}

Kernel kernel_at(void* symbol) {
  using Maker = Kernel (*)(decltype(&record_statuses));
  return (*static_cast<Maker*>(symbol))(record_statuses);
}

}  // namespace shoal::cpu
