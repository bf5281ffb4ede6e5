// Ordering between streams. Everything here works in the current context.
#pragma once

#include "cuda/api.hpp"

namespace shoal::cuda {

bool is_capturing(Stream stream);

/// Makes `later` wait for the work that `earlier` has been given. A graph cannot depend on work
/// outside it, so this does nothing if only one of them is being captured.
void order(Stream earlier, Stream later);

/// While it lives, this thread may make one-off calls that a graph capture would otherwise forbid.
class OutsideCapture {
 public:
  OutsideCapture();
  ~OutsideCapture();
  OutsideCapture(OutsideCapture const&) = delete;
  OutsideCapture& operator=(OutsideCapture const&) = delete;

 private:
  Api const* driver_;
  int mode_ = cu::stream_capture_mode_relaxed;
};

}  // namespace shoal::cuda
