// What the stand-in driver needs for surveys: kernels' parameters, memory at given addresses, and
// the kernels that compare it.

#include <cuda.h>
#include <sys/mman.h>

#include <bit>

#include "survey/replay/words.hpp"
#include "tests/service/driver/fake_driver.hpp"

bool launchfit::test::fake::run_survey_kernel(std::string_view name, void** arguments) {
  using detail::words::Count;
  using detail::words::Word;
  namespace words = detail::words;
  if (name == "launchfit_pad") {
    for (Count i = 0; i < argument<Count>(arguments, 1); ++i)
      argument<Word*>(arguments, 0)[i] = words::padding_at(i);
  } else if (name == "launchfit_disturb_words") {
    const auto count = argument<Count>(arguments, 2);
    for (Count i = 0; i < count; ++i) {
      argument<Word*>(arguments, 0)[i] =
          words::disturbed(argument<const Word*>(arguments, 1), count, i,
                           argument<words::Disturbance>(arguments, 3));
    }
  } else if (name == "launchfit_compare_words") {
    const auto work = argument<words::Comparison>(arguments, 0);
    for (Count i = 0; i < work.count; ++i)
      words::compare_word(work, i, *argument<words::Difference*>(arguments, 1));
  } else {
    return name == "launchfit_spoil_shared";
  }
  return true;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  *module = reinterpret_cast<CUmodule>(function);
  return CUDA_SUCCESS;
}

/// Every kernel takes two pointers and an `int`.
CUresult cuFuncGetParamInfo(CUfunction /*function*/, std::size_t position, std::size_t* offset,
                            std::size_t* bytes) {
  *offset = position * sizeof(void*);
  *bytes = position < 2 ? sizeof(void*) : sizeof(int);
  return position < 3 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAddressReserve(CUdeviceptr* given, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr wanted, unsigned long long /*flags*/) {
  *given =
      std::bit_cast<CUdeviceptr>(::mmap(std::bit_cast<void*>(wanted), bytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes) {
  ::munmap(std::bit_cast<void*>(start), bytes);
  return CUDA_SUCCESS;
}

// Reserved addresses have their memory already.
CUresult cuMemCreate(CUmemGenericAllocationHandle* /*handle*/, std::size_t /*bytes*/,
                     const CUmemAllocationProp* /*kind*/, unsigned long long /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuMemMap(CUdeviceptr /*start*/, std::size_t /*bytes*/, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle /*handle*/, unsigned long long /*flags*/) {
  return CUDA_SUCCESS;
}
CUresult cuMemSetAccess(CUdeviceptr /*start*/, std::size_t /*bytes*/,
                        const CUmemAccessDesc* /*access*/, std::size_t /*count*/) {
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
