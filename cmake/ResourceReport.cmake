# Script: runs the compiler command in COMPILE, and saves what it reports as OUTPUT.
execute_process(COMMAND ${COMPILE} RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE report)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${report}")
endif()
file(WRITE "${OUTPUT}" "${report}")
