# Sums a series on the device, through each kind of target. Nothing here knows of cuport.
cmake_minimum_required(VERSION 3.25)
project(Series LANGUAGES CXX)

enable_language(CUDA)
find_package(CUDAToolkit 11 REQUIRED)
find_package(Thrust REQUIRED CONFIG)
thrust_create_target(Thrust)

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include_directories(include)
add_subdirectory(series)
add_subdirectory(legacy)

# The C++ compiler links this one.
add_executable(app main.cpp fill.cu)
set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_definitions(app PRIVATE "LABEL=\"the sum, then\"")
target_compile_options(app PRIVATE -Wall $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda -lineinfo>)
target_link_libraries(app PRIVATE term sum Thrust CUDA::cudart_static CUDA::cuda_driver CUDA::nvtx3
  CUDA::cublas CUDA::curand CUDA::nvml CUDA::cufft)

# It has no CUDA of its own, and loads a module that has.
add_executable(loader loader.cpp)
target_link_libraries(loader PRIVATE pthread ${CMAKE_DL_LIBS})
add_library(plugin MODULE plugin.cu)
set_target_properties(plugin PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_VISIBILITY_PRESET hidden)
add_dependencies(loader plugin)
