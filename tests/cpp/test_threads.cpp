// The CPU's pool of worker threads.
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include <shoal/shoal.hpp>

#include "cpu/threads.hpp"
#include "support/process.hpp"

namespace shoal::test {
namespace {

using cpu::run_in_parallel;
using namespace std::chrono_literals;

/// Returns once `count` threads have called it, or when it is plain that they never will.
void meet(std::atomic<int>& arrived, int count) {
  ++arrived;
  auto const deadline = std::chrono::steady_clock::now() + 20s;
  while (arrived < count && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(100us);
  }
}

/// How many threads take part in work that waits for all that were asked for.
int threads_that_come(int asked) {
  std::atomic<int> arrived = 0;
  run_in_parallel(asked, [&] {
    meet(arrived, asked);
    std::this_thread::sleep_for(5ms);  // time for one too many to show up
  });
  return arrived;
}

TEST(ThreadPool, UsesAsManyThreadsAsAsked) {
  for (int const asked : {1, 2, 6, 3, 1}) EXPECT_EQ(threads_that_come(asked), asked);
}

TEST(ThreadPool, RethrowsOnceEveryThreadHasFinished) {
  std::thread::id const caller = std::this_thread::get_id();
  for (bool const caller_throws : {true, false}) {
    std::atomic<int> arrived = 0;
    std::atomic<int> finished = 0;
    auto const work = [&] {
      meet(arrived, 3);
      if ((std::this_thread::get_id() == caller) == caller_throws) throw std::range_error("thrown");
      std::this_thread::sleep_for(20ms);
      ++finished;
    };
    EXPECT_THROW(run_in_parallel(3, work), std::range_error);
    EXPECT_EQ(finished, caller_throws ? 2 : 1);
    EXPECT_EQ(threads_that_come(3), 3);
  }
}

TEST(ThreadPool, FinishesTheWorkOfConcurrentCallers) {
  auto const call_repeatedly = [] {
    for (int round = 0; round < 200; ++round) {
      std::vector<int> visits(500);
      std::atomic<std::size_t> next = 0;
      run_in_parallel(3, [&] {
        for (std::size_t i = next++; i < visits.size(); i = next++) ++visits[i];
      });
      ASSERT_EQ(visits, std::vector(visits.size(), 1));
    }
  };
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) caller = std::thread(call_repeatedly);
  for (std::thread& caller : callers) caller.join();
}

TEST(ThreadPool, LeavesACallerToItselfWhileItIsBusy) {
  std::atomic<int> arrived = 0;
  std::atomic<int> inner_calls = 0;
  run_in_parallel(2, [&] {
    meet(arrived, 2);
    run_in_parallel(2, [&] { ++inner_calls; });
  });
  EXPECT_EQ(inner_calls, 2);
}

TEST(ThreadPool, WorksInAChildThatWasForkedWhileItWasBusy) {
  std::atomic<int> arrived = 0;
  std::atomic<int> released = 0;
  std::thread caller([&] {
    run_in_parallel(2, [&] {
      ++arrived;
      meet(released, 3);
    });
  });
  meet(arrived, 3);
  pid_t const child = start_child([] { EXPECT_EQ(threads_that_come(3), 3); });
  ++released;
  caller.join();
  EXPECT_TRUE(child_passed(child));
  EXPECT_EQ(threads_that_come(3), 3);
}

TEST(ThreadCount, IsWhatWasSetAndAtLeastOne) {
  int const before = get_num_threads();
  set_num_threads(before + 2);
  EXPECT_THROW(set_num_threads(0), std::invalid_argument);
  EXPECT_EQ(get_num_threads(), before + 2);
  set_num_threads(before);
}

}  // namespace
}  // namespace shoal::test
