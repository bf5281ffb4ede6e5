// Device memory, allocated and freed in stream order, so that neither waits for the GPU.
#pragma once

#include <shoal/core/config.hpp>

#include "cuda/device.hpp"

namespace shoal::cuda {

/// Uninitialised bytes for work on one stream. A context of the device must be current whenever
/// one is made or destroyed.
class Memory {
 public:
  Memory() = default;
  Memory(Device const& device, core::Offset bytes, Stream stream);
  ~Memory();
  Memory(Memory&& other) noexcept;
  Memory& operator=(Memory&& other) noexcept;

  char* data() const { return static_cast<char*>(data_); }

  /// Forgets the memory without freeing it.
  void abandon() { data_ = nullptr; }

 private:
  void* data_ = nullptr;
  Stream stream_ = nullptr;
};

/// Copies between host and device, in either direction, and waits until it is done.
void copy(void* to, void const* from, core::Offset bytes, Stream stream);

}  // namespace shoal::cuda
