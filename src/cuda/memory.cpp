#include "cuda/memory.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "cuda/stream.hpp"

namespace shoal::cuda {
namespace {

/// A pool of our own, so that the settings of the device's default one stay the user's. Mapping
/// memory anew costs more than working on it, so the pool keeps some of what is freed.
CUmemPoolHandle_st* pool_of(Device const& device) {
  static std::mutex mutex;
  static std::map<int, CUmemPoolHandle_st*> pools;
  std::scoped_lock const lock(mutex);
  CUmemPoolHandle_st*& pool = pools[device.ordinal];
  if (pool == nullptr) {
    OutsideCapture const outside;
    PoolProperties const properties{.device = device.ordinal};
    std::uint64_t kept = device.memory_bytes / 64;
    check(api().cuMemPoolCreate(&pool, &properties), "create a memory pool");
    check(api().cuMemPoolSetAttribute(pool, cu::mempool_attr_release_threshold, &kept),
          "set up a memory pool");
  }
  return pool;
}

}  // namespace

Memory::Memory(Device const& device, core::Offset bytes, Stream stream) : stream_(stream) {
  if (bytes == 0) return;
  int const result = static_cast<std::size_t>(bytes) > device.memory_bytes
                         ? error_out_of_memory
                         : api().cuMemAllocFromPoolAsync(&data_, bytes, pool_of(device), stream);
  if (result != 0) check(result, detail::text("allocate ", bytes, " bytes").c_str());
}

Memory::~Memory() {
  if (data_ == nullptr) return;
  if (Api const* const driver = api_if_started()) driver->cuMemFreeAsync(data_, stream_);
}

Memory::Memory(Memory&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), stream_(other.stream_) {}

Memory& Memory::operator=(Memory&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(stream_, other.stream_);
  return *this;
}

void copy(void* to, void const* from, core::Offset bytes, Stream stream) {
  if (bytes == 0) return;
  constexpr char const* action = "copy between host and device";
  check(api().cuMemcpyAsync(to, from, bytes, stream), action);
  check(api().cuStreamSynchronize(stream), action);
}

}  // namespace shoal::cuda
