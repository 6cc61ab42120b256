# What Cairn needs, for a machine on which you have no root. docs/install.md gives the steps.
name: cairn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.21
  - ninja
  - pkg-config
  - git
  - onednn=*=omp_*
  - hdf5=*=nompi_*
  - yaml
  - xxhash
  - zlib
  - minizip
  - libpng
  - libjpeg-turbo
  - libdeflate
  - libexif
  - vlfeat
  - cmocka
