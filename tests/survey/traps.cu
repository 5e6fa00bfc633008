// A program that knows nothing of Launchfit, with kernels that are free and kernels that only seem
// so. It prints a checksum of its results.

#include <cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

__device__ int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ int all_threads() { return static_cast<int>(gridDim.x * blockDim.x); }
__device__ int lane() { return static_cast<int>(threadIdx.x); }
__device__ int block_threads() { return static_cast<int>(blockDim.x); }

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  return value;
}

// These are right at any size.

__global__ void saxpy(float* y, const float* x, int n) {
  if (const int i = thread_index(); i < n) y[i] += 2 * x[i];
}

__global__ void stride_scale(float* y, int n) {
  for (int i = thread_index(); i < n; i += all_threads()) y[i] = y[i] / 2 + 1;
}

__global__ void dot(float* total, const float* x, int n) {
  float sum = 0;
  for (int i = thread_index(); i < n; i += all_threads()) sum += x[i] * x[i];
  sum = warp_sum(sum);
  if (lane() % 32 == 0) atomicAdd(total, sum);
}

/// With a thread for each item, its blocks' fixed cost makes it as slow as with a few blocks.
__global__ void wide_histogram(int* bins, const int* values, int n) {
  __shared__ int own[8192];
  for (int bin = lane(); bin < 8192; bin += block_threads()) own[bin] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += all_threads())
    atomicAdd(&own[(i + values[i]) & 8191], 1);
  __syncthreads();
  for (int bin = lane(); bin < 8192; bin += block_threads()) atomicAdd(&bins[bin], own[bin]);
}

__device__ void sum_row(float* sums, const float* rows, int width, int height) {
  __shared__ float total;
  const int row = static_cast<int>(blockIdx.x);
  if (row >= height) return;
  if (lane() == 0) total = 0;
  __syncthreads();
  float sum = 0;
  for (int x = lane(); x < width; x += block_threads()) sum += rows[row * width + x];
  sum = warp_sum(sum);
  if (lane() % 32 == 0) atomicAdd(&total, sum);
  __syncthreads();
  if (lane() == 0) sums[row] = total;
}

__global__ void one_row_first(float* sums, const float* rows, int width, int height) {
  sum_row(sums, rows, width, height);
}

__global__ void pitched_2d(float* image, int pitch, int width, int height) {
  const int x = thread_index();
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < width && y < height) image[y * pitch + x] += static_cast<float>(x + y);
}

__global__ void box_3d(int* box, int side) {
  const int x = thread_index();
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int z = static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z);
  if (x < side && y < side && z < side) box[(z * side + y) * side + x] += x + 2 * y + 3 * z;
}

struct Tables {
  float** columns;
  int rows;
};

__global__ void through_pointers(Tables tables) {
  if (const int i = thread_index(); i < tables.rows) tables.columns[1][i] += tables.columns[0][i];
}

constexpr int variable_items = 5000;
__constant__ int factor;
__device__ int counts[variable_items];

__global__ void with_variables() {
  if (const int i = thread_index(); i < variable_items) counts[i] += factor * i;
}

__global__ void changes_nothing_at_first(float* to, const float* from, int n) {
  if (const int i = thread_index(); i < n) to[i] = from[i];
}

__global__ void sparse_first(int* values, int n) {
  if (const int i = thread_index(); i < n) values[i] += i;
}

__global__ void one_flag(int* values, const int* flags, int n) {
  if (const int i = thread_index(); i < n && flags[i] != 0) ++values[i];
}

__global__ void scatter(float* to, const float* from, const int* places, int n) {
  if (const int i = thread_index(); i < n) to[places[i]] = from[i];
}

__global__ void on_threads(int* values, int n) {
  if (const int i = thread_index(); i < n) values[i] = 3 * values[i] + i;
}

__global__ void in_child(int* values, int n) {
  if (const int i = thread_index(); i < n) values[i] += i;
}

__global__ void cooperative(int* to, int* from, int n) {
  for (int i = thread_index(); i < n; i += all_threads()) from[i] += i;
  cooperative_groups::this_grid().sync();
  for (int i = thread_index(); i < n; i += all_threads()) to[i] = from[n - 1 - i];
}

// These are right only at some.

__global__ void fixed_tile(float* values, int n) {
  __shared__ float tile[256];
  const int i = thread_index();
  tile[lane() % 256] = i < n ? values[i] : 0;
  __syncthreads();
  if (i < n) values[i] = tile[255 - lane() % 256];
}

__global__ void tree_sum(int* total, const int* values, int n) {
  __shared__ int sums[1024];
  sums[lane()] = thread_index() < n ? values[thread_index()] : 0;
  for (int step = block_threads() / 2; step > 0; step /= 2) {
    __syncthreads();
    if (lane() < step) sums[lane()] += sums[lane() + step];
  }
  if (lane() == 0) atomicAdd(total, sums[0]);
}

__global__ void early_return(int* bins, int n) {
  __shared__ int own[900];
  if (thread_index() >= n) return;
  for (int bin = lane(); bin < 900; bin += block_threads()) own[bin] = 0;
  __syncthreads();
  atomicAdd(&own[thread_index() * 11 % 900], 1);
  __syncthreads();
  for (int bin = lane(); bin < 900; bin += block_threads()) atomicAdd(&bins[bin], own[bin]);
}

__global__ void block_scratch(int* partial, const int* values, int n) {
  for (int i = thread_index(); i < n; i += all_threads())
    atomicAdd(&partial[blockIdx.x], values[i]);
}

__global__ void hangs(int* values, int n) {
  while (block_threads() < 256) __nanosleep(1000);
  if (const int i = static_cast<int>(blockIdx.x) * 256 + lane(); i < n) ++values[i];
}

__global__ void faults(int* values, int n) {
  const std::ptrdiff_t far = block_threads() == 256 ? 0 : std::ptrdiff_t{1} << 36;
  if (const int i = thread_index(); i < n) ++values[i + far];
}

__global__ void no_bounds(int* to, const int* from) { to[thread_index()] = from[thread_index()]; }

__global__ void compiled_stride(int* values, int n) {
  for (int i = static_cast<int>(blockIdx.x) * 256 + lane(); i < n;
       i += static_cast<int>(gridDim.x) * 256)
    ++values[i];
}

__global__ void short_rows(int* rows, int width) {
  if (lane() < width) ++rows[static_cast<int>(blockIdx.x) * width + lane()];
}

// Nothing can be said of these.

__global__ void only_one_row(float* sums, const float* rows, int width, int height) {
  sum_row(sums, rows, width, height);
}

__global__ void no_work(int* values, int n) {
  if (thread_index() < n) ++values[thread_index()];
}

__global__ void appends(int* queue, int* length, int n) {
  if (thread_index() < n) queue[atomicAdd(length, 1)] = thread_index();
}

template <typename Memory>
__global__ void increment(int* values, int n) {
  if (thread_index() < n) ++values[thread_index()];
}
struct Managed;
struct Mapped;
struct InGraph;

__global__ void textured(float* to, cudaTextureObject_t from, int n) {
  if (thread_index() < n) to[thread_index()] = tex1Dfetch<float>(from, thread_index());
}

namespace {

constexpr int items = 1'000'003;
constexpr int round_items = 1 << 17;

int blocks_for(int count, int block = 256) { return (count + block - 1) / block; }

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "traps: %s\n", cudaGetErrorString(status));
  std::_Exit(3);
}

template <typename T, typename Make>
T* array_of(int count, const Make& make) {
  std::vector<T> values(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values[static_cast<std::size_t>(i)] = static_cast<T>(make(i));
  T* array = nullptr;
  check(cudaMalloc(&array, sizeof(T) * values.size()));
  check(cudaMemcpy(static_cast<void*>(array), static_cast<const void*>(values.data()),
                   sizeof(T) * values.size(), cudaMemcpyDefault));
  return array;
}

int* zeros(int count) {
  return array_of<int>(count, [](int) { return 0; });
}
int* integers(int count) {
  return array_of<int>(count, [](int i) { return i % 97 + 1; });
}
float* reals(int count) {
  return array_of<float>(count, [](int i) {
    return static_cast<double>(static_cast<unsigned>(i) * 2654435761U) / 2.1e9 - 1;
  });
}

void print_checksum(const char* name, const void* array, int count) {
  std::vector<unsigned> words(static_cast<std::size_t>(count));
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(words.data(), array, sizeof(unsigned) * words.size(), cudaMemcpyDefault));
  unsigned sum = 0;
  for (const unsigned word : words) sum = sum * 31 + word;
  std::printf("%s %08x\n", name, sum);
}

void run_free_kernels() {
  float* const x = reals(items);
  float* const y = reals(items);
  for (int pass = 0; pass < 3; ++pass) saxpy<<<blocks_for(items, 32), 32>>>(y, x, items);
  stride_scale<<<20, 128>>>(y, items);
  dot<<<264, 256>>>(array_of<float>(1, [](int) { return 0; }), x, items);
  for (const int height : {1, 400}) one_row_first<<<height, 256>>>(reals(400), x, 2500, height);
  through_pointers<<<blocks_for(items), 256>>>(
      {array_of<float*>(2, [&](int i) { return i == 0 ? x : y; }), items});
  changes_nothing_at_first<<<blocks_for(items), 256>>>(reals(items), x, items);
  scatter<<<blocks_for(items), 256>>>(
      x, y, array_of<int>(items, [](int i) { return i * 7 % items; }), items);
  print_checksum("reals", x, items);

  float* image = nullptr;
  std::size_t pitch = 0;
  check(cudaMallocPitch(&image, &pitch, 1001 * sizeof(float), 501));
  check(cudaMemset(image, 0, pitch * 501));
  pitched_2d<<<dim3(63, 32), dim3(16, 16)>>>(image, static_cast<int>(pitch / sizeof(float)), 1001,
                                             501);
  print_checksum("image", image, 1001 * 501);

  int* values = integers(items);
  wide_histogram<<<blocks_for(items), 256>>>(zeros(8192), values, items);
  box_3d<<<dim3(13, 13, 25), dim3(8, 8, 4)>>>(values, 99);
  for (const int count : {3, items}) sparse_first<<<blocks_for(items), 256>>>(values, count);
  one_flag<<<blocks_for(items), 256>>>(values, array_of<int>(items, [](int i) { return i == 3; }),
                                       items);
  const int* reversed = zeros(items);
  int count = items;
  void* arguments[] = {static_cast<void*>(&reversed), static_cast<void*>(&values), &count};
  check(cudaLaunchCooperativeKernel(cooperative, 64, 256, arguments));
  print_checksum("integers", reversed, items);

  const int three = 3;
  check(cudaMemcpyToSymbol(factor, &three, sizeof(three)));
  for (int pass = 0; pass < 2; ++pass) with_variables<<<blocks_for(variable_items), 256>>>();
}

void run_on_threads() {
  std::vector<int*> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (int*& values : results) {
    threads.emplace_back([&values] {
      check(cudaMallocAsync(&values, items * sizeof(int), cudaStreamPerThread));
      check(cudaMemsetAsync(values, 1, items * sizeof(int), cudaStreamPerThread));
      for (int pass = 0; pass < 200; ++pass)
        on_threads<<<blocks_for(items), 256, 0, cudaStreamPerThread>>>(values, items);
      check(cudaStreamSynchronize(cudaStreamPerThread));
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const int* values : results) print_checksum("thread", values, items);
}

void run_tied_kernels() {
  int* const values = integers(items);
  int* const sums = zeros(1024);
  fixed_tile<<<blocks_for(items), 256>>>(reals(items), items);
  tree_sum<<<blocks_for(items), 256>>>(sums, values, items);
  early_return<<<blocks_for(round_items), 256>>>(sums, round_items);
  block_scratch<<<300, 256>>>(sums, values, items);
  hangs<<<blocks_for(items), 256>>>(values, items);
  faults<<<blocks_for(items), 256>>>(values, items);
  no_bounds<<<255, 256>>>(zeros(round_items),
                          array_of<int>(round_items, [](int i) { return i < 255 * 256 ? i : 0; }));
  compiled_stride<<<500, 256>>>(values, items);
  short_rows<<<2000, 128>>>(values, 20);
  print_checksum("sums", sums, 1024);
  print_checksum("values", values, items);
}

void run_unknowable_kernels() {
  constexpr int count = 100'000;
  only_one_row<<<1, 256>>>(reals(1), reals(count), count, 1);
  no_work<<<100, 256>>>(zeros(count), 0);
  appends<<<blocks_for(items), 256>>>(zeros(items), zeros(1), items);

  int* values = nullptr;
  check(cudaMallocManaged(&values, count * sizeof(int)));
  increment<Managed><<<blocks_for(count), 256>>>(values, count);
  check(cudaHostAlloc(&values, count * sizeof(int), cudaHostAllocMapped));
  increment<Mapped><<<blocks_for(count), 256>>>(values, count);

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {reals(count), cudaCreateChannelDesc<float>(), count * sizeof(float)};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  textured<<<blocks_for(count), 256>>>(reals(count), texture, count);

  values = zeros(count);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t launchable = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  increment<InGraph><<<blocks_for(count), 256, 0, cudaStreamPerThread>>>(values, count);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&launchable, graph));
  check(cudaGraphLaunch(launchable, cudaStreamPerThread));
  print_checksum("graph", values, count);
}

}  // namespace

int main() {
  if (::fork() == 0) {
    in_child<<<blocks_for(items), 256>>>(zeros(items), items);
    check(cudaDeviceSynchronize());
    std::_Exit(0);
  }
  int child_status = 0;
  ::wait(&child_status);
  run_free_kernels();
  run_on_threads();
  run_tied_kernels();
  run_unknowable_kernels();
  check(cudaGetLastError());
  return child_status == 0 ? 0 : 3;
}
