cmake_minimum_required(VERSION 3.16)
project(cpp_consumer CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(mixture_nodes REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer mixture_nodes::mixture_nodes__rosidl_generator_cpp)
