# Every request is met: after a refusal, CMake would go on to look for NVIDIA's package.
set(PACKAGE_VERSION 2.0.1)
set(PACKAGE_VERSION_COMPATIBLE TRUE)
