// A stand-in has the name and the symbol version of one of NVIDIA's libraries, and no functions: the loader takes those
// from gridlock's runtime. The stand-in for the libcudart.so of another release of CUDA only refuses the program.
#ifdef GRIDLOCK_OTHER_RELEASE
extern "C" void __cudaRefuseRelease(unsigned release);

namespace {

[[gnu::constructor]] void refuse() {
  __cudaRefuseRelease(GRIDLOCK_OTHER_RELEASE);
}

}  // namespace
#endif
