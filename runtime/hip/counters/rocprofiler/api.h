#pragma once

#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/vendor_library.h"
#include "runtime/hip/counters/counter_agent.h"

namespace kw::rocprofiler {

// Version 1 (ROCm 7) renamed these, and kept their layouts.
#if ROCPROFILER_VERSION_MAJOR >= 1
using ConfigId = rocprofiler_counter_config_id_t;
using Record = rocprofiler_counter_record_t;
using Dimension = rocprofiler_counter_record_dimension_info_t;
#else
static_assert(ROCPROFILER_VERSION_MINOR >= 6, "these headers are older than ROCm 6.4");
using ConfigId = rocprofiler_profile_config_id_t;
using Record = rocprofiler_record_counter_t;
using Dimension = rocprofiler_record_dimension_info_t;
#endif

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KW_ROCPROFILER(name) \
  decltype(&rocprofiler_##name) name = library.require("rocprofiler_" #name)
// NOLINTEND(bugprone-macro-parentheses)

/// The functions of librocprofiler-sdk, version 0.6 or 1, whichever the headers are of.
struct Api {
  /// Throws UnavailableError if the library is absent or too old.
  Api();

  /// Throws UnavailableError, with the fix if there is one.
  void require(rocprofiler_status_t status, std::string_view action) const;
  /// The SDK shuts down at exit, possibly before a profile with static storage does.
  void stop_unless_finalized(rocprofiler_context_id_t context) const noexcept;
  std::vector<CounterReading> decode(std::span<const Record> records) const;

  SharedLibrary library;
  std::uint32_t major_version;

  KW_ROCPROFILER(get_status_string);
  KW_ROCPROFILER(force_configure);
  KW_ROCPROFILER(is_finalized);
  KW_ROCPROFILER(at_intercept_table_registration);
  KW_ROCPROFILER(query_available_agents);
  KW_ROCPROFILER(create_context);
  KW_ROCPROFILER(start_context);
  KW_ROCPROFILER(stop_context);
  KW_ROCPROFILER(configure_callback_tracing_service);
  KW_ROCPROFILER(configure_callback_dispatch_counting_service);
  KW_ROCPROFILER(configure_device_counting_service);
  KW_ROCPROFILER(sample_device_counting_service);
  KW_ROCPROFILER(iterate_agent_supported_counters);
  KW_ROCPROFILER(query_counter_info);
  KW_ROCPROFILER(query_record_counter_id);
  KW_ROCPROFILER(query_record_dimension_position);

  rocprofiler_status_t (*create_config)(rocprofiler_agent_id_t, rocprofiler_counter_id_t*,
                                        std::size_t, ConfigId*) =
      library.require(major_version >= 1 ? "rocprofiler_create_counter_config"
                                         : "rocprofiler_create_profile_config");
  rocprofiler_status_t (*destroy_config)(ConfigId) =
      library.require(major_version >= 1 ? "rocprofiler_destroy_counter_config"
                                         : "rocprofiler_destroy_profile_config");

  using OnDimensions = rocprofiler_status_t (*)(rocprofiler_counter_id_t, const Dimension*,
                                                std::size_t, void*);
  /// Deprecated, so it may be null one day. Its successor changed layout within version 1.0.0.
  rocprofiler_status_t (*iterate_dimensions)(rocprofiler_counter_id_t, OnDimensions, void*) =
      library.find("rocprofiler_iterate_counter_dimensions");
};

#undef KW_ROCPROFILER

}  // namespace kw::rocprofiler
