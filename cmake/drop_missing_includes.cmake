# Message packages that were built elsewhere, as the ROS wheels were, can export include folders
# that exist only on their build machine, and CMake refuses those. rosidl adds this machine's
# Python and NumPy folders itself. On an ordinary ROS installation this changes nothing.
foreach(package action_msgs builtin_interfaces geometry_msgs service_msgs std_msgs unique_identifier_msgs)
  set(target ${package}::${package}__rosidl_generator_py)
  if(TARGET ${target})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set(present "")
    foreach(folder ${folders})
      if(EXISTS "${folder}")
        list(APPEND present "${folder}")
      endif()
    endforeach()
    set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
  endif()
endforeach()
