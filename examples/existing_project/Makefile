NVCC ?= nvcc
NVCCFLAGS = -O2 -std=c++17
ARCH = -arch=sm_90

# `make GRIDLOCK=/where/it/is/installed` builds for the simulator.
ifdef GRIDLOCK
ARCH = -gencode=arch=compute_90a,code=compute_90a --no-compress -lineinfo -Xcompiler=-g1,-fno-inline-atomics
ARCH += -include $(GRIDLOCK)/include/gridlock/detail/host_fences.h
LDLIBS += -cudart=none -L$(GRIDLOCK)/lib -lgridlock_cudart -latomic
endif

histogram: histogram.o main.o
	$(NVCC) $(ARCH) $^ $(LDLIBS) -o $@

%.o: %.cu histogram.hpp
	$(NVCC) $(ARCH) $(NVCCFLAGS) -c $< -o $@

%.o: %.cpp histogram.hpp
	$(NVCC) $(ARCH) $(NVCCFLAGS) -c $< -o $@
