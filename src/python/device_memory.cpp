#include "python/device_memory.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <tuple>

#include "cuda/memory.hpp"
#include "cuda/stream.hpp"
#include "python/dlpack.hpp"
#include "python/import.hpp"

namespace shoal::python {
namespace {

using namespace nb::literals;
using Address = std::uintptr_t;
using Bytes = nb::ndarray<std::uint8_t, nb::c_contig, nb::device::cpu>;
using ConstBytes = nb::ndarray<std::uint8_t const, nb::c_contig, nb::device::cpu>;

char* to_pointer(Address address) { return reinterpret_cast<char*>(address); }

cuda::Home home_of(Address address, int device) {
  cuda::api();
  return cuda::home_of(to_pointer(address)).value_or(cuda::Home{device});
}

class Allocation {
 public:
  Allocation(core::Offset bytes, std::optional<int> device) {
    cuda::ContextScope const scope({device.value_or(cuda::Home::any_device)});
    device_ = scope.device().ordinal;
    memory_ = cuda::Memory(scope.device(), bytes, nullptr);
  }

  ~Allocation() {
    try {
      cuda::ContextScope const scope({device_});
      memory_ = {};
    } catch (std::exception const&) {
      memory_.abandon();  // in a forked child, or once CUDA has shut down
    }
  }

  Allocation(Allocation const&) = delete;
  Allocation& operator=(Allocation const&) = delete;

  Address address() const { return reinterpret_cast<Address>(memory_.data()); }
  int device() const { return device_; }

 private:
  int device_;
  cuda::Memory memory_;
};

void upload(Address address, int device, ConstBytes const& bytes) {
  nb::gil_scoped_release const no_gil;
  cuda::ContextScope const scope(home_of(address, device));
  cuda::copy(to_pointer(address), bytes.data(), static_cast<core::Offset>(bytes.size()), nullptr);
}

void download(Address address, int device, Bytes const& bytes) {
  nb::gil_scoped_release const no_gil;
  cuda::ContextScope const scope(home_of(address, device));
  cuda::copy(bytes.data(), to_pointer(address), static_cast<core::Offset>(bytes.size()), nullptr);
}

void order_after_default(Address address, int device, nb::handle stream) {
  cuda::ContextScope const scope(home_of(address, device));
  cuda::order(nullptr, import_stream(stream, "DeviceArray"));
}

/// The device and the bounds of the allocation, or nothing for host memory.
std::optional<std::tuple<int, Address, Address>> locate(Address address) {
  std::optional<cuda::Home> const home = cuda::home_of(to_pointer(address));
  if (!home) return std::nullopt;
  std::span<char const> const whole = cuda::allocation_of(to_pointer(address));
  auto const start = reinterpret_cast<Address>(whole.data());
  return std::tuple{home->device, start, start + whole.size()};
}

}  // namespace

void bind_device_memory(nb::module_& module) {
  nb::class_<Allocation>(module, "Allocation")
      .def(nb::init<core::Offset, std::optional<int>>(), "nbytes"_a, "device"_a.none())
      .def_prop_ro("address", &Allocation::address)
      .def_prop_ro("device", &Allocation::device);
  module.def("upload", upload);
  module.def("download", download, "address"_a, "device"_a, "data"_a.noconvert());
  module.def("order_after_default", order_after_default);
  module.def("locate", locate);
  module.def("export_capsule", export_capsule);
}

}  // namespace shoal::python
