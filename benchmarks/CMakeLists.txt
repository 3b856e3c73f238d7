add_executable(emulator_speed emulator_speed.cc)
target_link_libraries(emulator_speed PRIVATE kernwright kw_options)

add_executable(timing_accuracy timing_accuracy.cc launch_cost.cc)
target_link_libraries(timing_accuracy PRIVATE kernwright kw_options)

foreach(program fit_costs graph_scaling leak_cycles ptx_loading)
  add_executable(${program} ${program}.cc)
  target_link_libraries(${program} PRIVATE kernwright kw_options)
endforeach()

add_executable(sizes sizes.cc sized_kernels.cc launch_cost.cc)
target_link_libraries(sizes PRIVATE kernwright kw_options)

foreach(program sizes timing_accuracy)
  target_include_directories(${program} SYSTEM PRIVATE "${KW_DLPACK_INCLUDE}")
endforeach()
