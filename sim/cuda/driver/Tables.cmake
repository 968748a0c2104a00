# Writes driver_tables.cpp from the toolkit's headers: the names of the driver's errors, and the versions of its functions.
_gridlock_names_in(${GRIDLOCK_CUDA_HEADERS}/cuda.h "\n +((CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+) *= *[0-9]+)" driver_errors)
list(TRANSFORM driver_errors REPLACE "([A-Z0-9_]+) *= *([0-9]+)" "    case \\2: return \"\\1\"")
list(JOIN driver_errors ";\n" driver_errors)

file(GLOB typedefs ${GRIDLOCK_CUDA_HEADERS}/cudaTypedefs.h ${GRIDLOCK_CUDA_HEADERS}/cudaProfilerTypedefs.h)
_gridlock_names_in("${typedefs}" "\\*PFN_(cu[A-Za-z0-9]+_v[0-9]+)\\)" revisions)
list(TRANSFORM revisions REPLACE "(.*)_v([0-9]+)" "    {\"\\1\", \\2}")
list(JOIN revisions ",\n" revisions)

file(CONFIGURE OUTPUT driver_tables.cpp @ONLY CONTENT "#include \"sim/cuda/driver/tables.hpp\"

namespace gridlock::sim::cuda {

const char* name_of_driver_error(unsigned code) {
  switch (code) {
${driver_errors};
    default: return nullptr;
  }
}

std::span<const Revision> driver_revisions() {
  static constexpr auto kRevisions = std::to_array<Revision>({
${revisions}});
  return kRevisions;
}

}  // namespace gridlock::sim::cuda
")
target_sources(${runtime} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/driver_tables.cpp)
