// The table of factorisations. Listing one here gives it kernels on both back ends.
#pragma once

#include <shoal/operation/det.hpp>
#include <shoal/operation/expm.hpp>
#include <shoal/operation/hermitian.hpp>
#include <shoal/operation/inv.hpp>
#include <shoal/operation/least_squares.hpp>
#include <shoal/operation/lu.hpp>
#include <shoal/operation/qr.hpp>
#include <shoal/operation/solve.hpp>
#include <shoal/operation/svd.hpp>
#include <shoal/operation/triangular.hpp>

namespace shoal::op {

using All =
    Table<Inv, Solve, Det, Slogdet, LuFactor, LuSolve<0>, LuSolve<1>, LuSolve<2>, CheckPivots,
          Cholesky, SolvePositive, ChoSolve, SolveTriangular<true>, SolveTriangular<false>, QrR, Qr,
          CompleteQr, Eigh, Eigvalsh, GeneralisedEigh, GeneralisedEigvalsh, Funmh, Svdvals, Svd,
          FullSvd, Polar, ProperPolar, Lstsq, Pinv, Expm>;

}  // namespace shoal::op
