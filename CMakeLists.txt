cmake_minimum_required(VERSION 3.16)
project(mixture_nodes)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/drop_missing_includes.cmake)

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs std_msgs)

# rosidl registers the Python package and writes its top __init__.py; the sources go in beside it.
ament_get_python_install_dir(python_dir)
file(GLOB_RECURSE sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS mixture_nodes/*.py)
list(FILTER sources EXCLUDE REGEX "^mixture_nodes/(msg/|action/|__init__)")
foreach(source ${sources})
  get_filename_component(folder "${source}" DIRECTORY)
  install(FILES "${source}" DESTINATION "${python_dir}/${folder}")
endforeach()

install(PROGRAMS scripts/mixture DESTINATION bin)
install(PROGRAMS scripts/mixture DESTINATION lib/${PROJECT_NAME})
foreach(node contact_tracker anomaly_monitor gmr_trajectory sim_arm)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(DIRECTORY config launch resource DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

include(CTest)
if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Not from the source folder, whose package would hide the installed one and its messages.
  ament_add_pytest_test(pytest test
    WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    ENV "PYTEST_ADDOPTS=-m 'not extras and not browser' --ignore=${CMAKE_CURRENT_SOURCE_DIR}/test/live/test_simulation.py"
    TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
