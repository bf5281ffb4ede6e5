// Each decomposition, by one thread and by a team. Both put their results one after another.
#include "teams.cuh"

template <class Number, int Rows, int Cols>
__global__ void by_thread(Number const* as, Number const* hs, Number* outs, int pitch) {
  int const i = blockIdx.x * blockDim.x + threadIdx.x;
  auto const a = shoal::load<Rows, Cols>(as + i * Rows * Cols);
  auto const h = shoal::load<Cols, Cols>(hs + i * Cols * Cols);
  Number* out = outs + i * pitch;
  auto const put = [&](auto const&... parts) {
    ((shoal::store(out, parts), out += sizeof parts / sizeof(Number)), ...);
  };

  auto const [q, r] = shoal::qr(a);
  auto const [u, s, vh] = shoal::svd(a);
  auto const [rotation, stretch] = shoal::polar(a);
  auto const fit = shoal::lstsq(a, a.col(0));
  put(q, r, u, s, vh, shoal::svdvals(a), rotation, stretch, shoal::pinv(a), fit.x);
  auto const [w, v] = shoal::eigh(h);
  put(w, v, shoal::eigvalsh(h), shoal::eigvalsh(h, h), shoal::funmh(h, shoal::Function::log),
      shoal::expm(h), shoal::proper_polar(h).p);
}

/// Blocks have 64 threads.
template <class Scratch, int Threads, class Number = typename Scratch::Value>
__global__ void by_team(Number const* as, Number const* hs, Number* outs, int pitch, int m, int n) {
  constexpr int members = Threads == 0 ? 64 : Threads;
  __shared__ Scratch scratches[64 / members];
  __shared__ int ranks[64 / members];
  auto const team = team_of<Threads>();
  int const place = threadIdx.x / members;
  int const i = blockIdx.x * (64 / members) + place;
  Scratch& scratch = scratches[place];
  Number const* const a = as + i * m * n;
  Number const* const h = hs + i * n * n;
  Number* out = outs + i * pitch;
  auto const next = [&](int count) { return (out += count) - count; };
  Number* const spare = out + pitch - 2 * n;

  Number* const q = next(m * n);
  shoal::qr(team, m, n, a, q, next(n * n), scratch);
  Number* const u = next(m * n);
  Number* const s = next(n);
  shoal::svd(team, m, n, a, u, s, next(n * n), scratch);
  shoal::svdvals(team, m, n, a, next(n), scratch);
  Number* const rotation = next(m * n);
  shoal::polar(team, m, n, a, rotation, next(n * n), scratch);
  shoal::pinv(team, m, n, a, next(n * m), scratch);
  shoal::lstsq(team, m, n, 1, a, shoal::row_major(a, n), next(n), spare, ranks + place, spare + n,
               scratch);
  if (m != n) return;
  Number* const w = next(n);
  shoal::eigh(team, n, h, w, next(n * n), scratch);
  shoal::eigvalsh(team, n, h, next(n), scratch);
  shoal::eigvalsh(team, n, h, h, next(n), scratch);
  shoal::funmh(team, n, h, next(n * n), shoal::Function::log, scratch);
  shoal::expm(team, n, h, next(n * n), scratch);
  Number* const stretch = next(n * n);
  shoal::proper_polar(team, n, h, next(n * n), stretch, scratch);
}
