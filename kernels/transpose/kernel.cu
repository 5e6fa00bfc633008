// Compiled at run time. Each block moves one tile through shared memory.

template <int Bytes>
struct alignas(Bytes) Element {
  unsigned words[Bytes / 4];
};

template <>
struct Element<2> {
  unsigned short word;
};

struct Place {
  unsigned x;
  unsigned y;
  unsigned z;
};

/// The output's order is (z, y, x) if `ZLeads`, and otherwise (y, x, z).
template <bool ZLeads, unsigned X, unsigned Y, unsigned Z, unsigned Padding>
struct Tile {
  static constexpr unsigned items = X * Y * Z;
  static constexpr unsigned y_pitch = X + (ZLeads ? 0 : Padding);
  static constexpr unsigned z_pitch = y_pitch * Y + (ZLeads ? Padding : 0);

  static __device__ Place as_read(unsigned i) { return {i % X, i / X % Y, i / (X * Y) % Z}; }

  static __device__ Place as_written(unsigned i) {
    if constexpr (ZLeads) return {i / (Z * Y) % X, i / Z % Y, i % Z};
    return {i / Y % X, i % Y, i / (Y * X) % Z};
  }

  static __device__ unsigned slot(Place at) { return at.x + y_pitch * at.y + z_pitch * at.z; }
};

template <int Bytes, typename Index, bool ZLeads, unsigned X, unsigned Y, unsigned Z,
          unsigned Padding, unsigned Rows>
__global__ void __launch_bounds__(32 * Rows)
    transpose(const Element<Bytes>* __restrict__ input, Element<Bytes>* __restrict__ output,
              long long size_x, long long size_y, long long size_z) {
  using Shape = Tile<ZLeads, X, Y, Z, Padding>;
  constexpr unsigned threads = 32 * Rows;
  constexpr unsigned steps = (Shape::items + threads - 1) / threads;
  __shared__ Element<Bytes> tile[Shape::z_pitch * Z];
  const unsigned thread = threadIdx.x % threads;
  const auto nx = static_cast<Index>(size_x);
  const auto ny = static_cast<Index>(size_y);
  const auto nz = static_cast<Index>(size_z);

  // Blocks follow the output's order, so that those that share a sector write it at the same time.
  unsigned block = blockIdx.x;
  const auto next_corner = [&](Index extent, unsigned side) {
    const auto tiles = static_cast<unsigned>((extent + side - 1) / side);
    const Index corner = Index{block % tiles} * side;
    block /= tiles;
    return corner;
  };
  const Index z_first = ZLeads ? next_corner(nz, Z) : 0;
  const Index y = next_corner(ny, Y);
  const Index x = ZLeads ? Index{block} * X : next_corner(nx, X);
  const Index z = ZLeads ? z_first : Index{block} * Z;
  const Place room{static_cast<unsigned>(min(nx - x, Index{X})),
                   static_cast<unsigned>(min(ny - y, Index{Y})),
                   static_cast<unsigned>(min(nz - z, Index{Z}))};
  const auto is_in_tile = [](unsigned i) {
    return Shape::items % threads == 0 || i < Shape::items;
  };
  const auto is_in_array = [&](Place at) {
    return at.x < room.x && (Y == 1 || at.y < room.y) && (Z == 1 || at.z < room.z);
  };

  // All of a thread's loads are in flight before it waits for the first.
  const Index read_from = x + nx * (y + ny * z);
  Element<Bytes> held[steps]{};
#pragma unroll
  for (unsigned step = 0; step < steps; ++step) {
    const unsigned i = thread + step * threads;
    const Place at = Shape::as_read(i);
    if (is_in_tile(i) && is_in_array(at))
      held[step] = input[read_from + at.x + nx * at.y + nx * ny * at.z];
  }
#pragma unroll
  for (unsigned step = 0; step < steps; ++step) {
    const unsigned i = thread + step * threads;
    if (is_in_tile(i)) tile[Shape::slot(Shape::as_read(i))] = held[step];
  }
  __syncthreads();

  const auto offset_of = [&](Index at_x, Index at_y, Index at_z) {
    return ZLeads ? at_z + nz * at_y + nz * ny * at_x : at_y + ny * at_x + ny * nx * at_z;
  };
  const Index write_from = offset_of(x, y, z);
#pragma unroll
  for (unsigned step = 0; step < steps; ++step) {
    const unsigned i = thread + step * threads;
    const Place at = Shape::as_written(i);
    if (is_in_tile(i) && is_in_array(at))
      output[write_from + offset_of(at.x, at.y, at.z)] = tile[Shape::slot(at)];
  }
}
