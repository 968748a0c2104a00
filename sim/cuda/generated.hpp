// The link to the file that Generate.cmake writes from the toolkit's headers.
#pragma once

namespace gridlock::sim::cuda {

/// The enumerator of `cudaError_t` with this value, or null.
const char* name_of_error(int code);

/// Ends the run as inconclusive. Each function of the toolkit that gridlock lacks calls this, and returns the
/// error that it gives in an inner run.
int refuse_function(const char* function);

}  // namespace gridlock::sim::cuda
