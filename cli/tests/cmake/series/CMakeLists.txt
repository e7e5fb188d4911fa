# Only device code refers to this one.
add_library(term STATIC term.cu)
set_target_properties(term PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

add_library(sum SHARED sum.cu)
target_link_libraries(sum PRIVATE CUDA::cudart)
