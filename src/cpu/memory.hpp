// Host memory for workspaces and temporary copies.
#pragma once

#include <memory>
#include <new>

#include <shoal/error.hpp>

#include "batch/array.hpp"
#include "batch/text.hpp"

namespace shoal::cpu {

/// Uninitialised bytes, aligned for any vector.
class Memory {
 public:
  Memory() = default;

  explicit Memory(core::Offset bytes) {
    if (bytes == 0) return;
    data_.reset(static_cast<char*>(::operator new(bytes, alignment, std::nothrow)));
    if (!data_) {
      throw OutOfMemory(detail::text("shoal: could not allocate ", bytes,
                                     " bytes of host memory. Free some, or pass a smaller batch."));
    }
  }

  char* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Free {
    void operator()(char* data) const { ::operator delete(data, alignment); }
  };

  std::unique_ptr<char, Free> data_;
};

}  // namespace shoal::cpu
