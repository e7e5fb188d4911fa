# Makes a CMake project use this toolkit for CUDA, whichever others the machine has:
#
#     cmake -B build -DCMAKE_TOOLCHAIN_FILE=DIR/share/cuport/toolchain.cmake
#
# Another toolchain file may include it, and so may a CMakeLists.txt before `project`.

get_filename_component(_cuport_root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

set(CMAKE_CUDA_COMPILER "${_cuport_root}/bin/nvcc" CACHE FILEPATH "The CUDA compiler")
set(CUDAToolkit_NVCC_EXECUTABLE "${_cuport_root}/bin/nvcc" CACHE FILEPATH "The CUDA compiler")
set(CUDA_TOOLKIT_ROOT_DIR "${_cuport_root}" CACHE PATH "The CUDA toolkit")

# Headers and libraries are looked for here before the system's folders, where NVIDIA's may be.
set(CMAKE_PREFIX_PATH "${_cuport_root}" ${CMAKE_PREFIX_PATH})
list(REMOVE_DUPLICATES CMAKE_PREFIX_PATH)

# This comes before a project's own `link_directories(/usr/local/cuda/lib64)`.
foreach(_cuport_name EXE MODULE SHARED)
  string(FIND "${CMAKE_${_cuport_name}_LINKER_FLAGS_INIT}" "${_cuport_root}/lib64" _cuport_place)
  if(_cuport_place EQUAL -1)
    string(APPEND CMAKE_${_cuport_name}_LINKER_FLAGS_INIT " \"-L${_cuport_root}/lib64\"")
  endif()
endforeach()

# CMake prefers these to its own search, and they may name another toolkit.
foreach(_cuport_name CUDAToolkit_ROOT CUDATOOLKIT_ROOT CUDA_ROOT CUDA_NVCC_EXECUTABLE)
  unset(ENV{${_cuport_name}})
endforeach()
set(ENV{CUDA_PATH} "${_cuport_root}")
set(ENV{CUDACXX} "${_cuport_root}/bin/nvcc")

unset(_cuport_name)
unset(_cuport_place)
unset(_cuport_root)
