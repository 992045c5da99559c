# All that yaolayout and its programs need, for a machine where you are not root:
#
#     conda env create --file packaging/environment.yml && conda activate yaolayout && make install
name: yaolayout
channels:
  - conda-forge
  - nodefaults
dependencies:
  # To build and run models. `openmpi` serves in place of `mpich`.
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - libnetcdf=*=nompi*
  - make
  - metis
  - mpich
  - sleef
  # To build the tool
  - clangdev=19
  - expat
  - glib
  - isl
  - jansson
  - pkg-config
  - zlib
