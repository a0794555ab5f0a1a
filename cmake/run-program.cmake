# What the scripts of all kinds of test share.

# The command is kept as code, not as a list, so that a word may hold a semicolon.
set(command "")
function(add_word word)
  set(command "${command} [====[${word}]====]" PARENT_SCOPE)
endfunction()

# An earlier run's reports must not outlive a failure to start this one.
function(remove_old_reports words)
  set(reports "")
  set(others "")
  set(option "")
  foreach(word IN LISTS words)
    if(word MATCHES "^(--[a-z-]+)=(.*)$")
      set(option "${CMAKE_MATCH_1}")
      set(word "${CMAKE_MATCH_2}")
    endif()
    if(EXISTS "${word}" AND NOT IS_DIRECTORY "${word}" AND NOT word MATCHES "^/(dev/(std|fd/)|proc/)")
      file(REAL_PATH "${word}" file)
      file(SIZE "${file}" size)
      # A device or a pipe has no size. A file with another extension may be an input, and is left
      # for ptxgate to judge.
      if("${option} ${file}" MATCHES "^--(junit .*\\.xml|json .*\\.json|html .*\\.html|markdown .*\\.md)$"
         AND size GREATER 0)
        list(APPEND reports "${file}")
      else()
        list(APPEND others "${file}")
      endif()
    endif()
    set(option "${word}")
  endforeach()
  # ptxgate refuses a report that is also an input, such as the baseline, and the input must survive.
  foreach(file IN LISTS reports)
    if(NOT file IN_LIST others)
      file(REMOVE "${file}")
    endif()
  endforeach()
endfunction()

# Runs `command`, and sets the variable `result` to how it ended.
function(execute_program result)
  cmake_language(EVAL CODE "execute_process(COMMAND ${command} COMMAND_ECHO STDOUT RESULT_VARIABLE status)")
  set(${result} "${status}" PARENT_SCOPE)
endfunction()

# `what` is "gate", "audit" or "test".
function(pass_on_status what status)
  if(status EQUAL 0)
    return()
  elseif(status EQUAL 1)
    set(verdict "The ${what} FAILED: the report above names each failure.")
  elseif(status EQUAL 2)
    set(verdict "The ${what} FAILED: ptxgate refused its input, for the reason above.")
  else()
    set(verdict "The ${what} FAILED: ptxgate ended with '${status}' and could not judge.")
  endif()
  message(NOTICE "\n${verdict}")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.29 AND status MATCHES "^[0-9]+$")
    cmake_language(EXIT ${status})
  endif()
  # Before 3.29, a script has no other way to fail.
  message(FATAL_ERROR "The ${what} FAILED. This error only passes that on to CTest.")
endfunction()

function(run_program what)
  execute_program(status)
  pass_on_status(${what} "${status}")
endfunction()
