// Code that gridlock's runtime cannot serve: that of another CUDA release, and that which has NVIDIA's runtime built
// in.
#pragma once

namespace gridlock::sim::cuda {

/// Throws InputError unless PTX of this major version comes from the CUDA release that this library was built for. The
/// runtime's structs differ between releases.
void require_same_toolkit(unsigned ptx_major);

}  // namespace gridlock::sim::cuda
