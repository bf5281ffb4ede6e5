#include "cuda/stream.hpp"

#include <cstdint>
#include <memory>

namespace shoal::cuda {
namespace {

/// The legacy default stream has two handles, 0 and 1.
bool is_legacy(Stream stream) { return reinterpret_cast<std::uintptr_t>(stream) <= 1; }

}  // namespace

bool is_capturing(Stream stream) {
  if (is_legacy(stream)) return false;
  int status = 0;
  check(api().cuStreamIsCapturing(stream, &status), "query a stream");
  return status != 0;
}

void order(Stream earlier, Stream later) {
  if (earlier == later || (is_legacy(earlier) && is_legacy(later))) return;
  if (is_capturing(earlier) != is_capturing(later)) return;
  constexpr char const* action = "make one stream wait for another";
  CUevent_st* event = nullptr;
  check(api().cuEventCreate(&event, cu::event_disable_timing), action);
  std::unique_ptr<CUevent_st, int (*)(CUevent_st*)> const owner(event, api().cuEventDestroy_v2);
  check(api().cuEventRecord(event, earlier), action);
  check(api().cuStreamWaitEvent(later, event, 0), action);
}

OutsideCapture::OutsideCapture() : driver_(&api()) {
  driver_->cuThreadExchangeStreamCaptureMode(&mode_);
}

OutsideCapture::~OutsideCapture() { driver_->cuThreadExchangeStreamCaptureMode(&mode_); }

}  // namespace shoal::cuda
