// Threads that share one problem, whose matrices are in shared or global memory.
//
//   __shared__ shoal::Scratch<float, 32> scratch[warps_per_block];
//   auto const team = shoal::this_warp();
//   shoal::solve(team, 32, 1, a, b, x, scratch[team.index()]);
//
// Every member of a team must make the call, with the same arguments. It waits for the members
// before it reads, and its results are visible to all of them when it returns.
#pragma once

#include <shoal/matrix.hpp>

extern "C++" {  // see matrix.hpp
#include <shoal/team/algorithms.hpp>
#include <shoal/team/decompositions.hpp>
#include <shoal/team/gemm.hpp>
}
