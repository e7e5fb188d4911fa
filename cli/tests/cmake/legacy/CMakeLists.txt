# The way of projects from before CMake knew CUDA as a language.
find_package(CUDA 9.0 REQUIRED)
set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -Wall")
set(CUDA_SEPARABLE_COMPILATION ON)
cuda_add_executable(legacy main.cu ../series/term.cu OPTIONS -gencode arch=compute_52,code=sm_52)
