// Compiled at run time. Each block moves one tile through shared memory.

template <int Bytes>
struct alignas(Bytes) Element {
  unsigned words[Bytes / 4];
};

template <>
struct Element<2> {
  unsigned short word;
};

/// Along three axes.
template <typename T>
struct Triple {
  T x;
  T y;
  T z;
};

using Place = Triple<unsigned>;

/// From the input's order to the output's, which is (z, y, x) if `ZLeads` and otherwise (y, x, z).
/// It is its own inverse.
template <bool ZLeads, typename T>
constexpr __device__ Triple<T> turned(Triple<T> of) {
  return ZLeads ? Triple<T>{of.z, of.y, of.x} : Triple<T>{of.y, of.x, of.z};
}

/// A box of items, with x fastest.
template <unsigned X, unsigned Y, unsigned Z>
struct Box {
  static constexpr unsigned items = X * Y * Z;

  static __device__ Place place(unsigned i) { return {i % X, i / X % Y, i / (X * Y) % Z}; }

  /// Calls `visit(step, i)` for this thread's share of them.
  template <unsigned Threads, typename Visit>
  static __device__ void for_each(Visit visit) {
#pragma unroll
    for (unsigned step = 0; step < (items + Threads - 1) / Threads; ++step) {
      const unsigned i = threadIdx.x % Threads + step * Threads;
      if (items % Threads == 0 || i < items) visit(step, i);
    }
  }
};

/// The part of an array that a box at `corner` covers, in the array's own order. The box spans the
/// first `Whole` axes, which then need no arithmetic of their own.
template <typename Index, unsigned X, unsigned Y, unsigned Z, int Whole>
class Window {
 public:
  __device__ Window(Triple<Index> size, Triple<Index> corner)
      : row_(size.x),
        layer_(size.x * size.y),
        start_(corner.x + size.x * (corner.y + size.y * corner.z)),
        room_{static_cast<unsigned>(min(size.x - corner.x, Index{X})),
              static_cast<unsigned>(min(size.y - corner.y, Index{Y})),
              static_cast<unsigned>(min(size.z - corner.z, Index{Z}))} {}

  [[nodiscard]] __device__ bool has(Place at) const {
    return at.x < room_.x && (Y == 1 || at.y < room_.y) && (Z == 1 || at.z < room_.z);
  }

  [[nodiscard]] __device__ Index offset(Place at) const {
    return start_ + at.x + row_ * at.y + layer_ * at.z;
  }

  /// The same two for item `i` of the box.
  [[nodiscard]] __device__ bool has(unsigned i) const {
    const Place at = Box<X, Y, Z>::place(i);
    if (Whole == 0) return has(at);
    if (Whole == 2) return i < X * Y * room_.z;
    return Z == 1 ? i < X * room_.y : i % (X * Y) < X * room_.y && at.z < room_.z;
  }

  [[nodiscard]] __device__ Index offset(unsigned i) const {
    const Place at = Box<X, Y, Z>::place(i);
    if (Whole == 0) return offset(at);
    return start_ + (Whole == 2 || Z == 1 ? i : i % (X * Y) + layer_ * at.z);
  }

 private:
  Index row_;
  Index layer_;
  Index start_;
  Place room_;
};

/// Where this block's tile starts. Blocks go along axis `First` of the input, then along `Second`,
/// and then along the third.
template <int First, int Second, typename Index>
__device__ Triple<Index> corner_in(Triple<Index> size, Place tile) {
  const Index extents[]{size.x, size.y, size.z};
  const unsigned sides[]{tile.x, tile.y, tile.z};
  const auto tiles = [&](int axis) {
    return static_cast<unsigned>((extents[axis] + sides[axis] - 1) / sides[axis]);
  };
  Index counts[3]{};
  counts[First] = blockIdx.x % tiles(First);
  counts[Second] = blockIdx.x / tiles(First) % tiles(Second);
  counts[3 - First - Second] = blockIdx.x / tiles(First) / tiles(Second);
  return {counts[0] * tile.x, counts[1] * tile.y, counts[2] * tile.z};
}

/// A sector is slow to write if two blocks each write a part. So where `Sector`, in elements, is
/// over 1, each run of consecutive outputs is shifted on to the next sector, and a block also loads
/// the elements that this needs.
template <int Bytes, typename Index, bool ZLeads, unsigned X, unsigned Y, unsigned Z,
          unsigned Padding, unsigned Rows, unsigned Sector, int WholeIn, int WholeOut, int First,
          int Second>
__global__ void __launch_bounds__(32 * Rows)
    transpose(const Element<Bytes>* __restrict__ input, Element<Bytes>* __restrict__ output,
              long long size_x, long long size_y, long long size_z) {
  constexpr unsigned threads = 32 * Rows;
  constexpr Place out = turned<ZLeads>(Place{X, Y, Z});
  constexpr Place in = turned<ZLeads>(Place{out.x + Sector - 1, out.y, out.z});
  constexpr unsigned y_pitch = X + (ZLeads ? 0 : Padding);
  constexpr unsigned z_pitch = y_pitch * in.y + (ZLeads ? Padding : 0);
  using Loaded = Box<in.x, in.y, in.z>;
  using Written = Box<out.x, out.y, out.z>;
  __shared__ Element<Bytes> tile[z_pitch * in.z];
  const auto slot = [](Place at) { return at.x + y_pitch * at.y + z_pitch * at.z; };

  const Triple<Index> size{static_cast<Index>(size_x), static_cast<Index>(size_y),
                           static_cast<Index>(size_z)};
  const Triple<Index> corner = turned<ZLeads>(corner_in<First, Second>(size, {X, Y, Z}));
  const Window<Index, in.x, in.y, in.z, WholeIn> from{size, turned<ZLeads>(corner)};
  const Window<Index, out.x + Sector - 1, out.y, out.z, WholeOut> to{turned<ZLeads>(size), corner};

  // All of a thread's loads are in flight before it waits for the first.
  Element<Bytes> held[(Loaded::items + threads - 1) / threads]{};
  Loaded::template for_each<threads>([&](unsigned step, unsigned i) {
    if (from.has(i)) held[step] = input[from.offset(i)];
  });
  Loaded::template for_each<threads>([&](unsigned step, unsigned i) {
    tile[Padding == 0 ? i : slot(Loaded::place(i))] = held[step];
  });
  __syncthreads();

  const auto write = [&](auto where, Place at) {
    if (to.has(where)) output[to.offset(where)] = tile[slot(turned<ZLeads>(at))];
  };
  if constexpr (Sector == 1) {
    Written::template for_each<threads>([&](unsigned, unsigned i) { write(i, Written::place(i)); });
  } else {
    const auto first = static_cast<Index>(reinterpret_cast<unsigned long long>(output) / Bytes);
    const auto shift_of = [&](Place at) {
      return static_cast<unsigned>((0 - first - to.offset(Place{0, at.y, at.z})) % Sector);
    };
    Written::template for_each<threads>([&](unsigned, unsigned i) {
      Place at = Written::place(i);
      at.x += shift_of(at);
      write(at, at);
    });
    // The first tile of a line also writes what the shift leaves out.
    using Heads = Box<Sector, out.y, out.z>;
    for (unsigned i = threadIdx.x; corner.x == 0 && i < Heads::items; i += threads) {
      const Place at = Heads::place(i);
      if (at.x < shift_of(at)) write(at, at);
    }
  }
}
