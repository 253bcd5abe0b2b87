cmake_minimum_required(VERSION 3.25)
project(usher VERSION 0.1.0 DESCRIPTION "A Kubernetes scheduler on CAF actors" LANGUAGES CXX)

option(USHER_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Toolchain)
include(UsherLibrary)

find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CAF REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

usher_library(model PUBLIC Boost::json fmt::fmt PRIVATE yaml-cpp)
usher_library(plugins PUBLIC usher::model)
usher_library(config PUBLIC usher::plugins)
usher_library(apiclient PUBLIC usher::model PRIVATE OpenSSL::SSL Threads::Threads)
usher_library(messages PUBLIC usher::config CAF::core)
usher_library(actors PUBLIC usher::messages usher::apiclient)
usher_library(cli PUBLIC usher::actors PRIVATE CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(usher_cli PRIVATE USHER_VERSION="${PROJECT_VERSION}")

add_executable(usher cli/main.cpp)
target_link_libraries(usher PRIVATE usher::cli usher_options)

if(USHER_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
