#pragma once

#include <cupti_callbacks.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <string>
#include <string_view>

#include "runtime/device/vendor_library.h"

/// Zeroed but for their size, as CUPTI wants them.
#define KW_CUPTI_PARAMS(Type) \
  Type { Type##_STRUCT_SIZE }

namespace kw {

/// CUPTI's functions for counters, which it has since 12.6.
struct CuptiProfiler {
  /// Throws UnavailableError, with the fix.
  static const CuptiProfiler& get();
  explicit CuptiProfiler(const std::string& path);

  /// Throws UnavailableError: CUPTI cannot do `action`, why, and the fix where one is known.
  void require(CUptiResult result, std::string_view action) const;

  SharedLibrary library;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared, not evaluated.
#define KW_FUNCTION(name, symbol) decltype(&(symbol)) name = library.require(#symbol)
  KW_FUNCTION(result_string, cuptiGetResultString);
  KW_FUNCTION(initialize, cuptiProfilerInitialize);
  KW_FUNCTION(chip_name, cuptiDeviceGetChipName);
  KW_FUNCTION(subscribe, cuptiSubscribe);
  KW_FUNCTION(unsubscribe, cuptiUnsubscribe);
  KW_FUNCTION(enable_callback, cuptiEnableCallback);

  KW_FUNCTION(host_create, cuptiProfilerHostInitialize);
  KW_FUNCTION(host_destroy, cuptiProfilerHostDeinitialize);
  KW_FUNCTION(base_metrics, cuptiProfilerHostGetBaseMetrics);
  KW_FUNCTION(sub_metrics, cuptiProfilerHostGetSubMetrics);
  KW_FUNCTION(metric_properties, cuptiProfilerHostGetMetricProperties);
  KW_FUNCTION(add_metrics, cuptiProfilerHostConfigAddMetrics);
  KW_FUNCTION(config_size, cuptiProfilerHostGetConfigImageSize);
  KW_FUNCTION(config_image, cuptiProfilerHostGetConfigImage);
  KW_FUNCTION(pass_count, cuptiProfilerHostGetNumOfPasses);
  KW_FUNCTION(evaluate, cuptiProfilerHostEvaluateToGpuValues);

  KW_FUNCTION(ranges_enable, cuptiRangeProfilerEnable);
  KW_FUNCTION(ranges_disable, cuptiRangeProfilerDisable);
  KW_FUNCTION(ranges_data_size, cuptiRangeProfilerGetCounterDataSize);
  KW_FUNCTION(ranges_clear_data, cuptiRangeProfilerCounterDataImageInitialize);
  KW_FUNCTION(ranges_configure, cuptiRangeProfilerSetConfig);
  KW_FUNCTION(ranges_start, cuptiRangeProfilerStart);
  KW_FUNCTION(ranges_stop, cuptiRangeProfilerStop);
  KW_FUNCTION(ranges_push, cuptiRangeProfilerPushRange);
  KW_FUNCTION(ranges_pop, cuptiRangeProfilerPopRange);
  KW_FUNCTION(ranges_decode, cuptiRangeProfilerDecodeData);
  KW_FUNCTION(ranges_count, cuptiRangeProfilerGetCounterDataInfo);
  KW_FUNCTION(range_info, cuptiRangeProfilerCounterDataGetRangeInfo);

  KW_FUNCTION(samples_enable, cuptiPmSamplingEnable);
  KW_FUNCTION(samples_disable, cuptiPmSamplingDisable);
  KW_FUNCTION(samples_configure, cuptiPmSamplingSetConfig);
  KW_FUNCTION(samples_data_size, cuptiPmSamplingGetCounterDataSize);
  KW_FUNCTION(samples_clear_data, cuptiPmSamplingCounterDataImageInitialize);
  KW_FUNCTION(samples_start, cuptiPmSamplingStart);
  KW_FUNCTION(samples_stop, cuptiPmSamplingStop);
  KW_FUNCTION(samples_decode, cuptiPmSamplingDecodeData);
  KW_FUNCTION(samples_count, cuptiPmSamplingGetCounterDataInfo);
  KW_FUNCTION(sample_info, cuptiPmSamplingCounterDataGetSampleInfo);
#undef KW_FUNCTION
};

}  // namespace kw
