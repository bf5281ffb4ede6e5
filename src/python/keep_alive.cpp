// CUDA calls back on a thread of its own, which must neither call CUDA nor wait for the GIL, so the
// references are dropped later by Python's main thread.
#include "python/keep_alive.hpp"

#include <mutex>
#include <utility>
#include <vector>

namespace shoal::python {
namespace {

struct Finished {
  std::mutex mutex;
  std::vector<PyObject*> objects;
  bool release_is_pending = false;
  bool stopped = false;
};

Finished& finished() {
  static auto& only = *new Finished;  // CUDA's thread may outlive exit
  return only;
}

int release_finished(void* /*unused*/) {
  std::unique_lock lock(finished().mutex);
  std::vector<PyObject*> const objects = std::exchange(finished().objects, {});
  finished().release_is_pending = false;
  lock.unlock();
  for (PyObject* const object : objects) Py_DECREF(object);
  return 0;
}

void on_finish(void* object) {
  Finished& state = finished();
  std::scoped_lock const lock(state.mutex);
  state.objects.push_back(static_cast<PyObject*>(object));
  if (!state.release_is_pending && !state.stopped) {
    state.release_is_pending = Py_AddPendingCall(release_finished, nullptr) == 0;
  }
}

}  // namespace

void keep_alive(nanobind::object object, cuda::Stream stream) {
  release_finished(nullptr);  // in case the main thread is blocked while others work
  nanobind::handle const held = object.release();
  nanobind::gil_scoped_release const no_gil;
  cuda::check(cuda::api().cuLaunchHostFunc(stream, on_finish, held.ptr()),
              "add a callback to a stream");
}

void stop_releasing() {
  std::scoped_lock const lock(finished().mutex);
  finished().stopped = true;
}

}  // namespace shoal::python
