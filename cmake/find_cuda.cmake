# Finds nvcc, cuBLAS, cuDNN and NCCL. Each function sets `cuda_problem` if what it looks for is missing or of no use.

# enable_language stops CMake at a compiler that does not work, so nvcc is tried first, as the build will call it.
function(cairn_try_nvcc nvcc)
  set(command ${nvcc} -std=c++17)
  if(DEFINED ENV{CUDAHOSTCXX})
    list(APPEND command -ccbin $ENV{CUDAHOSTCXX})
  elseif(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND command -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  separate_arguments(flags UNIX_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  set(folder ${PROJECT_BINARY_DIR}/CMakeFiles/try_nvcc)
  file(WRITE ${folder}/try.cu [[
#if __CUDACC_VER_MAJOR__ < 12
#error Cairn needs CUDA 12 or later
#endif
int main() {}
]])
  execute_process(COMMAND ${command} ${flags} try.cu -o try WORKING_DIRECTORY ${folder}
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    string(REGEX MATCH "(error|fatal|cannot find|status)[^\n]*" cause "${output}\nstatus: ${status}")
    set(cuda_problem "${nvcc} does not work (${cause}); CUDACXX names another, and CUDAHOSTCXX its host compiler"
        PARENT_SCOPE)
  endif()
endfunction()

function(cairn_find_nvcc)
  if(CMAKE_CUDA_COMPILER)
    set(nvcc ${CMAKE_CUDA_COMPILER})
  elseif(DEFINED ENV{CUDACXX})
    set(nvcc $ENV{CUDACXX})
  else()
    find_program(nvcc nvcc NO_CACHE PATH_SUFFIXES bin PATHS /usr/local/cuda /opt/cuda
                 HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH)
  endif()
  if(NOT nvcc)
    set(cuda_problem "nvcc was not found; install the CUDA Toolkit, or name its folder in CUDA_HOME")
  elseif(NOT nvcc STREQUAL CAIRN_WORKING_NVCC)
    cairn_try_nvcc(${nvcc})
  endif()
  if(NOT cuda_problem)
    set(CAIRN_WORKING_NVCC ${nvcc} CACHE INTERNAL "The nvcc that has been tried")
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler")
  endif()
  set(cuda_problem "${cuda_problem}" PARENT_SCOPE)
endfunction()

# The folders of pip's package for a library. From CUDA 13 on, the toolkit's own libraries share one.
function(cairn_pip_folders result package cuda_major)
  execute_process(COMMAND python3 -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
                  OUTPUT_VARIABLE roots ERROR_QUIET)
  list(TRANSFORM roots APPEND /${package} OUTPUT_VARIABLE own)
  list(TRANSFORM roots APPEND /cu${cuda_major} OUTPUT_VARIABLE shared)
  set(${result} ${own} ${shared} PARENT_SCOPE)
endfunction()

# Sets NAME_LIBRARY and NAME_INCLUDE_DIR: from NAME_ROOT if that is given, else from the toolkit, the system or pip.
# The library goes by its versioned name, since pip's packages have no other.
function(cairn_find_nvidia_library title version header)
  string(TOLOWER ${title} name)
  string(TOUPPER ${title} NAME)
  string(REGEX MATCH "^[0-9]+" cuda_major ${CMAKE_CUDA_COMPILER_VERSION})
  set(root ${${NAME}_ROOT} $ENV{${NAME}_ROOT})
  if(root)
    list(GET root 0 root)
    unset(${NAME}_LIBRARY CACHE)
    unset(${NAME}_INCLUDE_DIR CACHE)
    set(places HINTS ${root} NO_DEFAULT_PATH)
    set(advice " in ${NAME}_ROOT, ${root}")
  else()
    cairn_pip_folders(pip ${name} ${cuda_major})
    set(places HINTS ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT} PATHS ${pip})
    set(advice "; install it from NVIDIA or with pip, or name its folder in ${NAME}_ROOT")
  endif()
  find_library(${NAME}_LIBRARY lib${name}.so.${version} ${places} PATH_SUFFIXES lib lib64)
  if(${NAME}_LIBRARY)
    get_filename_component(folder ${${NAME}_LIBRARY} DIRECTORY)
    find_path(${NAME}_INCLUDE_DIR ${header} HINTS ${folder}/.. ${root} PATH_SUFFIXES include)
  endif()
  if(NOT cuda_problem AND NOT (${NAME}_LIBRARY AND ${NAME}_INCLUDE_DIR))
    set(cuda_problem "${title} (lib${name}.so.${version} and ${header}) was not found${advice}" PARENT_SCOPE)
  endif()
endfunction()

# libcudnn.so.9 loads these when they are first called, and aborts the process if it cannot. Linking them makes that an
# error in loading the back end.
function(cairn_find_cudnn_parts result)
  get_filename_component(folder ${CUDNN_LIBRARY} DIRECTORY)
  foreach(part graph ops cnn)
    list(APPEND parts ${folder}/libcudnn_${part}.so.9)
    if(NOT EXISTS ${folder}/libcudnn_${part}.so.9)
      set(cuda_problem "cuDNN in ${folder} lacks libcudnn_${part}.so.9; reinstall it" PARENT_SCOPE)
    endif()
  endforeach()
  set(${result} ${parts} PARENT_SCOPE)
endfunction()
