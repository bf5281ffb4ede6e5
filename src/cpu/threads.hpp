// The pool of worker threads. Unlike OpenMP's, it works in the child of a fork.
#pragma once

#include <functional>

namespace shoal::cpu {

/// Calls `work` on this thread and on up to `threads - 1` others, and returns when all of those
/// calls have. `work` must finish the job by itself if need be: a worker that is busy with another
/// caller's job, or wakes too late, does not join in. The first exception is rethrown.
void run_in_parallel(int threads, std::function<void()> const& work);

/// Caps the threads of the calls that this thread makes, and returns the cap before.
int limit_own_threads(int count);

}  // namespace shoal::cpu
