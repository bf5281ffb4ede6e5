#include "cpu/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <climits>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <optional>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include <shoal/shoal.hpp>

#include "batch/text.hpp"

namespace shoal::cpu {
namespace {

class Pool {
 public:
  void run(int helpers, std::function<void()> const& work) {
    std::unique_lock lock(mutex_);
    if (work_ != nullptr) {
      lock.unlock();
      work();
      return;
    }
    hire(helpers);
    work_ = &work;
    vacancies_ = helpers;
    for (int i = 0; i < helpers; ++i) wanted_.notify_one();
    take_part(lock);
    vacancies_ = 0;
    finished_.wait(lock, [&] { return busy_ == 0; });
    work_ = nullptr;
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  void hire(int helpers) {
    try {
      for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
    } catch (std::system_error const&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      wanted_.wait(lock, [&] { return vacancies_ > 0; });
      --vacancies_;
      take_part(lock);
      if (busy_ == 0) finished_.notify_one();
    }
  }

  void take_part(std::unique_lock<std::mutex>& lock) {
    ++busy_;
    lock.unlock();
    std::exception_ptr error;
    try {
      (*work_)();
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_ = error;
    --busy_;
  }

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable finished_;
  std::function<void()> const* work_ = nullptr;
  std::exception_ptr error_;
  int workers_ = 0;
  int vacancies_ = 0;
  int busy_ = 0;
};

/// Never destroyed, as its workers never stop. A forked child has none of them, so it starts anew.
Pool& pool() {
  static Pool* current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
    return new Pool;
  }();
  return *current;
}

/// Nothing unless it is all of one positive integer.
std::optional<int> as_count(std::string_view digits) {
  int count = 0;
  bool const is_whole = std::from_chars(digits.begin(), digits.end(), count).ptr == digits.end();
  return is_whole && count > 0 ? std::optional(count) : std::nullopt;
}

std::string_view variable(char const* name) {
  char const* const setting = std::getenv(name);
  return setting == nullptr ? "" : setting;
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// Whatever shares a machine out among processes, as Dask does, says so in `OMP_NUM_THREADS`.
int default_thread_count() {
  std::string_view const setting = variable("SHOAL_NUM_THREADS");
  if (setting.empty()) {
    int const cores = usable_cores();
    return std::min(cores, as_count(variable("OMP_NUM_THREADS")).value_or(cores));
  }
  if (std::optional<int> const count = as_count(setting)) return *count;
  throw std::invalid_argument(
      detail::text("SHOAL_NUM_THREADS must be a positive integer, but is '", setting, "'"));
}

std::atomic<int> thread_count{0};
thread_local int own_limit = INT_MAX;

}  // namespace

void run_in_parallel(int threads, std::function<void()> const& work) {
  pool().run(threads - 1, work);
}

int limit_own_threads(int count) { return std::exchange(own_limit, count); }

}  // namespace shoal::cpu

void shoal::set_num_threads(int count) {
  if (count < 1) {
    throw std::invalid_argument(
        detail::text("shoal.set_num_threads: needs at least 1, but got ", count));
  }
  cpu::thread_count = count;
}

int shoal::get_num_threads() {
  if (cpu::thread_count == 0) {
    int unset = 0;
    cpu::thread_count.compare_exchange_strong(unset, cpu::default_thread_count());
  }
  return std::min<int>(cpu::thread_count, cpu::own_limit);
}
